import { PaidOnceError } from "../../util/errors.js";
import { acceptsMessageType, findDestination, getSource } from "../model/config.js";
import type { Order, Payment, Task } from "../model/rows.js";
import { ZERO } from "../money/amount.js";
import { createOrderMessage } from "../tasks/message.js";
import { getOriginTime, markInDoubtIfOlderThanDatabase } from "../tasks/restore.js";
import {
  createTask,
  getUndeliverableReason,
  isFinished,
  isStopped,
  moveTaskToReview,
  refreshTaskReview,
  requeueTask,
  updateTask,
} from "../tasks/task.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { postEntry } from "../wallets/ledger.js";

export interface PaidOrder {
  order: Order;
  tasks: Task[];
}

/** Marks the order as paid by `payment`, and creates its ledger entry and its tasks. */
export function payOrder(uow: UnitOfWork, openOrder: Order, payment: Payment): PaidOrder {
  const credit = computeCredit(openOrder, payment);
  const destinations = getPaidDestinations(uow, openOrder);
  const isCreditOnly = destinations.length === 0;
  const order = uow.saveRow("orders", {
    ...openOrder,
    status: isCreditOnly ? "fulfilled" : "paid",
    source: payment.source,
    idScope: getSource(uow.config, payment.source).idScope,
    paymentId: payment.id,
    details: credit ? { ...openOrder.details, credit } : openOrder.details,
    paidAt: uow.now,
    fulfilledAt: isCreditOnly ? uow.now : null,
  });
  const { merchant, reference: subject } = order;
  if (credit && credit.amount !== ZERO) {
    const { wallet, unit, amount } = credit;
    postEntry(uow, { merchant, wallet, unit, amount, cause: "payment", causeId: subject });
  }
  const originAt = getOriginTime(uow, order, payment);
  const tasks = destinations.map((destination, position) => {
    const message = createOrderMessage(order, payment);
    const draft = { merchant, subject, type: "order.paid" as const, destination, position, message, originAt };
    const task = markInDoubtIfOlderThanDatabase(uow, createTask(uow, draft), payment);
    const undeliverableReason = getUndeliverableReason(uow, task);
    return undeliverableReason
      ? moveTaskToReview(uow, task, order, "failed", undeliverableReason)
      : uow.saveRow("tasks", task);
  });
  return { order, tasks };
}

/** The wallet defaults to the payment's reference. Returns null if `terms` has a credit and neither names a wallet. */
export function getCreditWallet({ terms }: Pick<Order, "terms">, payment: Payment): string | null | undefined {
  return terms.credit && (terms.credit.wallet ?? payment.reference);
}

function computeCredit(order: Order, payment: Payment): Order["details"]["credit"] {
  const { credit } = order.terms;
  if (!credit) return undefined;
  const wallet = getCreditWallet(order, payment);
  if (!wallet) throw new PaidOnceError("conflict", "The payment has no reference to name the wallet to credit.");
  const amount = credit.amount ?? payment.amount ?? ZERO;
  // An amount received in another currency must not be credited in the unit of the expected one.
  const usesConfiguredUnit = credit.amount !== undefined || payment.currency === order.terms.currency;
  const unit =
    (usesConfiguredUnit ? credit.unit : undefined) ?? (credit.amount ? order.terms.currency : payment.currency);
  return { wallet, unit: unit ?? order.terms.currency, amount, left: amount, adjustments: 0 };
}

/** A destination that is no longer configured still gets a task, which fails and opens a review. */
function getPaidDestinations({ config }: UnitOfWork, { merchant, terms }: Order): string[] {
  const names = terms.destinations.filter(
    (name) => acceptsMessageType(config, merchant, name, "order.paid") || !findDestination(config, merchant, name),
  );
  return names.length > 0 || terms.credit ? names : terms.destinations.slice(0, 1);
}

/**
 * Updates the status of a paid order and of its tasks from each other. The order is saved even if unchanged, because
 * its `lockVersion` is the optimistic lock for its tasks.
 */
export function updateOrderStatus(uow: UnitOfWork, order: Order, tasks: readonly Task[]): Order {
  const blockedDestinations = new Set<string>();
  let isDelivered = true;
  for (const existing of tasks.length > 1 ? tasks.toSorted((a, b) => a.position - b.position) : tasks) {
    const task = existing.type === "order.paid" ? cancelOrResumeTask(uow, existing, order) : existing;
    if (task.type === "order.paid" && task.status !== "done") isDelivered = false;
    if (isFinished(task)) continue;
    // The tasks of one order are delivered to each destination in order of `position`.
    if (task.status === "pending" && blockedDestinations.has(task.destination) !== (task.dueAt === null))
      uow.saveRow("tasks", { ...task, dueAt: task.dueAt === null ? uow.now : null });
    blockedDestinations.add(task.destination);
  }
  const activeStatus = order.details.dismissed ? "cancelled" : isDelivered ? "fulfilled" : "paid";
  const status = order.status === "refunded" ? order.status : activeStatus;
  return uow.saveRow("orders", { ...order, status, fulfilledAt: order.fulfilledAt ?? (isDelivered ? uow.now : null) });
}

function cancelOrResumeTask(uow: UnitOfWork, task: Task, order: Order): Task {
  const stopped = isStopped(order);
  if (task.status === "unknown") refreshTaskReview(uow, task, order);
  if (stopped && (task.status === "pending" || task.status === "failed"))
    return updateTask(uow, task, { status: "cancelled", dueAt: null });
  return !stopped && task.status === "cancelled" ? requeueTask(uow, task) : task;
}

/** Calls `updateOrderStatus` with the order's current tasks. */
export function refreshOrderStatus(uow: UnitOfWork, order: Order | undefined): void {
  if (order) updateOrderStatus(uow, order, uow.findRows("tasks", order.merchant, order.reference));
}
