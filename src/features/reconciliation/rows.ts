import { type Amount, formatAmount, ZERO } from "../../domain/money/amount.js";
import { getPaymentBreakdown, type PaymentBreakdown, TOTAL_NAMES } from "../../domain/payments/breakdown.js";
import type { AppContext } from "../../engine/context.js";
import { type Page, parseCursor } from "../../store/queries/pages.js";
import { type ReceivedRow, scanReceived } from "../../store/queries/received-payments.js";
import type { ReconciledPayment } from "./schemas.js";

/** The totals and findings whose payments can be listed. */
export const SELECTIONS = [...TOTAL_NAMES, "paidNotDelivered", "deliveredThenReversed"] as const;
export type Selection = (typeof SELECTIONS)[number];

export interface ReconciliationQuery {
  merchants: readonly string[];
  source?: string;
  currency?: string;
  from?: number;
  to?: number;
  limit: number;
  maxPayments?: number;
}

export const matchesQuery = (payment: ReceivedRow, { source, currency }: ReconciliationQuery): boolean =>
  (source ?? payment.source) === payment.source && (currency ?? payment.currency) === payment.currency;

function isInSelection(selection: Selection, breakdown: PaymentBreakdown): boolean {
  if (selection === "paidNotDelivered" || selection === "deliveredThenReversed") return breakdown[selection];
  return selection === "received" || breakdown.amounts[selection] !== ZERO;
}

export function serializeReconciledPayment(payment: ReceivedRow, breakdown: PaymentBreakdown): ReconciledPayment {
  const { amounts, reason } = breakdown;
  const { merchant, source, id, reference, order, currency } = payment;
  const format = (amount: Amount): string => formatAmount(amount, currency);
  return {
    merchant,
    source,
    id,
    reference,
    order,
    paidAt: new Date(payment.occurredAt).toISOString(),
    currency,
    received: format(payment.amount),
    delivered: format(amounts.delivered),
    onItsWay: format(amounts.onItsWay),
    held: format(amounts.held),
    dismissed: format(amounts.dismissed),
    reversed: format(amounts.reversed),
    reason,
  };
}

/** The page ends early once `maxPayments` have been scanned. */
export async function listSelectedPayments(
  { store, now }: AppContext,
  selection: Selection,
  query: ReconciliationQuery & { after?: string },
): Promise<Page<ReconciledPayment>> {
  const { limit, maxPayments } = query;
  const after = query.after === undefined ? undefined : parseCursor(query.after);
  const data: ReconciledPayment[] = [];
  let scannedCount = 0;
  let previous: ReceivedRow | undefined;
  for await (const batch of scanReceived(store, { ...query, after })) {
    for (const payment of batch) {
      const breakdown = getPaymentBreakdown(payment, now());
      const isSelected = matchesQuery(payment, query) && isInSelection(selection, breakdown);
      if (previous && (scannedCount === maxPayments || (isSelected && data.length === limit)))
        return { data, next: `${previous.occurredAt}-${previous.seq}` };
      if (isSelected) data.push(serializeReconciledPayment(payment, breakdown));
      scannedCount++;
      previous = payment;
    }
  }
  return { data, next: null };
}
