import type { Backlog } from "../model/backlog.js";
import { getSource } from "../model/config.js";
import type { Payment } from "../model/rows.js";
import { releaseForOffer } from "../orders/offer.js";
import { isAwaitingMatch } from "../orders/register.js";
import { addConflict } from "../payments/merge.js";
import { EARLY_DISMISSAL_CONFLICT, reclaimForOffer } from "../payments/set-aside.js";
import { rematchPayments, settlePayment } from "../payments/settle.js";
import { type Command, mapWithBatchedLoads } from "../unit-of-work/command.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";

export interface BacklogPage {
  payments: readonly Pick<Payment, "source" | "id">[];
  /** The cursor after this page, or null if it is the last. */
  nextCursor: string | null;
}

/**
 * Matches one page of payments again and advances the cursor, atomically. Does nothing if the backlog has been advanced
 * or restarted since `backlog` was read.
 */
export function applyBacklogPage(backlog: Backlog, page: BacklogPage): Command<void> {
  const { merchant, key, kind, value } = backlog;
  return {
    prefetch(uow) {
      uow.prefetchRows("backlog", merchant, key);
      for (const { source, id } of page.payments) uow.prefetchRows("payment", source, id);
    },
    apply(uow) {
      const current = uow.findRow("backlog", merchant, key);
      if (current?.generation !== backlog.generation || current.cursor !== backlog.cursor) return;
      // The cursor is written first, because a payment that pays the order restarts the backlog.
      if (page.nextCursor === null) uow.deleteRow("backlogs", current);
      else uow.saveRow("backlogs", { ...current, cursor: page.nextCursor });
      const payments = mapWithBatchedLoads(page.payments, ({ source, id }) =>
        uow.findRows("payment", source, id),
      ).flat();
      if (kind === "offer") releaseForOffer(uow, payments);
      else if (kind === "upgrade") mapWithBatchedLoads(payments, (payment) => reopenFormat1Payment(uow, payment));
      else {
        const affected = payments.filter((payment) => isAffectedByOrder(uow, payment, value));
        rematchPayments(uow, affected);
      }
    },
  };
}

/** Excludes a payment that is held against an offer's terms, as the inline path for few payments does. */
function isAffectedByOrder(uow: UnitOfWork, payment: Payment, reference: string): boolean {
  return isAwaitingMatch(payment) || uow.findRow("order", payment.merchant, reference)?.status !== "open";
}

/** Opens a review instead of delivering, since an operator may have served the buyer manually. */
function reopenFormat1Payment(uow: UnitOfWork, payment: Payment): void {
  if (payment.setAside === "dismissed")
    settlePayment(uow, addConflict({ ...payment, setAside: null }, EARLY_DISMISSAL_CONFLICT));
  else if (payment.setAside === "elsewhere")
    settlePayment(uow, reclaimForOffer(uow, getSource(uow.config, payment.source), payment));
}
