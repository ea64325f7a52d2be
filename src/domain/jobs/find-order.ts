import { PaidOnceError } from "../../util/errors.js";
import type { Payment, PaymentDetails } from "../model/rows.js";
import { applyRegistration, type Registration } from "../orders/register.js";
import { hasSameLookupInput } from "../payments/merge.js";
import { settlePayment } from "../payments/settle.js";
import type { Command } from "../unit-of-work/command.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { acquireLease, getRetryDelayMs, isDue, LOOKUP_TIMEOUT_MS } from "./lease.js";

/** Returns undefined if another worker holds the lease. */
export function claimFindOrder(source: string, id: string): Command<Payment | undefined> {
  return {
    prefetch: (uow) => void uow.prefetchRows("payment", source, id),
    apply(uow) {
      const payment = uow.findRow("payment", source, id);
      if (!isDue(payment, uow.now)) return undefined;
      const { since = uow.now, attempts: previousAttempts = 0, trace } = payment.details.asking ?? {};
      const { attempts, dueAt } = acquireLease(previousAttempts, uow.now, LOOKUP_TIMEOUT_MS);
      const details = { ...payment.details, asking: { since, attempts, trace } };
      return uow.saveRow("payments", { ...payment, details, dueAt });
    },
  };
}

export type FindOrderResult = { order: Omit<Registration, "merchant"> | null } | { failure: string; final?: boolean };

export function finishFindOrder(claimed: Payment, result: FindOrderResult): Command<void> {
  const { merchant, source, id } = claimed;
  return {
    prefetch(uow) {
      uow.prefetchRows("payment", source, id);
      if (!("order" in result) || !result.order) return;
      uow.prefetchRows("order", merchant, result.order.reference);
      uow.prefetchRows("unmatchedPayments", merchant, result.order.reference);
    },
    apply(uow) {
      const payment = uow.findRow("payment", source, id);
      const asking = payment?.details.asking;
      if (!payment || payment.dueAt === null || !asking || asking.attempts !== claimed.details.asking?.attempts) return;
      const delayMs = getRetryDelayMs(asking.since, asking.attempts, uow.now);
      if (!hasSameLookupInput(payment, claimed)) {
        // A later fact has changed the input of the call, so it is repeated.
        uow.saveRow("payments", { ...payment, dueAt: uow.now });
      } else if ("order" in result) {
        applyFoundOrder(uow, payment, result.order);
      } else if (result.final || delayMs === undefined) {
        settlePayment(uow, withoutLookup(payment, { askingFailed: result.failure }));
      } else {
        // An offer registered meanwhile has not seen this payment, so it is matched again.
        settlePayment(uow, { ...payment, dueAt: uow.now + delayMs });
      }
    },
  };
}

function withoutLookup(payment: Payment, details: PaymentDetails): Payment {
  return { ...payment, dueAt: null, details: { ...payment.details, asking: undefined, ...details } };
}

function applyFoundOrder(uow: UnitOfWork, payment: Payment, order: Omit<Registration, "merchant"> | null): void {
  const { merchant, source, id } = payment;
  const savepoint = uow.createSavepoint();
  try {
    uow.saveRow("payments", withoutLookup(payment, { found: order?.reference ?? null }));
    // An order that is registered already keeps its terms.
    if (order && !uow.findRow("order", merchant, order.reference)) applyRegistration(uow, { ...order, merchant });
    settlePayment(uow, uow.findRow("payment", source, id) as Payment);
  } catch (error) {
    if (!(error instanceof PaidOnceError)) throw error;
    uow.rollbackToSavepoint(savepoint);
    settlePayment(uow, withoutLookup(payment, { askingFailed: `findOrder's terms were refused. ${error.message}` }));
  }
}
