import { PaidOnceError } from "../../util/errors.js";
import { computeDigest } from "../../util/keys.js";
import { type Operator, recordAudit } from "../audit/audit.js";
import { applyParsedEvent, forwardOtherEvent, hasWrongMode, type ParseResult } from "../events/receive.js";
import { describeWrongMode } from "../events/wrong-mode.js";
import { getSource } from "../model/config.js";
import type { Fact } from "../model/fact.js";
import type { Action } from "../model/review.js";
import type { Event, Order, Payment, Review, Task } from "../model/rows.js";
import { refreshOrderStatus } from "../orders/fulfilment.js";
import { getOrder } from "../orders/register.js";
import { findPaymentById } from "../payments/identity.js";
import { indexManualEntry } from "../payments/manual-entry.js";
import { findCandidateOrder } from "../payments/match.js";
import { mergeFact } from "../payments/merge.js";
import { recordFact } from "../payments/record.js";
import { getReversedAmount, isAwaitingDecision } from "../payments/reversal.js";
import { forceAllocation, settlePayment } from "../payments/settle.js";
import { findDuplicate } from "../payments/siblings.js";
import { findTask, findTaskOrder, markDone } from "../tasks/attempt.js";
import { getUndeliverableReason, requeueTask, updateTask } from "../tasks/task.js";
import { type Command, mapWithBatchedLoads } from "../unit-of-work/command.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { isHoldReason, resolveReview } from "./review.js";

export interface Decision extends Operator {
  /** The id of the review. */
  id: string;
  action: Action;
  /** For `assign`. */
  order?: string;
  /** For `mark_done`. */
  result?: string;
  /** For `reprocess`: the stored events of the review, parsed again by the current adapter. */
  reparsedEvents?: { body: Uint8Array; parseResult: ParseResult }[];
}

export interface ActionResult {
  /** One sentence for each change. */
  changes: string[];
  token: string;
}

const throwConflict = (message: string, field?: string): never => {
  throw new PaidOnceError("conflict", message, { field });
};

function checkPreviewToken(changes: string[], state: unknown, expectedToken: string | undefined): ActionResult {
  const token = computeDigest(JSON.stringify([changes, state]));
  if (expectedToken === undefined || expectedToken === token) return { changes, token };
  throw new PaidOnceError("stale_preview", "The records changed after the preview. Nothing was done; preview again.");
}

/** Applies `decisions` atomically. With the `token` of a preview, throws if their effect now differs from it. */
export function applyDecisions(
  merchant: string,
  decisions: readonly Decision[],
  token?: string,
): Command<ActionResult> {
  return {
    prefetch(uow) {
      for (const { id } of decisions) uow.prefetchRows("review", merchant, id);
    },
    apply(uow) {
      // All are validated before any is applied, since one decision may close the review of the next.
      for (const decision of decisions) getActionableReview(uow, merchant, decision);
      const results = mapWithBatchedLoads(decisions, (decision) => {
        if (uow.findRow("review", merchant, decision.id)?.status === "resolved") return { changes: [] };
        return applyDecision(uow, getActionableReview(uow, merchant, decision), decision);
      });
      const changes = results.flatMap((result) => result.changes);
      return checkPreviewToken(changes, results, token);
    },
  };
}

/** Throws if the review is missing, does not allow `action`, or is resolved, as by a concurrent operator. */
function getActionableReview(uow: UnitOfWork, merchant: string, { id, action }: Decision): Review {
  const review = uow.findRow("review", merchant, id);
  if (!review) throw new PaidOnceError("not_found", `There is no review ${JSON.stringify(id)}.`);
  if (review.resolution)
    throwConflict(`Review ${id} is already resolved, by ${review.resolution.by}. Nothing more was done.`);
  if (!review.actions.includes(action))
    throwConflict(`Review ${id} (${review.reason}) allows ${review.actions.join(", ")}; not ${action}.`, "action");
  return review;
}

function applyDecision(
  uow: UnitOfWork,
  review: Review,
  decision: Decision,
): { changes: string[]; previewState: unknown } {
  const { id, merchant, source, paymentId } = review;
  const { action, actor, note } = decision;
  const savepoint = uow.createSavepoint();
  resolveReview(uow, review, { action, by: actor, note });
  let state: unknown;
  if (review.task !== null) applyTaskDecision(uow, review, decision);
  else if (review.event !== null) applyEventDecision(uow, review, decision);
  else state = applyPaymentDecision(uow, review, decision);
  const about = { merchant, action, review: id, source, paymentId, order: decision.order ?? review.order };
  return { changes: recordAudit(uow, savepoint, decision, about), previewState: [id, review.detail, state] };
}

function applyTaskDecision(uow: UnitOfWork, review: Review, { action, result }: Decision): void {
  const taskId = { merchant: review.merchant, subject: review.taskSubject as string, key: review.task as string };
  const task = findTask(uow, taskId) as Task;
  let order = findTaskOrder(uow, task);
  if (action === "mark_done") {
    markDone(uow, task, order, result ?? null);
  } else if (action === "retry") {
    const undeliverableReason = getUndeliverableReason(uow, task);
    if (undeliverableReason) throwConflict(undeliverableReason);
    // By retrying a task in doubt, the operator accepts a possible repeat.
    const doubtSince = task.status === "unknown" ? undefined : task.details.doubtSince;
    requeueTask(uow, { ...task, details: { ...task.details, doubtSince } });
  } else {
    updateTask(uow, task, { status: "cancelled", dueAt: null });
    if (order && task.type === "order.paid") order = { ...order, details: { ...order.details, dismissed: true } };
  }
  refreshOrderStatus(uow, order);
}

function applyEventDecision(uow: UnitOfWork, review: Review, { action, reparsedEvents }: Decision): void {
  const event = uow.findRow("event", review.source as string, review.event as string) as Event;
  if (action === "dismiss") return void uow.saveRow("events", event);
  const source = getSource(uow.config, event.source);
  if (source.removed)
    throwConflict(`The source "${event.source}" is no longer configured, so its event cannot be parsed again.`);
  const { body, parseResult: parsed } =
    reparsedEvents?.[0] ?? throwConflict("The event's body is no longer stored, so it cannot be parsed again.");
  if ("unreadable" in parsed) throwConflict(`The event still cannot be parsed: ${parsed.unreadable}`);
  if ("facts" in parsed && hasWrongMode(source, parsed)) throwConflict(describeWrongMode(source));
  forwardOtherEvent(uow, event, parsed, body);
  applyParsedEvent(uow, event, parsed);
}

/** Returns the state that the preview token must cover. */
function applyPaymentDecision(uow: UnitOfWork, { source, paymentId, reason }: Review, decision: Decision): unknown {
  const existing = uow.findRow("payment", source as string, paymentId as string) as Payment;
  const payment = { ...existing, reviews: existing.reviews.filter((other) => other !== reason) };
  if (reason === "conflicting_facts")
    payment.details = { ...payment.details, conflictsDecided: payment.details.conflicts?.length };
  if (reason === "reversal_undone") {
    const outcome = decision.action === "accept" ? "accepted" : "dismissed";
    const reversals = payment.reversals.map((reversal) =>
      isAwaitingDecision(reversal) ? ({ ...reversal, decision: outcome } as const) : reversal,
    );
    settlePayment(uow, { ...payment, reversals });
  } else if (decision.action === "dismiss") {
    const isHeld = isHoldReason(reason) && payment.order === null;
    settlePayment(uow, isHeld ? { ...payment, setAside: "dismissed" } : payment);
  } else if (decision.action === "reprocess") {
    reprocessPayment(uow, payment, decision);
  } else {
    const confirmedPayment = confirmPaymentManually(uow, payment);
    if (decision.action === "assign") assignPayment(uow, confirmedPayment, decision.order);
    // Accepting these reasons confirms only the payment, which must still match the terms of its order.
    else if (reason === "unverified_payment" || reason === "conflicting_facts") settlePayment(uow, confirmedPayment);
    else {
      const order = findCandidateOrder(uow, confirmedPayment);
      if (order) allocateManually(uow, confirmedPayment, order);
      else throwConflict(`Payment ${paymentId} matches no order or offer. Assign it instead.`);
    }
  }
  return getReversedAmount(existing);
}

function confirmPaymentManually(uow: UnitOfWork, payment: Payment): Payment {
  if (payment.status === "succeeded") return payment;
  uow.incrementCounter(payment.merchant, payment.source, "payment");
  return mergeFact(payment, { id: payment.id, status: "succeeded" }, "operator", payment.occurredAt);
}

function reprocessPayment(uow: UnitOfWork, payment: Payment, { reparsedEvents = [] }: Decision): void {
  const source = getSource(uow.config, payment.source);
  const details = { ...payment.details, unclear: undefined, found: undefined, askingFailed: undefined };
  uow.saveRow("payments", { ...payment, details });
  const facts = reparsedEvents.flatMap(({ parseResult: parsed }) => ("facts" in parsed ? parsed.facts : []));
  for (const fact of facts) recordFact(uow, source, fact, "webhook");
  const after = findPaymentById(uow, source.name, payment.id) as Payment;
  // Without a stored event to parse again, the previous `unclear` note is kept.
  const unclear = facts.length === 0 ? payment.details.unclear : after.details.unclear;
  settlePayment(uow, { ...after, details: { ...after.details, unclear } });
}

function assignPayment(uow: UnitOfWork, payment: Payment, reference: string | undefined): void {
  if (reference === undefined)
    throw new PaidOnceError("invalid", "order: expected an order reference for the action assign.", { field: "order" });
  const order = getOrder(uow, payment.merchant, reference);
  if (order.status !== "open")
    throwConflict(`Order ${JSON.stringify(reference)} is ${order.status}. Choose an open one.`, "order");
  allocateManually(uow, payment, order);
}

function allocateManually(uow: UnitOfWork, payment: Payment, order: Order): void {
  if (order.paymentId !== null) throwConflict(`Order ${JSON.stringify(order.reference)} is already paid.`);
  const duplicate = findDuplicate(uow, payment);
  if (duplicate && !duplicate.overridable) throwConflict(duplicate.detail);
  forceAllocation(uow, payment, order);
}

/** Records a payment from the provider's dashboard under its provider id, so that a late webhook is a repeat. */
export function enterPayment(
  sourceName: string,
  fact: Fact,
  operator: Operator & { token?: string },
): Command<ActionResult> {
  return {
    apply(uow) {
      const source = getSource(uow.config, sourceName);
      const existing = findPaymentById(uow, source.name, fact.id);
      if (existing?.status === "succeeded")
        throwConflict(`Payment ${JSON.stringify(fact.id)} is already recorded. Nothing was done.`, "id");
      const savepoint = uow.createSavepoint();
      const recorded = recordFact(uow, source, { ...fact, status: "succeeded", account: source.account }, "operator");
      const entry = recorded.outcome === "ignored" ? throwConflict(recorded.why) : recorded.payment;
      if (!existing) indexManualEntry(uow, entry);
      const { id: paymentId, order } = entry;
      const about = { merchant: source.merchant, action: "enter", source: source.name, paymentId, order };
      return checkPreviewToken(recordAudit(uow, savepoint, operator, about), paymentId, operator.token);
    },
  };
}
