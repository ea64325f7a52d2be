import { type Operator, recordAudit } from "../audit/audit.js";
import type { Event, Order, Payment } from "../model/rows.js";
import { findPaymentById } from "../payments/identity.js";
import { removeBuyer } from "../payments/merge.js";
import { isFinished, prefetchTasks } from "../tasks/task.js";
import type { Command } from "../unit-of-work/command.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";

/**
 * Removes the buyer's name and e-mail address from a payment and its order's unsent messages, and returns the number of
 * messages changed. Ids, amounts and keys remain, so a replayed webhook is still a repeat.
 */
export function eraseBuyer({ source, id }: Pick<Payment, "source" | "id">, operator: Operator): Command<number> {
  return {
    prefetch: (uow) => void uow.prefetchRows("payment", source, id),
    apply(uow) {
      const payment = findPaymentById(uow, source, id);
      if (!payment || payment.details.erased) return 0;
      const { merchant, order } = payment;
      const savepoint = uow.createSavepoint();
      uow.saveRow("payments", removeBuyer(payment));
      let messageCount = 0;
      for (const task of order === null ? [] : uow.findRows("tasks", merchant, order)) {
        const { message } = task;
        if (!message?.payment?.customer) continue;
        uow.saveRow("tasks", { ...task, message: { ...message, payment: { ...message.payment, customer: null } } });
        messageCount++;
      }
      recordAudit(uow, savepoint, operator, { merchant, action: "erase", source, paymentId: payment.id, order });
      return messageCount;
    },
  };
}

/**
 * Removes all of an order's `data`, since only the merchant knows which parts are personal. Returns `kept` while a
 * destination may still need it for a delivery or reversal, and undefined if the order has no `data` of its own.
 */
export function eraseOrderData(
  merchant: string,
  reference: string,
  operator: Operator,
): Command<"erased" | "kept" | undefined> {
  return {
    prefetch: (uow) => prefetchTasks(uow, merchant, reference),
    apply(uow) {
      const order = uow.findRow("order", merchant, reference);
      if (order?.terms.data === undefined || order.offer !== null) return undefined;
      const tasks = uow.findRows("tasks", merchant, reference);
      if (order.status === "open" || !tasks.every(isFinished) || canStillBeDelivered(uow, order)) return "kept";
      const savepoint = uow.createSavepoint();
      const { terms, details } = order;
      uow.saveRow("orders", { ...order, terms: { ...terms, data: undefined }, details: { ...details, erased: true } });
      for (const task of tasks) {
        const { message } = task;
        if (message?.order)
          uow.saveRow("tasks", { ...task, message: { ...message, order: { ...message.order, data: null } } });
      }
      recordAudit(uow, savepoint, operator, { merchant, action: "erase", order: reference });
      return "erased";
    },
  };
}

/** Whether accepting an open review would deliver the order, although it is cancelled or refunded. */
function canStillBeDelivered(uow: UnitOfWork, { merchant, reference, source, paymentId }: Order): boolean {
  if (source !== null && paymentId !== null)
    return uow.findRow("payment", source, paymentId)?.reviews.includes("reversal_undone") ?? false;
  if (uow.isTruncated("unmatchedPayments", merchant, reference)) return true;
  return uow.findRows("unmatchedPayments", merchant, reference).some(({ reviews }) => reviews.length > 0);
}

/** Whether JSON or form-encoded `text` contains the lower-case `email`, in any case or escaping, as a whole address. */
export function containsEmailAddress(text: string, email: string): boolean {
  if (!email.includes("@")) return false;
  const parts = text
    .replace(/(?:%|\\u00)([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)))
    .replace(/\\[nrt]/g, " ")
    .toLowerCase()
    .split(email);
  const hasWordBoundaries = (before: string, after: string): boolean =>
    !/[\w.+-]/.test(before.slice(-1)) && !/^\.?[\w-]/.test(after);
  return parts.slice(1).some((after, index) => hasWordBoundaries(parts[index] as string, after));
}

/** A webhook that is resent with a new timestamp is a new event, whose body would restore the erased data. */
export function eraseBodyIfBuyerErased(uow: UnitOfWork, event: Event): Event {
  const { source, paymentId, pointer } = event;
  const payment =
    paymentId === null
      ? pointer && findPaymentById(uow, source, pointer.id)
      : uow.findRow("payment", source, paymentId);
  return payment?.details.erased && payment.setAside !== "elsewhere"
    ? uow.saveRow("events", { ...event, body: null, signed: null })
    : event;
}
