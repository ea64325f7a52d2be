import { computeDigest } from "../../util/keys.js";
import { isPaused, PAUSE_RECHECK_MS } from "../destinations/state.js";
import { acceptsMessageType, findDestination } from "../model/config.js";
import type { Message, MessageType } from "../model/message.js";
import type { Action } from "../model/review.js";
import type { Order, Task } from "../model/rows.js";
import { closeReviews, getTaskSubject, openReview, type ReviewCause, updateReviewCause } from "../reviews/review.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";

export interface TaskDraft extends Pick<Task, "merchant" | "subject" | "type" | "destination" | "position"> {
  message: Message;
  /** Distinguishes the reversal tasks of one order and destination. */
  discriminator?: string;
  originAt: number;
  /** An earlier task for the same destination is not finished. */
  isBlocked?: boolean;
}

/** The key is deterministic, so it is the same on every attempt and after a restore. */
export function createTask(uow: UnitOfWork, draft: TaskDraft): Task {
  const { merchant, subject, type, destination } = draft;
  const dueAt = isPaused(uow, draft) ? uow.now + PAUSE_RECHECK_MS : uow.now;
  return {
    merchant,
    subject,
    key: `po_${computeDigest(JSON.stringify([merchant, subject, type, destination, draft.discriminator ?? ""]))}`,
    position: draft.position,
    type,
    destination,
    status: "pending",
    message: draft.message,
    attempts: 0,
    dueAt: draft.isBlocked ? null : dueAt,
    result: null,
    details: { originAt: draft.originAt, trace: uow.trace },
    log: [],
    createdAt: uow.now,
    lockVersion: 0,
  };
}

/** Creates a task without an order for each destination of `merchant` that lists `type`. */
export function broadcastMessage(
  uow: UnitOfWork,
  merchant: string,
  type: MessageType,
  name: string,
  message: () => Message,
): void {
  const subject = `~~${type}:${computeDigest(name)}`;
  for (const destination of uow.config.destinations.keys()) {
    if (!acceptsMessageType(uow.config, merchant, destination, type)) continue;
    const draft = { merchant, subject, type, destination, position: 0, message: message(), originAt: uow.now };
    uow.saveRow("tasks", createTask(uow, draft));
  }
}

/** The order's `lockVersion` is the optimistic lock for its tasks, so the order is never loaded after them. */
export function prefetchTasks(uow: UnitOfWork, merchant: string, subject: string): void {
  uow.prefetchRows("order", merchant, subject);
  uow.prefetchRows("tasks", merchant, subject);
}

export const getTaskOrderReference = ({ subject }: Pick<Task, "subject">): string | null =>
  subject.startsWith("~~") ? null : subject;
const isInReview = ({ status }: Task): boolean => status === "failed" || status === "unknown";
export const isFinished = ({ status }: Task): boolean => status === "done" || status === "cancelled";

/** Whether the destination has, or may have, acted on it. */
export function mayBeDelivered({ status, details }: Task): boolean {
  return status === "done" || status === "running" || details.everInDoubt === true;
}

/** Whether delivery has stopped, because the order is refunded or an operator dismissed it. */
export const isStopped = (order: Order): boolean => order.status === "refunded" || order.details.dismissed === true;

/** Applies `changes`, which must not need a review, and closes the task's open review. */
export function updateTask(uow: UnitOfWork, task: Task, changes: Partial<Task>): Task {
  if (isInReview(task)) closeReviews(uow, task.merchant, getTaskSubject(task));
  return uow.saveRow("tasks", { ...task, ...changes });
}

/** Makes the task due now, and restarts its three-day retry period. */
export function requeueTask(uow: UnitOfWork, task: Task): Task {
  return updateTask(uow, task, { status: "pending", dueAt: uow.now, details: { ...task.details, failing: undefined } });
}

export function moveTaskToReview(
  uow: UnitOfWork,
  task: Task,
  order: Order | undefined,
  status: "failed" | "unknown",
  detail: string,
): Task {
  const saved = uow.saveRow("tasks", { ...task, status, dueAt: null });
  const target = {
    merchant: task.merchant,
    subject: getTaskSubject(task),
    task: task.key,
    taskSubject: task.subject,
    source: order?.source ?? null,
    paymentId: order?.paymentId ?? null,
  };
  openReview(uow, target, getTaskCause(saved, order, detail));
  return saved;
}

function getTaskCause(task: Task, order: Order | undefined, detail: string): ReviewCause {
  const isOrderStopped = task.type === "order.paid" && order !== undefined && isStopped(order);
  const actions: Action[] = isOrderStopped ? ["mark_done"] : ["retry", "mark_done"];
  const reason = task.status === "failed" ? "delivery_failed" : "outcome_unknown";
  return { reason, detail, actions, order: order?.reference };
}

/** Removes `retry` from the review of a task in doubt when its order stops, and restores it if the order resumes. */
export function refreshTaskReview(uow: UnitOfWork, task: Task, order: Order): void {
  const review = uow.findRow("openReviews", task.merchant, getTaskSubject(task));
  if (review) updateReviewCause(uow, task.merchant, review.subject, getTaskCause(task, order, review.detail));
}

/** Returns why the current configuration cannot deliver the task, or undefined if it can. */
export function getUndeliverableReason(uow: UnitOfWork, { merchant, destination, type }: Task): string | undefined {
  if (acceptsMessageType(uow.config, merchant, destination, type)) return undefined;
  const problem = findDestination(uow.config, merchant, destination)
    ? `does not list ${type} in its types`
    : "is not in the configuration";
  return `Destination ${JSON.stringify(destination)} ${problem}. Add it, then retry.`;
}
