import { enqueueBacklog } from "../backlogs/enqueue.js";
import type { Action } from "../model/review.js";
import type { Order, Payment } from "../model/rows.js";
import { formatMoney } from "../money/amount.js";
import { applyReversals } from "../orders/apply-reversals.js";
import { payOrder } from "../orders/fulfilment.js";
import { type ReviewCause, setHold, setReview } from "../reviews/review.js";
import { createOrderMessage } from "../tasks/message.js";
import { mayBeDelivered } from "../tasks/task.js";
import { mapWithBatchedLoads } from "../unit-of-work/command.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { findCandidateOrder, getHoldReason } from "./match.js";
import { EXTRA_CAPTURE_CONFLICT, getOpenConflict } from "./merge.js";
import { getRestorableAmount, isAwaitingDecision, isReversedInFull } from "./reversal.js";
import { LATE_OFFER_CONFLICT } from "./set-aside.js";
import { addReversals, findCopies, getUnmatchedReversalCause, lockSiblings } from "./siblings.js";

/** Applies all effects of the payment's current state (allocation, reversals, reviews), and saves it. */
export function settlePayment(uow: UnitOfWork, existing: Payment): Payment {
  if (existing.order !== null) return savePayment(uow, updateMatchedPayment(uow, existing, existing.order));
  const payment = addReversals(existing, findCopies(uow, existing));
  return savePayment(uow, matchPayment(uow, reviewUnmatchedReversal(uow, payment)));
}

/** Evaluated only when reversals or the status change, so that a dismissed review does not reopen. */
function reviewUnmatchedReversal(uow: UnitOfWork, payment: Payment): Payment {
  if (payment.reversals.length === 0) return payment;
  const stored = uow.findRow("payment", payment.source, payment.id);
  if (stored?.reversals === payment.reversals && stored.status === payment.status) return payment;
  return setReview(uow, payment, "reversed_after_delivery", getUnmatchedReversalCause(uow, payment));
}

/** Applies the payment's reversals to the records of the same money in sibling sources. */
function propagateReversals(uow: UnitOfWork, payment: Payment, copies: readonly Payment[]): void {
  for (const { source, id } of copies) {
    const copy = uow.findRow("payment", source, id) as Payment;
    const updated = addReversals(copy, [payment]);
    const hasStaleReview = copy.order === null && copy.reviews.includes("reversal_undone") && payment.order !== null;
    if (updated !== copy || hasStaleReview) settlePayment(uow, updated);
  }
}

function savePayment(uow: UnitOfWork, payment: Payment): Payment {
  if (payment.reversals.length === 0) return uow.saveRow("payments", payment);
  lockSiblings(uow, payment);
  const copies = findCopies(uow, payment);
  // The allocated copy has the review.
  const isDuplicate = payment.order === null && copies.some(({ order }) => order !== null);
  const restorable =
    payment.status === "succeeded" && !payment.setAside && !isDuplicate ? getRestorableAmount(payment) : undefined;
  const note = restorable && payment.reversals.find((reversal) => isAwaitingDecision(reversal) && reversal.note)?.note;
  const cause: ReviewCause | undefined = restorable && {
    reason: "reversal_undone",
    detail: `${formatMoney(restorable, payment.currency)} may be yours again. ${note ?? "A dispute was won or a refund failed."}`,
    actions: ["accept"],
    order: payment.order ?? undefined,
  };
  uow.saveRow("payments", setReview(uow, payment, "reversal_undone", cause));
  propagateReversals(uow, payment, copies);
  return uow.findRow("payment", payment.source, payment.id) as Payment;
}

/** For an unallocated payment: allocates it, holds it for review, or leaves it if no action applies. */
function matchPayment(uow: UnitOfWork, existing: Payment): Payment {
  const payment = existing.dueAt === null ? existing : { ...existing, dueAt: null };
  const { unclear, found, askingFailed } = payment.details;
  if (payment.setAside === "elsewhere") return setHold(uow, indexForOffer(uow, payment));
  if (payment.setAside) return setHold(uow, payment);
  const conflict = getOpenConflict(payment);
  if (isReversedInFull(payment)) {
    // Only the first capture is counted, so the money of a further one may remain.
    const detail = conflict?.includes(EXTRA_CAPTURE_CONFLICT) && conflict;
    return setHold(uow, payment, detail ? { reason: "conflicting_facts", detail, actions: [] } : undefined);
  }
  if (payment.status !== "succeeded")
    return setHold(uow, payment, unclear ? getUnverifiedCause(payment, unclear) : undefined);
  if (conflict) {
    const actions: Action[] = ["accept", "assign"];
    if (conflict.includes(LATE_OFFER_CONFLICT)) actions.push("reprocess");
    return setHold(uow, payment, { reason: "conflicting_facts", detail: conflict, actions });
  }

  const order = findCandidateOrder(uow, payment);
  const cause = getHoldReason(uow, payment, order);
  if (!cause) return allocatePayment(uow, payment, order as Order);
  if (order?.offer === null && !order.details.contested)
    uow.saveRow("orders", { ...order, details: { ...order.details, contested: true } });
  // An undated payment can still be allocated to an order that is being registered concurrently.
  if (cause.reason === "before_cutover" && payment.dated === "unknown") uow.exclusive = true;
  if (cause.reason !== "unknown_reference") return setHold(uow, payment, cause);
  const canCallFindOrder = !order && uow.config.findsOrders && found === undefined;
  // It is matched again when `findOrder` returns, so it needs no index entry until then.
  if (canCallFindOrder && !askingFailed) {
    const { asking = { since: uow.now, attempts: 0, trace: uow.trace } } = payment.details;
    const details = { ...payment.details, asking };
    return setHold(uow, { ...payment, details, dueAt: existing.dueAt ?? uow.now });
  }
  const holdCause: ReviewCause =
    canCallFindOrder && askingFailed ? { ...cause, reason: "lookup_failed", detail: askingFailed } : cause;
  return setHold(uow, indexForRegistration(uow, payment), holdCause);
}

function getUnverifiedCause({ amount, currency }: Payment, note: string): ReviewCause {
  const actions: Action[] = amount && currency ? ["accept", "assign", "reprocess"] : ["reprocess"];
  return { reason: "unverified_payment", detail: `Not confirmed as paid: ${note}`, actions };
}

/** Ensures that an order or offer that is registered later, or concurrently, finds the payment. */
function indexForRegistration(uow: UnitOfWork, payment: Payment): Payment {
  if (payment.reference !== null || payment.providerKeys.length > 0) uow.exclusive = true;
  return indexForOffer(uow, payment);
}

function indexForOffer(uow: UnitOfWork, payment: Payment): Payment {
  const { source, id: paymentId, providerKeys, details } = payment;
  const unindexedKeys = providerKeys.slice(details.keysWaited);
  if (payment.status !== "succeeded" || unindexedKeys.length === 0) return payment;
  uow.exclusive = true;
  for (const providerKey of unindexedKeys) uow.saveRow("waits", { source, providerKey, paymentId, lockVersion: 0 });
  return { ...payment, details: { ...details, keysWaited: providerKeys.length } };
}

function allocatePayment(uow: UnitOfWork, unallocated: Payment, order: Order): Payment {
  lockSiblings(uow, unallocated);
  const released = setHold(uow, { ...unallocated, order: order.reference, dueAt: null });
  const paid = payOrder(uow, order, released);
  const payment = released.reversals.length > 0 ? applyReversals(uow, paid, released) : released;
  if (order.details.contested) {
    uow.saveRow("payments", payment);
    rematchOrderPayments(uow, order);
  }
  return payment;
}

/** Allocates `payment` to `order` on an operator's decision, without checking the terms. */
export function forceAllocation(uow: UnitOfWork, payment: Payment, order: Order): Payment {
  return savePayment(uow, allocatePayment(uow, payment, order));
}

/** Matches the payments again that have the order's `reference` and pass `filter`. Too many are queued as a backlog. */
export function rematchOrderPayments(
  uow: UnitOfWork,
  { merchant, reference }: Pick<Order, "merchant" | "reference">,
  filter: (payment: Payment) => boolean = () => true,
): void {
  if (uow.isTruncated("unmatchedPayments", merchant, reference))
    enqueueBacklog(uow, { merchant, kind: "order", source: null, value: reference });
  else rematchPayments(uow, uow.findRows("unmatchedPayments", merchant, reference).filter(filter));
}

/** Matches `payments` again in order of `occurredAt`, after an order or offer has changed. */
export function rematchPayments(uow: UnitOfWork, payments: readonly Payment[]): void {
  const waiting = payments.filter(({ source }) => uow.config.sources.has(source));
  waiting.sort((a, b) => a.occurredAt - b.occurredAt);
  mapWithBatchedLoads(waiting, ({ source, id }) => {
    const payment = uow.findRow("payment", source, id);
    if (payment?.order === null && payment.status === "succeeded" && !payment.setAside) settlePayment(uow, payment);
  });
}

/** For an allocated payment: a later fact may update its unsent message, add a conflict or reverse it. */
function updateMatchedPayment(uow: UnitOfWork, existing: Payment, reference: string): Payment {
  const reason = "conflicting_facts";
  const detail = getOpenConflict(existing);
  const payment = setReview(uow, existing, reason, detail ? { reason, detail, order: reference } : undefined);
  const order = uow.findRow("order", payment.merchant, reference) as Order;
  const tasks = uow.findRows("tasks", payment.merchant, reference).map((task) => {
    const isImmutable = task.type !== "order.paid" || mayBeDelivered(task);
    return isImmutable ? task : uow.saveRow("tasks", { ...task, message: createOrderMessage(order, payment) });
  });
  return payment.reversals.length > 0 ? applyReversals(uow, { order, tasks }, payment) : payment;
}
