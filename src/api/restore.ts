import type { z } from "zod";
import type { Application } from "../app/application.js";
import { getSource } from "../domain/model/config.js";
import { isInRestoreMode } from "../domain/tasks/restore.js";
import type { AppContext } from "../engine/context.js";
import { finishRestore } from "../features/restore/finish.js";
import { describeRestoreMode } from "../features/restore/restore-mode.js";
import { refreshMeta } from "../store/queries/restore.js";
import { PaidOnceError } from "../util/errors.js";
import { toIsoTime } from "../util/time.js";
import { type OperatorOptions, parseOperator } from "./operator.js";
import type { restoreSchema } from "./schemas/status.js";
import type { Scope } from "./scope.js";

export type RestoreView = z.output<typeof restoreSchema>;

export interface RestoreApi {
  status(scope?: Scope): Promise<RestoreView>;
  /** Ends restore mode for every merchant. Outside restore mode it changes nothing. */
  finish(options?: OperatorOptions): Promise<RestoreView>;
}

export function createRestoreApi(application: Application): RestoreApi {
  return {
    status: async (scope = {}) => getRestoreStatus(await application.open(), scope),

    async finish(options = {}) {
      if (options.merchant !== undefined) {
        const message =
          "Restore mode applies to every merchant. Finish it without `merchant`, with a key that is not limited to one.";
        throw new PaidOnceError("forbidden", message, { field: "merchant" });
      }
      const operator = parseOperator(options, options.note);
      const context = await application.open();
      await finishRestore(context, operator);
      return getRestoreStatus(context, {});
    },
  };
}

async function getRestoreStatus(context: AppContext, { merchant }: Scope): Promise<RestoreView> {
  await context.store.checkIdentity();
  await refreshMeta(context.store);
  const { restore } = context.config;
  const active = isInRestoreMode(context.config, context.now());
  if (active) await context.sources.refresh(merchant);
  const sources: RestoreView["sources"] = [];
  for (const { name, merchant: owner } of context.settings.sources.values()) {
    if (!restore || !active || (merchant ?? owner) !== owner) continue;
    const { sweptUntil = 0, lastWebhookAt = 0 } = getSource(context.config, name);
    const { restoredAt } = restore;
    sources.push({ name, swept: sweptUntil >= restoredAt, webhookReceived: lastWebhookAt > restoredAt });
  }
  const formatTime = (time?: number): string | null => (time && Number.isFinite(time) ? toIsoTime(time) : null);
  return {
    active,
    summary: describeRestoreMode(context) ?? null,
    reason: restore?.reason ?? null,
    lostSince: formatTime(restore?.lostSince),
    restoredAt: formatTime(restore?.restoredAt),
    finishedAt: formatTime(restore?.finishedAt),
    probes: [...context.store.restoreProbes],
    sources,
  };
}
