import type { Source } from "../../config/sources.js";
import { LOOKUP_TIMEOUT_MS } from "../../domain/jobs/lease.js";
import type { Payment } from "../../domain/model/rows.js";
import { recordFacts } from "../../domain/payments/record.js";
import type { AppContext } from "../../engine/context.js";
import { queryReadableRows } from "../../providers/shared/rows.js";
import { findPayment } from "../../store/queries/find.js";
import { withDeadline } from "../../util/deadline.js";
import { PaidOnceError } from "../../util/errors.js";
import { holdUntraceableFacts, verifyListedIds } from "./listed-ids.js";
import { toProviderFailure } from "./provider-failure.js";
import { getSweepCoverage, hasUnconfirmedIds, loadSweepState } from "./state.js";

/** Fetches one payment from the provider and records it. Returns undefined if the id is unknown to both. */
export async function syncPayment(
  context: AppContext,
  source: Source,
  id: string,
  reference: string | undefined,
): Promise<Payment | undefined> {
  const { name } = source;
  const { api } = source.adapter;
  const byId = api?.byId?.bind(api);
  if (!api || !byId) {
    const message = `Source ${name} cannot fetch a payment by its id.`;
    throw new PaidOnceError("conflict", (!api && getSweepCoverage(source).caveat) || message);
  }
  await context.sources.prepare(name);
  const existing = await findPayment(context.store, name, id);
  try {
    const facts = await withDeadline(context.settings.clock, LOOKUP_TIMEOUT_MS, async ({ signal }) => {
      const fetched = await queryReadableRows((onRow) =>
        byId(id, { reference: existing?.reference ?? reference }, signal, onRow),
      );
      if (!hasUnconfirmedIds(api, (await loadSweepState(context, source)).state)) return fetched;
      // Such a provider finds one payment through its list, so the ids need the same check as in a sweep.
      const isRecorded = existing?.status === "succeeded" && fetched.every((fact) => fact.id === existing.id);
      if (isRecorded || fetched.length === 0) return fetched;
      const from = Math.min(...fetched.map(({ paidAt }) => paidAt ?? context.now()));
      const hasSameIds = await verifyListedIds(context, source, signal, from);
      return hasSameIds ? fetched : holdUntraceableFacts(context, source, fetched);
    });
    const recorded = facts.length > 0 ? await context.execute(recordFacts(name, facts, "sync")) : [];
    const canonical = recorded.find(({ payment }) => payment)?.payment;
    const payment = await findPayment(context.store, name, id);
    return payment ?? (canonical && (await findPayment(context.store, name, canonical.id)));
  } catch (error) {
    throw toProviderFailure(source, error);
  }
}
