import { isDue } from "../jobs/lease.js";
import type { MessageAlert } from "../model/message.js";
import type { Review } from "../model/rows.js";
import { broadcastMessage } from "../tasks/task.js";
import { type Command, mapWithBatchedLoads } from "../unit-of-work/command.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";

/** A fault of a merchant or source that can be raised and cleared. */
export interface AlertCondition {
  merchant: string;
  kind: "sweep_failing" | "webhooks_silent" | "signatures_rejected" | "backlog" | "restore_mode";
  source?: string;
}

/** If more reviews with one reason are due together, they share one alert. */
const MAX_SEPARATE_ALERTS = 10;

export const getConditionName = ({ kind, source }: AlertCondition): string => (source ? `${kind}:${source}` : kind);

function sendAlert(uow: UnitOfWork, name: string, alert: MessageAlert): MessageAlert {
  broadcastMessage(uow, alert.merchant, "alert", name, () => ({ alert }));
  return alert;
}

/** Returns the alert, or undefined if the condition is already raised, so that only one replica alerts. */
export function raiseAlert(condition: AlertCondition, summary: string): Command<MessageAlert | undefined> {
  const { merchant, kind, source } = condition;
  const name = getConditionName(condition);
  return {
    apply(uow) {
      const existing = uow.findRow("alert", merchant, name);
      if (existing?.status === "raised") return undefined;
      const times = (existing?.times ?? 0) + 1;
      const row = { merchant, condition: name, times, summary, raisedAt: uow.now };
      uow.saveRow("alerts", { ...row, status: "raised", lockVersion: existing?.lockVersion ?? 0 });
      // A restored database counts from an older `times`, and a destination would drop a key that it has seen.
      return sendAlert(uow, `${name} ${times} ${uow.now}`, { merchant, kind, summary, source });
    },
  };
}

/** Allows the condition to be raised again. Returns false if it was not raised. */
export function clearAlert(condition: AlertCondition): Command<boolean> {
  return {
    apply(uow) {
      const existing = uow.findRow("alert", condition.merchant, getConditionName(condition));
      if (existing?.status !== "raised") return false;
      uow.saveRow("alerts", { ...existing, status: "cleared" });
      return true;
    },
  };
}

/** Raises one alert for each review that is still open after its grace period. */
export function alertReviews(reviewIds: readonly Pick<Review, "merchant" | "id">[]): Command<MessageAlert[]> {
  return {
    apply(uow) {
      const due = mapWithBatchedLoads(reviewIds, ({ merchant, id }) => {
        const review = uow.findRow("review", merchant, id);
        return isDue(review, uow.now) ? uow.saveRow("reviews", { ...review, dueAt: null }) : [];
      });
      const groups = Map.groupBy(due.flat(), (review) =>
        JSON.stringify([review.merchant, review.source, review.reason, isAboutAlert(review)]),
      );
      return [...groups.values()].flatMap((group) =>
        group.length > MAX_SEPARATE_ALERTS
          ? sendReviewAlert(uow, group[0] as Review, group.length)
          : group.map((review) => sendReviewAlert(uow, review, 1)),
      );
    },
  };
}

const isAboutAlert = ({ taskSubject }: Review): boolean => taskSubject?.startsWith("~~alert:") ?? false;

/** The summary is also logged, so it omits the review's `detail`, which may contain the buyer's data. */
function sendReviewAlert(uow: UnitOfWork, review: Review, reviewCount: number): MessageAlert {
  const { merchant, id, reason, source, paymentId } = review;
  const target = isAboutAlert(review) ? " for an alert" : paymentId ? ` for payment ${paymentId}` : "";
  const summary =
    reviewCount > 1
      ? `${reviewCount} reviews need a person: ${reason}. See: paidonce reviews`
      : `A review needs a person: ${reason}${target}. See: paidonce reviews show ${id}`;
  const alert = { merchant, kind: "review", summary, source: source ?? undefined, review: id };
  // An alert about an undelivered alert could fail recursively, so it is only logged.
  return isAboutAlert(review) ? alert : sendAlert(uow, id, alert);
}
