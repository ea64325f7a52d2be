import { alertReviews, clearAlert, raiseAlert } from "../../domain/alerts/alert.js";
import type { AppContext } from "../../engine/context.js";
import type { PeriodicJob } from "../../engine/jobs/background-work.js";
import { findDueReviews } from "../../store/queries/alerts.js";
import { listAlertRules, loadRaisedConditions } from "./alert-rules.js";

const REVIEW_INTERVAL_MS = 10_000;
const RULE_INTERVAL_MS = 60_000;
const REVIEW_BATCH_SIZE = 500;

/** These write nothing unless an alert changes state. Every replica runs them; the first to commit sends the alert. */
export function createAlertJobs(context: AppContext): PeriodicJob[] {
  return [
    { name: "alerting reviews", intervalMs: REVIEW_INTERVAL_MS, run: (signal) => sendReviewAlerts(context, signal) },
    { name: "evaluating alert rules", intervalMs: RULE_INTERVAL_MS, run: (signal) => evaluateRules(context, signal) },
  ];
}

async function sendReviewAlerts(context: AppContext, signal: AbortSignal): Promise<void> {
  const now = context.now();
  while (!signal.aborted) {
    const due = await findDueReviews(context.store, now, REVIEW_BATCH_SIZE);
    if (due.length === 0) return;
    for (const alert of await context.execute(alertReviews(due), { background: true }))
      context.log.error(alert, "alert");
    if (due.length < REVIEW_BATCH_SIZE) return;
  }
}

async function evaluateRules(context: AppContext, signal: AbortSignal): Promise<void> {
  const isRaised = await loadRaisedConditions(context);
  for (const { evaluate, ...condition } of listAlertRules(context)) {
    if (signal.aborted) return;
    const wasRaised = isRaised(condition);
    const summary = await evaluate(wasRaised);
    if (summary !== undefined && !wasRaised) {
      const alert = await context.execute(raiseAlert(condition, summary), { background: true });
      if (alert) context.log.error(alert, "alert");
    } else if (summary === undefined && wasRaised) {
      const cleared = await context.execute(clearAlert(condition), { background: true });
      if (cleared) context.log.info(condition, "alert cleared");
    }
  }
}
