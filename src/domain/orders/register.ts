import { PaidOnceError } from "../../util/errors.js";
import { type Operator, recordAudit } from "../audit/audit.js";
import type { Order, Payment } from "../model/rows.js";
import { type Amount, sumAmounts, ZERO } from "../money/amount.js";
import { createOrder } from "../payments/match.js";
import { rematchOrderPayments } from "../payments/settle.js";
import type { Command } from "../unit-of-work/command.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { areTermsEqual, assertDeliverable } from "./terms.js";

export type Registration = Pick<Order, "merchant" | "reference" | "terms" | "expiresAt">;

export interface RegistrationResult {
  order: Order;
  created: boolean;
  /** Whether any payment has its reference. */
  hasPayments: boolean;
}

/** Whether a new order or offer could release the payment. False if it is held against an offer's terms. */
export function isAwaitingMatch({ reviews, dueAt }: Payment): boolean {
  const reasons = ["unknown_reference", "lookup_failed", "before_cutover"];
  return dueAt !== null || reviews.some((reason) => reasons.includes(reason));
}

export function applyRegistration(uow: UnitOfWork, registration: Registration): RegistrationResult {
  const { merchant, reference, terms, expiresAt } = registration;
  const existing = uow.findRow("order", merchant, reference);
  const payments = uow.findRows("unmatchedPayments", merchant, reference);
  if (existing) {
    const comparable = existing.details.erased ? { ...terms, data: undefined } : terms;
    if (existing.expiresAt !== expiresAt || !areTermsEqual(existing.terms, comparable)) {
      const message = `Order ${JSON.stringify(reference)} is already registered with other terms. Use a new reference.`;
      throw new PaidOnceError("conflict", message);
    }
    return { order: existing, created: false, hasPayments: existing.paymentId !== null || payments.length > 0 };
  }
  assertDeliverable(uow.config, merchant, terms);
  uow.saveRow("orders", createOrder({ merchant, reference, terms, expiresAt, offer: null }, uow.now));
  rematchOrderPayments(uow, registration, isAwaitingMatch);
  return { order: uow.findRow("order", merchant, reference) as Order, created: true, hasPayments: payments.length > 0 };
}

/** Registers an order and matches the payments that preceded it. Idempotent. */
export function registerOrder(registration: Registration): Command<RegistrationResult> {
  return {
    prefetch(uow) {
      uow.prefetchRows("order", registration.merchant, registration.reference);
      uow.prefetchRows("unmatchedPayments", registration.merchant, registration.reference);
    },
    apply: (uow) => applyRegistration(uow, registration),
  };
}

export function getOrder(uow: UnitOfWork, merchant: string, reference: string): Order {
  const order = uow.findRow("order", merchant, reference);
  if (order) return order;
  throw new PaidOnceError("not_found", `No order has the reference ${JSON.stringify(reference)}.`, { field: "order" });
}

export function cancelOrder(merchant: string, reference: string, operator: Operator): Command<Order> {
  return {
    apply(uow) {
      const order = getOrder(uow, merchant, reference);
      if (order.status === "cancelled") return order;
      if (order.status !== "open") {
        const message = `Order ${JSON.stringify(reference)} is ${order.status}. To undo it, refund its payment at the provider.`;
        throw new PaidOnceError("conflict", message);
      }
      const savepoint = uow.createSavepoint();
      const cancelled = uow.saveRow("orders", { ...order, status: "cancelled" });
      if (order.details.contested) rematchOrderPayments(uow, order);
      recordAudit(uow, savepoint, operator, { merchant, action: "cancel", order: reference });
      return cancelled;
    },
  };
}

/** Returns the sum of the succeeded `payments` in the order's currency, whether or not they match its terms. */
export function getReceivedAmount({ terms }: Order, payments: readonly Payment[]): Amount {
  const received = payments.filter(({ status, currency }) => status === "succeeded" && currency === terms.currency);
  return sumAmounts(received.map(({ amount }) => amount ?? ZERO));
}
