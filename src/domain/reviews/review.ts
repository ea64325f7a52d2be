import { type Action, HOLD_REASONS, type ReviewReason } from "../model/review.js";
import type { Event, Payment, Review, Task } from "../model/rows.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";

/** These often close within moments, when the order or the next event arrives, so their alert is delayed. */
const GRACE_PERIOD_REASONS: readonly ReviewReason[] = ["unknown_reference", "unverified_payment"];
export const GRACE_PERIOD_MS = 10 * 60_000;

export interface ReviewCause {
  reason: ReviewReason;
  detail: string;
  /** The actions in addition to `dismiss`, which every review allows. */
  actions?: Action[];
  order?: string;
  offer?: string;
}

type ReviewScope = Pick<Review, "merchant" | "subject"> & Partial<Review>;

export const getPaymentSubject = ({ source, id }: Pick<Payment, "source" | "id">): string => `payment:${source}:${id}`;
export const getTaskSubject = ({ key }: Pick<Task, "key">): string => `task:${key}`;
export const getEventSubject = ({ source, key }: Pick<Event, "source" | "key">): string => `event:${source}:${key}`;

export const isHoldReason = (reason: ReviewReason): boolean => (HOLD_REASONS as readonly string[]).includes(reason);

function toReviewFields(cause: ReviewCause): Pick<Review, "detail" | "actions" | "order" | "offer"> {
  const { detail, actions = [], order = null, offer = null } = cause;
  return { detail, actions: [...actions, "dismiss"], order, offer };
}

export function openReview(uow: UnitOfWork, about: ReviewScope, cause: ReviewCause): void {
  uow.saveRow("reviews", {
    id: `rev_${uow.config.newId()}`,
    reason: cause.reason,
    status: "open",
    source: null,
    paymentId: null,
    task: null,
    taskSubject: null,
    event: null,
    dueAt: uow.now + (GRACE_PERIOD_REASONS.includes(cause.reason) ? GRACE_PERIOD_MS : 0),
    resolution: null,
    createdAt: uow.now,
    lockVersion: 0,
    ...about,
    ...toReviewFields(cause),
  });
}

/** Updates the `detail` and `actions` of the open review with the reason of `cause`. */
export function updateReviewCause(uow: UnitOfWork, merchant: string, subject: string, cause: ReviewCause): void {
  const review = uow.findRows("openReviews", merchant, subject).find(({ reason }) => reason === cause.reason);
  const fields = toReviewFields(cause);
  if (!review || (review.detail === fields.detail && String(review.actions) === String(fields.actions))) return;
  uow.saveRow("reviews", { ...review, ...fields });
}

type Resolution = Omit<NonNullable<Review["resolution"]>, "at">;

export function resolveReview(uow: UnitOfWork, review: Review, resolution: Resolution): void {
  uow.saveRow("reviews", { ...review, status: "resolved", dueAt: null, resolution: { ...resolution, at: uow.now } });
}

/** Closes the open reviews of `subject`, or only the one with `reason`, because their cause no longer applies. */
export function closeReviews(uow: UnitOfWork, merchant: string, subject: string, reason?: ReviewReason): void {
  for (const review of uow.findRows("openReviews", merchant, subject)) {
    if (reason && review.reason !== reason) continue;
    resolveReview(uow, review, { by: "paidonce", note: "Its cause is gone." });
  }
}

/** Opens, updates or closes the payment's review for `reason`. The caller must save the returned payment. */
export function setReview(uow: UnitOfWork, payment: Payment, reason: ReviewReason, cause?: ReviewCause): Payment {
  const { merchant, source, reviews } = payment;
  const isOpen = reviews.includes(reason);
  if (!isOpen && !cause) return payment;
  const subject = getPaymentSubject(payment);
  if (!cause) {
    closeReviews(uow, merchant, subject, reason);
    return { ...payment, reviews: reviews.filter((other) => other !== reason) };
  }
  if (isOpen) {
    updateReviewCause(uow, merchant, subject, cause);
    return payment;
  }
  openReview(uow, { merchant, subject, source, paymentId: payment.id }, cause);
  if (isHoldReason(reason) && payment.order === null) uow.incrementCounter(merchant, source, "held");
  return { ...payment, reviews: [...reviews, reason] };
}

/** Makes `cause` the payment's only hold reason, or releases the payment if `cause` is undefined. */
export function setHold(uow: UnitOfWork, payment: Payment, cause?: ReviewCause): Payment {
  const holdReason = payment.reviews.find(isHoldReason);
  const released = holdReason && holdReason !== cause?.reason ? setReview(uow, payment, holdReason) : payment;
  return cause ? setReview(uow, released, cause.reason, cause) : released;
}
