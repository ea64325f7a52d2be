import type { Operator } from "../../domain/audit/audit.js";
import { auditRestoreFinish } from "../../domain/tasks/restore.js";
import type { AppContext } from "../../engine/context.js";
import { recordRestoreFinish, refreshMeta } from "../../store/queries/restore.js";
import { PaidOnceError } from "../../util/errors.js";

/** Ends restore mode for every merchant. Outside restore mode it changes nothing. */
export async function finishRestore(context: AppContext, operator: Operator): Promise<void> {
  const { restorePending, restoredAt } = await refreshMeta(context.store);
  if (restorePending) {
    const message =
      "paidonce has not run on the restored database yet. Start it, recover the lost payments, then finish.";
    throw new PaidOnceError("conflict", message);
  }
  if (restoredAt !== null && (await recordRestoreFinish(context.store, restoredAt, context.now())))
    await context.execute(auditRestoreFinish(context.settings.merchants, operator));
}
