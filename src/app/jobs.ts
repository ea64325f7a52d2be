import type { AppContext } from "../engine/context.js";
import type { PeriodicJob } from "../engine/jobs/background-work.js";
import { createCircuitBreakers } from "../features/delivery/circuit-breaker.js";
import { createDeliveryHandler } from "../features/delivery/delivery-job.js";
import { createOrphanCheck } from "../features/delivery/orphans.js";
import { createBacklogJob } from "../features/matching/backlogs.js";
import { createFindOrderHandler } from "../features/matching/find-order-job.js";
import { createAlertJobs } from "../features/monitoring/alert-jobs.js";
import { createRetentionJobs } from "../features/privacy/retention.js";
import { createSweepJobs } from "../features/recovery/sweep-jobs.js";
import { createRestoreCheckJob } from "../features/restore/restore-mode.js";
import { createFetchHandler } from "../features/webhooks/fetch-job.js";

/** During a rolling rename, this bounds how long a replica is unaware of the source's other name. */
const SOURCE_REFRESH_INTERVAL_MS = 5000;

export function registerJobHandlers(context: AppContext): void {
  const { jobs, config, log } = context;
  for (const breaker of createCircuitBreakers(context))
    jobs.register("delivery", breaker.destination.name, createDeliveryHandler(context, breaker));
  // This includes sources that were removed from the configuration, which may still have due jobs.
  for (const source of config.sources.keys()) {
    jobs.register("fetch", source, createFetchHandler(context, source));
    jobs.register("findOrder", source, createFindOrderHandler(context, source));
  }
  jobs.onCommit(({ changes }) => {
    for (const { table, before, after } of changes)
      if (table === "reviews" && after && !before)
        log.warn(
          { review: after.id, reason: after.reason, source: after.source, payment: after.paymentId },
          "review opened",
        );
  });
}

export function createPeriodicJobs(context: AppContext): PeriodicJob[] {
  return [
    createRestoreCheckJob(context),
    createOrphanCheck(context),
    { name: "refreshing sources", intervalMs: SOURCE_REFRESH_INTERVAL_MS, run: () => context.sources.refresh() },
    createBacklogJob(context),
    ...createSweepJobs(context),
    ...createRetentionJobs(context),
    ...createAlertJobs(context),
  ];
}
