import type { Order, Payment, Task } from "../model/rows.js";
import { type Amount, addAmounts, getMaxAmount, getMinAmount, subtractAmounts, ZERO } from "../money/amount.js";
import { GRACE_PERIOD_MS, isHoldReason } from "../reviews/review.js";
import { mayBeDelivered } from "../tasks/task.js";
import { getReversedAmount, getReversedAtProvider } from "./reversal.js";

/** Each payment's amount is split among these categories, so their sum equals the amount received. */
const CATEGORIES = ["delivered", "onItsWay", "held", "dismissed", "reversed"] as const;
export type Category = (typeof CATEGORIES)[number];
/** The totals of a period. */
export const TOTAL_NAMES = ["received", ...CATEGORIES] as const;

/** A succeeded payment with the state of its order. A fulfilled order needs no `tasks`. */
export interface ReceivedPayment extends Pick<Payment, "reversals" | "setAside" | "reviews" | "dueAt" | "createdAt"> {
  amount: Amount;
  orderStatus: Order["status"] | null;
  tasks: readonly Task[];
}

export interface PaymentBreakdown {
  amounts: Record<Category, Amount>;
  /** Explains the category of the retained amount: a review reason, or a state such as `fulfilled` or `served`. */
  reason: string;
  paidNotDelivered: boolean;
  deliveredThenReversed: boolean;
}

interface Classification {
  category: Category;
  reason: string;
  /** For `onItsWay`: when processing began. */
  since?: number;
}

export function getPaymentBreakdown(payment: ReceivedPayment, now: number): PaymentBreakdown {
  const { amount, reviews, setAside } = payment;
  const { category, reason, since = now } = classifyPayment(payment);
  const amounts = { delivered: ZERO, onItsWay: ZERO, held: ZERO, dismissed: ZERO, reversed: ZERO, [category]: amount };
  // Deliveries are always in flight under load, so only one older than the grace period is reported.
  const isOverdue = category === "held" || now - since > GRACE_PERIOD_MS;
  if (payment.reversals.length === 0)
    return { amounts, reason, paidNotDelivered: isOverdue, deliveredThenReversed: false };

  const total = addAmounts(getReversedAtProvider(payment, "refund"), getReversedAtProvider(payment, "dispute"));
  const reversed = getMinAmount(total, amount);
  // Money from a won dispute or a failed refund delivers nothing until an operator accepts it.
  const undone = setAside ? ZERO : getMaxAmount(subtractAmounts(getReversedAmount(payment), reversed), ZERO);
  const retained = subtractAmounts(subtractAmounts(amount, reversed), undone);
  const isUndecided = reviews.includes("reversal_undone");
  const undoneCategory = isUndecided ? "held" : "dismissed";
  amounts[category] = retained;
  amounts.reversed = reversed;
  amounts[undoneCategory] = addAmounts(amounts[undoneCategory], undone);
  const isDelivered = mayHaveDelivered(payment);
  return {
    amounts,
    reason: isUndecided ? "reversal_undone" : retained === ZERO ? "reversed" : reason,
    paidNotDelivered: (isOverdue && retained !== ZERO) || (isUndecided && !isDelivered),
    deliveredThenReversed: isDelivered && reversed !== ZERO,
  };
}

function classifyPayment({ setAside, orderStatus, reviews, dueAt, createdAt, tasks }: ReceivedPayment): Classification {
  if (setAside) return { category: setAside === "served" ? "delivered" : "dismissed", reason: setAside };
  if (orderStatus === "fulfilled") return { category: "delivered", reason: "fulfilled" };
  if (orderStatus === "cancelled") return { category: "dismissed", reason: "dismissed" };
  if (orderStatus === null) {
    const holdReason = reviews.find(isHoldReason);
    if (!holdReason && dueAt !== null) return { category: "onItsWay", reason: "finding_order", since: createdAt };
    return { category: "held", reason: holdReason ?? "unmatched" };
  }
  const deliveries = tasks.filter(isDelivery);
  if (deliveries.some(({ status }) => status === "unknown")) return { category: "held", reason: "outcome_unknown" };
  if (deliveries.some(({ status }) => status === "failed")) return { category: "held", reason: "delivery_failed" };
  return { category: "onItsWay", reason: "delivering", since: deliveries[0]?.createdAt ?? createdAt };
}

const isDelivery = ({ type }: Task): boolean => type === "order.paid";

function mayHaveDelivered({ setAside, orderStatus, tasks }: ReceivedPayment): boolean {
  if (orderStatus === null) return setAside === "served";
  const deliveries = tasks.filter(isDelivery);
  // An order without delivery tasks was only a credit.
  return orderStatus === "fulfilled" || deliveries.length === 0 || deliveries.some(mayBeDelivered);
}
