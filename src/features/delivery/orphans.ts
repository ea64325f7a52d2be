import { claimTask } from "../../domain/tasks/attempt.js";
import type { AppContext } from "../../engine/context.js";
import type { PeriodicJob } from "../../engine/jobs/background-work.js";
import { findNextJobs, findNonEmptyQueues } from "../../store/queries/jobs.js";

const CHECK_INTERVAL_MS = 30_000;
/** During a rolling upgrade, another replica may have a destination that this one lacks. */
const GRACE_PERIOD_MS = 60_000;
const PAGE_SIZE = 500;

/** Opens a review for each overdue task whose destination is no longer configured. */
export function createOrphanCheck(context: AppContext): PeriodicJob {
  // A replica that has just started has the newest configuration.
  let gracePeriodMs = 0;
  return {
    name: "checking destinations",
    intervalMs: CHECK_INTERVAL_MS,
    async run() {
      for (const { kind, name } of await findNonEmptyQueues(context.store)) {
        if (kind !== "delivery" || context.settings.destinations.has(name)) continue;
        for (let hasMore = true; hasMore;) {
          const tasks = await findNextJobs(context.store, kind, name, PAGE_SIZE);
          const overdue = tasks.filter(({ dueAt }) => dueAt + gracePeriodMs <= context.now());
          await Promise.all(overdue.map((task) => context.execute(claimTask(task))));
          hasMore = overdue.length === PAGE_SIZE;
        }
      }
      gracePeriodMs = GRACE_PERIOD_MS;
    },
  };
}
