import type { Row } from "./row.js";

/** The reasons for which a payment is not allocated. At most one of them is open for a payment. */
export const HOLD_REASONS = [
  "unverified_payment",
  "conflicting_facts",
  "before_cutover",
  "unknown_reference",
  "lookup_failed",
  "already_paid",
  "order_cancelled",
  "currency_mismatch",
  "network_mismatch",
  "amount_mismatch",
  "order_expired",
] as const;

export const REVIEW_REASONS = [
  ...HOLD_REASONS,
  "reversal_undone",
  "reversed_after_delivery",
  "unreadable_event",
  "delivery_failed",
  "outcome_unknown",
] as const;
export type ReviewReason = (typeof REVIEW_REASONS)[number];

export const ACTIONS = ["accept", "assign", "dismiss", "reprocess", "retry", "mark_done"] as const;
export type Action = (typeof ACTIONS)[number];

export interface Review extends Row {
  merchant: string;
  id: string;
  /** Identifies the payment, task or event. Among open reviews, the pair of `subject` and `reason` is unique. */
  subject: string;
  reason: ReviewReason;
  status: "open" | "resolved";
  /** The cause, in a sentence. */
  detail: string;
  actions: Action[];
  source: string | null;
  paymentId: string | null;
  order: string | null;
  offer: string | null;
  task: string | null;
  /** The task's subject. */
  taskSubject: string | null;
  event: string | null;
  /** When its alert is due. Null once the alert is raised or the review is resolved. */
  dueAt: number | null;
  /** `action` is absent if the review closed automatically. */
  resolution: { action?: Action; by: string; note: string; at: number } | null;
  createdAt: number;
}
