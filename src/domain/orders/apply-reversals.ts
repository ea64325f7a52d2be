import { acceptsMessageType } from "../model/config.js";
import type { Order, Payment, Reversal, Task } from "../model/rows.js";
import {
  type Amount,
  formatAmount,
  formatMoney,
  getMaxAmount,
  isLess,
  prorateAmount,
  subtractAmounts,
  ZERO,
} from "../money/amount.js";
import { getReversedAmount, getReversedAtProvider, isReversedInFull } from "../payments/reversal.js";
import { setReview } from "../reviews/review.js";
import { createOrderMessage } from "../tasks/message.js";
import { getOriginTime, markInDoubtIfOlderThanDatabase, predatesRestore } from "../tasks/restore.js";
import { createTask, mayBeDelivered, updateTask } from "../tasks/task.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { postEntry } from "../wallets/ledger.js";
import { type PaidOrder, updateOrderStatus } from "./fulfilment.js";

const MESSAGE_TYPE_BY_KIND = { refund: "order.refunded", dispute: "order.disputed" } as const;
/**
 * An order's tasks after the first `MAX_LOADED_DONE_TASKS` are numbered from `OVERFLOW_POSITION`. The `tasks` lookup
 * omits those once they are done, so that each refund does not load the tasks of all earlier ones.
 */
const MAX_LOADED_DONE_TASKS = 20;
export const OVERFLOW_POSITION = 1_000_000;
const KINDS = ["refund", "dispute"] as const;

/** Applies a payment's reversals to its paid order. Returns the payment, which the caller must save. */
export function applyReversals(uow: UnitOfWork, paid: PaidOrder, existing: Payment): Payment {
  const status = isReversedInFull(existing) ? "refunded" : "paid";
  const state = { order: adjustCredit(uow, { ...paid.order, status }, existing), tasks: [...paid.tasks] };
  let payment = existing;
  for (const kind of KINDS)
    if (!enqueueReversalTasks(uow, state, payment, kind)) payment = openReversalReview(uow, state.order, payment);
  if (KINDS.every((kind) => getReversedAtProvider(payment, kind) === ZERO))
    payment = setReview(uow, payment, "reversed_after_delivery");
  updateOrderStatus(uow, state.order, state.tasks);
  return payment;
}

/** Reverses the credit pro rata. It is computed from the totals, so that rounding errors do not accumulate. */
function adjustCredit(uow: UnitOfWork, order: Order, payment: Payment): Order {
  const { credit } = order.details;
  if (!credit) return order;
  const reversed = getReversedAmount(payment);
  const reversedCredit = reversed === ZERO ? ZERO : prorateAmount(credit.amount, reversed, payment.amount ?? reversed);
  const left = subtractAmounts(credit.amount, reversedCredit);
  if (left === credit.left) return order;
  const { wallet, unit } = credit;
  const adjustments = credit.adjustments + 1;
  const cause = isLess(left, credit.left) ? "reversal" : "reversal_undone";
  const amount = subtractAmounts(left, credit.left);
  postEntry(uow, { merchant: order.merchant, wallet, unit, amount, cause, causeId: order.reference }, adjustments);
  return { ...order, details: { ...order.details, credit: { ...credit, left, adjustments } } };
}

/**
 * Creates tasks for the amount reversed since the previous message. Returns false if one is needed and no destination
 * lists its type.
 */
function enqueueReversalTasks(uow: UnitOfWork, state: PaidOrder, payment: Payment, kind: Reversal["kind"]): boolean {
  const { order, tasks } = state;
  const { merchant, reference: subject } = order;
  const type = MESSAGE_TYPE_BY_KIND[kind];
  const total = getReversedAtProvider(payment, kind);
  const reportedTotal = order.details.told?.[kind] ?? ZERO;
  const isRestored = payment.reversals.some((reversal) => reversal.kind === kind && reversal.decision === "accepted");
  // Until delivery has started, the `order.paid` message itself contains the current total.
  const hasDeliveryStarted = tasks.some(
    (task) => task.type === "order.paid" && (mayBeDelivered(task) || predatesRestore(uow, task)),
  );
  if (total === reportedTotal || (isLess(total, reportedTotal) && hasDeliveryStarted && !isRestored)) return true;
  state.order = { ...order, details: { ...order.details, told: { ...order.details.told, [kind]: total } } };
  if (isLess(total, reportedTotal)) {
    if (total === ZERO) state.tasks = tasks.map((task) => (task.type === type ? cancelIfUnsent(uow, task) : task));
    return true;
  }
  if (!hasDeliveryStarted) return true;

  const destinations = order.terms.destinations.filter((name) => acceptsMessageType(uow.config, merchant, name, type));
  const amount = formatAmount(subtractAmounts(total, reportedTotal), payment.currency);
  const reversal = { amount, full: order.status === "refunded" };
  // An omitted task may have this total in its key only if a restore of money has lowered the total since.
  const mayRepeatTotal = !isLess(order.details.overflow?.maxTotals[kind] ?? ZERO, total);
  for (const destination of destinations) {
    const position = tasks.length < MAX_LOADED_DONE_TASKS ? tasks.length : reserveOverflowPosition(state, kind, total);
    const name = mayRepeatTotal ? `${total} at ${position}` : total;
    // The key derives from the running total, since an id and a total may both describe one refund.
    const message = { ...createOrderMessage(order, payment), reversal };
    const originAt = getOriginTime(uow, order, payment);
    const draft = { merchant, subject, type, destination, message, position, originAt, isBlocked: true };
    let task: Task;
    let sequence = 0;
    do task = createTask(uow, { ...draft, discriminator: `${name} ${sequence++}` });
    while (tasks.some(({ key }) => key === task.key));
    tasks.push(uow.saveRow("tasks", markInDoubtIfOlderThanDatabase(uow, task, payment)));
  }
  return destinations.length > 0;
}

function reserveOverflowPosition(state: PaidOrder, kind: Reversal["kind"], total: Amount): number {
  const { details } = state.order;
  const { taskCount = 0, maxTotals = {} } = details.overflow ?? {};
  const maxTotal = getMaxAmount(maxTotals[kind] ?? ZERO, total);
  const overflow = { taskCount: taskCount + 1, maxTotals: { ...maxTotals, [kind]: maxTotal } };
  state.order = { ...state.order, details: { ...details, overflow } };
  return OVERFLOW_POSITION + taskCount;
}

/** An unsent reversal message would revoke what was just restored. */
function cancelIfUnsent(uow: UnitOfWork, task: Task): Task {
  const isUnsent = task.status === "pending" || task.status === "failed";
  return isUnsent ? updateTask(uow, task, { status: "cancelled", dueAt: null }) : task;
}

function openReversalReview(uow: UnitOfWork, order: Order, payment: Payment): Payment {
  const reversed = formatMoney(getReversedAmount(payment), payment.currency);
  const detail = `${reversed} was reversed after delivery began, and no destination of the order accepts that message type. Revoke what was delivered if necessary.`;
  const reason = "reversed_after_delivery";
  return setReview(uow, payment, reason, { reason, detail, order: order.reference });
}
