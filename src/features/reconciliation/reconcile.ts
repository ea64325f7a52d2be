import { ZERO } from "../../domain/money/amount.js";
import { getPaymentBreakdown } from "../../domain/payments/breakdown.js";
import type { AppContext } from "../../engine/context.js";
import { scanReceived } from "../../store/queries/received-payments.js";
import { toIsoTime } from "../../util/time.js";
import { Sample } from "../csv/sample.js";
import { matchesQuery, type ReconciliationQuery, serializeReconciledPayment } from "./rows.js";
import type { ReconciledPayment, Reconciliation, StatementView } from "./schemas.js";
import { Totals } from "./totals.js";

interface ComparedStatement {
  view: Omit<StatementView, "onlyInPaidonce">;
  listedIds: { has(paymentId: string): boolean };
}

/** Scans the period once, so each payment is counted once despite concurrent writes. */
export async function reconcilePayments(
  { store, now }: AppContext,
  query: ReconciliationQuery,
  statement?: ComparedStatement,
): Promise<Reconciliation> {
  const { merchants, limit, maxPayments = Infinity } = query;
  const totals = new Totals();
  const unlisted = new Sample<ReconciledPayment>(limit);
  const notDelivered = new Sample<ReconciledPayment>(limit);
  const reversed = new Sample<ReconciledPayment>(limit);
  let scannedCount = 0;
  let oldestTime: number | undefined;
  let complete = true;
  for await (const batch of scanReceived(store, query)) {
    const batchTime = now();
    for (const payment of batch) {
      // The scan never stops within one timestamp, so the totals are exact for the reported period.
      complete = scannedCount++ < maxPayments || payment.occurredAt === oldestTime;
      if (!complete) break;
      oldestTime = payment.occurredAt;
      if (!matchesQuery(payment, query)) continue;
      const breakdown = getPaymentBreakdown(payment, batchTime);
      const serialize = (): ReconciledPayment => serializeReconciledPayment(payment, breakdown);
      totals.add(payment, breakdown);
      if (breakdown.paidNotDelivered) notDelivered.add(serialize);
      if (breakdown.deliveredThenReversed) reversed.add(serialize);
      // A statement need not list a free order.
      if (statement && payment.amount !== ZERO && !statement.listedIds.has(payment.id)) unlisted.add(serialize);
    }
    if (!complete) break;
  }
  const findings = { paidNotDelivered: notDelivered.getResult(), deliveredThenReversed: reversed.getResult() };
  const compared = statement ? { ...statement.view, onlyInPaidonce: unlisted.getResult() } : null;
  const lists = [...Object.values(findings), compared?.onlyInStatement, compared?.onlyInPaidonce, compared?.different];
  return {
    merchant: merchants.length === 1 ? (merchants[0] as string) : "*",
    from: toIsoTime(complete ? query.from : oldestTime),
    to: toIsoTime(query.to),
    complete,
    ok: complete && lists.every((list) => !list?.count),
    totals: totals.getResult(),
    ...findings,
    statement: compared,
  };
}
