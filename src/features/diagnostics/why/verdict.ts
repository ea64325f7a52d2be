import type { Order, Payment, Review, Task } from "../../../domain/model/rows.js";
import { formatMoney, ZERO } from "../../../domain/money/amount.js";
import { describePayment } from "../../../domain/orders/terms.js";
import { getReversedAmount, isReversedInFull } from "../../../domain/payments/reversal.js";
import { isHoldReason } from "../../../domain/reviews/review.js";
import { formatResumeCommand, getDestinationStatus } from "../../delivery/status.js";
import { formatTimes, formatTimestamp, joinSentences, quoteText } from "../format.js";
import { getReviewAdvice } from "./advice.js";
import type { Purchase } from "./purchase.js";

export const STAGES = [
  "never_arrived",
  "rejected",
  "unreadable",
  "ignored",
  "looking_up",
  "unpaid",
  "held",
  "set_aside",
  "waiting",
  "in_doubt",
  "delivery_failed",
  "delivered",
  "reversed",
  "cancelled",
] as const;

export interface Verdict {
  stage: (typeof STAGES)[number];
  summary: string;
  nextStep: string;
}

export const NO_NEXT_STEP = "Nothing needs to be done.";
/** A running worker claims a due task within about a second. */
const OVERDUE_MS = 60_000;

/** A verdict that needs no action. */
export function createFinalVerdict(stage: Verdict["stage"], ...summary: Parameters<typeof joinSentences>): Verdict {
  return { stage, summary: joinSentences(...summary), nextStep: NO_NEXT_STEP };
}

export const getOpenReviews = ({ reviews }: Purchase): Review[] => reviews.filter(({ status }) => status === "open");

/** The verdict for a payment that succeeded, is held or was set aside. Undefined for any other. */
export function getPaymentVerdict(purchase: Purchase, now: number): Verdict | undefined {
  const { payment, order } = purchase;
  if (!payment) return undefined;
  const verdict =
    payment.order === null
      ? getUnmatchedVerdict(purchase, payment)
      : order && getMatchedVerdict(purchase, payment, order, now);
  const [openReview] = getOpenReviews(purchase);
  if (verdict?.nextStep !== NO_NEXT_STEP || !openReview) return verdict;
  const summary = joinSentences(verdict.summary, `A review is open as ${openReview.reason}: ${openReview.detail}`);
  return { ...verdict, summary, nextStep: getReviewAdvice(openReview) };
}

function getUnmatchedVerdict(purchase: Purchase, payment: Payment): Verdict | undefined {
  const { id, source, setAside, status } = payment;
  const name = `Payment ${id}${payment.amount === null ? "" : ` of ${describePayment(payment)}`}`;
  const hold = getOpenReviews(purchase).find(
    (review) =>
      review.source === source && review.paymentId === id && review.event === null && isHoldReason(review.reason),
  );
  if (hold) {
    const summary = `${name} is held as ${hold.reason}, and nothing was delivered for it. ${hold.detail}`;
    return { stage: "held", summary, nextStep: getReviewAdvice(hold) };
  }
  if (setAside) {
    const cause = setAside === "served" ? "was imported as already served" : "was dismissed by an operator";
    const exception = setAside === "dismissed" && status !== "succeeded" ? " unless the provider confirms it" : "";
    return createFinalVerdict("set_aside", `${name} ${cause}, so it will pay no order${exception}`);
  }
  if (isReversedInFull(payment))
    return createFinalVerdict("reversed", `${name} was reversed in full, and pays no order`);
  if (status !== "succeeded") return undefined;
  const nextStep =
    "Wait. If this lasts, check that findOrder responds and that `paidonce serve`, start() or runDue() runs.";
  return { stage: "looking_up", summary: `${name} matches no order yet, so findOrder is being asked.`, nextStep };
}

function getMatchedVerdict(purchase: Purchase, payment: Payment, order: Order, now: number): Verdict {
  const name = `Order ${quoteText(order.reference)}`;
  if (payment.order !== order.reference) {
    const summary = `${name} is ${order.status}. Payment ${payment.id} names it, but pays order ${quoteText(payment.order ?? "")}.`;
    return createFinalVerdict(order.status === "cancelled" ? "cancelled" : "unpaid", summary);
  }
  const paidText = `${name} is paid by payment ${payment.id} of ${describePayment(payment)}`;
  const tasks = purchase.tasks.filter(({ type }) => type === "order.paid");
  const stoppedTask =
    tasks.find(({ status }) => status === "unknown") ?? tasks.find(({ status }) => status === "failed");
  if (stoppedTask) {
    const review = getOpenReviews(purchase).find(({ task }) => task === stoppedTask.key);
    const inDoubt = stoppedTask.status === "unknown";
    const taskText = `${paidText}, but its delivery to ${stoppedTask.destination} ${inDoubt ? "is in doubt" : "failed"}`;
    return {
      stage: inDoubt ? "in_doubt" : "delivery_failed",
      summary: joinSentences(taskText, review?.detail, describeReversedAmount(payment)),
      nextStep: review ? getReviewAdvice(review) : "Run `paidonce doctor`: its review is missing.",
    };
  }
  if (order.status === "refunded") {
    const deliveryText = order.fulfilledAt === null ? "Its delivery was stopped" : "It had been delivered by then";
    return createFinalVerdict("reversed", `${paidText}, which was reversed in full`, deliveryText);
  }
  if (order.status === "cancelled") {
    const summary = `${paidText}, but an operator dismissed its delivery.`;
    return { stage: "cancelled", summary, nextStep: "Refund it at the provider, if you have not." };
  }
  const activeTask = tasks.find(({ status }) => status === "pending" || status === "running");
  if (activeTask)
    return getSuspendedVerdict(paidText, activeTask, purchase) ?? getWaitingVerdict(paidText, activeTask, now);
  const summary = `${paidText}, and was ${describeFulfilment(order, tasks)}`;
  return createFinalVerdict("delivered", summary, describeRepeats(purchase, payment), describeReversedAmount(payment));
}

function getSuspendedVerdict(paidText: string, task: Task, { destinationStates }: Purchase): Verdict | undefined {
  const { destination, merchant, status, log } = task;
  if (status !== "pending") return undefined;
  const { pause, circuit } = getDestinationStatus(destinationStates, destination, merchant);
  const command = formatResumeCommand(destination, pause?.merchant);
  const waitText = `${paidText}. Its delivery to ${destination} waits because`;
  if (pause) {
    const summary = `${waitText} the destination has been paused since ${formatTimestamp(pause.since)}.`;
    return { stage: "waiting", summary, nextStep: `Run ${command} when the destination is ready.` };
  }
  if (!circuit) return undefined;
  const summary = `${waitText} the destination's circuit has been open since ${formatTimestamp(circuit.since)}`;
  const nextStep = `Fix destination ${destination}. One task is tried from ${formatTimestamp(circuit.probeAt)}, and its success releases the rest; ${command} releases them now.`;
  return { stage: "waiting", summary: joinSentences(summary, log.at(-1)?.detail), nextStep };
}

function getWaitingVerdict(paidText: string, task: Task, now: number): Verdict {
  const { destination, status, dueAt, attempts, log } = task;
  const schedule = dueAt === null ? "waits for an earlier task" : `is due at ${formatTimestamp(dueAt)}`;
  const last = log.at(-1);
  const summary = joinSentences(
    `${paidText}. Its delivery to ${destination} ${status === "running" ? "is in progress" : schedule}`,
    last && `It was tried ${formatTimes(attempts)}; the last outcome was ${last.outcome}`,
    last?.detail,
  );
  let nextStep = last ? `Fix destination ${destination} if it is down. The task is retried for three days.` : "Wait.";
  if (dueAt !== null && now - dueAt > OVERDUE_MS)
    nextStep =
      "It is overdue. Check that `paidonce serve`, start() or runDue() runs, and `paidonce status` for a backlog.";
  return { stage: "waiting", summary, nextStep };
}

function describeFulfilment({ details: { credit } }: Order, tasks: Task[]): string {
  const targets = tasks.map((task) => task.destination + (task.result === null ? "" : ` (${quoteText(task.result)})`));
  const credited =
    credit && `credited to wallet ${quoteText(credit.wallet)} as ${formatMoney(credit.amount, credit.unit)}`;
  return [credited, targets.length > 0 && `delivered to ${targets.join(" and ")}`].filter(Boolean).join(" and ");
}

function describeRepeats({ events, order }: Purchase, { source, id, via }: Payment): string | undefined {
  const paymentEvents = events.filter((event) => event.source === source && (event.paymentId ?? id) === id);
  if (paymentEvents.length === 0) return via === "sweep" ? "No webhook arrived: recovery found the payment" : undefined;
  // An unsigned pointer is identical for every status change, so its repeats do not indicate a lost response.
  const identical = paymentEvents.reduce((sum, { repeats, pointer }) => sum + (pointer?.unsigned ? 0 : repeats), 0);
  // A provider without event ids puts a new timestamp in each retry, which stores it as another event of that type.
  const laterEvents = paymentEvents.filter(({ pointer, createdAt }) => !pointer && createdAt >= (order?.paidAt ?? 0));
  const count = identical + laterEvents.length - new Set(laterEvents.map(({ type }) => type)).size;
  if (count === 0) return undefined;
  return `The provider repeated its webhook ${formatTimes(count)}, as it does when our response is lost or late. The repeats changed nothing`;
}

function describeReversedAmount(payment: Payment): string | undefined {
  const amount = getReversedAmount(payment);
  return amount === ZERO ? undefined : `${formatMoney(amount, payment.currency)} has since been reversed`;
}
