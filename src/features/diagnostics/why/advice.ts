import type { ReviewReason } from "../../../domain/model/review.js";
import type { Review } from "../../../domain/model/rows.js";

export const REVIEW_ADVICE: Record<ReviewReason, string> = {
  unverified_payment: "Check in the provider's dashboard that the money is yours",
  conflicting_facts: "Check in the provider's dashboard which report is right",
  before_cutover: "Check whether your earlier system served it",
  unknown_reference: "Register its order or offer, which matches it at once, or find the order that the buyer meant",
  lookup_failed: "Fix the provider's API key or your findOrder, whichever did not respond",
  already_paid: "The buyer may have paid twice: refund this payment at the provider, or use it for another order",
  order_cancelled: "Decide whether to deliver after all, or refund it at the provider",
  currency_mismatch: "Check what arrived, and whether it is worth what was ordered",
  network_mismatch: "Check that you hold the funds on that network",
  amount_mismatch: "Decide whether to deliver for this amount, or refund it at the provider",
  order_expired: "Decide whether to deliver late, or refund it at the provider",
  reversal_undone: "Check in the provider's dashboard that the money is back",
  reversed_after_delivery: "Take back what was delivered, if you need to",
  unreadable_event: "Read the event's body, and fix the source's settings",
  delivery_failed: "Fix the destination, or deliver manually",
  outcome_unknown: "Check in the destination whether it was done: a retry may do it twice",
};

export const describeReviewActions = ({ id, actions }: Pick<Review, "id" | "actions">): string =>
  `Review ${id} allows: ${actions.join(", ")}.`;

export const getReviewAdvice = (review: Review): string =>
  `${REVIEW_ADVICE[review.reason]}. ${describeReviewActions(review)}`;
