import type { AppContext } from "../../engine/context.js";
import type { PeriodicJob } from "../../engine/jobs/background-work.js";
import { getSweepCoverage, getSweepInterval } from "./state.js";
import { runScheduledSweep } from "./sweep.js";

/** How often a replica checks whether a sweep is due. The schedule itself is in the database. */
const CHECK_INTERVAL_MS = 10_000;

/** One job for each source, so that a slow or failing provider delays no other. */
export function createSweepJobs(context: AppContext): PeriodicJob[] {
  return [...context.settings.sources.values()].flatMap((source): PeriodicJob[] => {
    const { api } = source.adapter;
    if (!api || getSweepCoverage(source).covers === "nothing") return [];
    const intervalMs = Math.min(getSweepInterval(source, api), CHECK_INTERVAL_MS);
    const run: PeriodicJob["run"] = (signal) => runScheduledSweep({ context, source, api, isScheduled: true }, signal);
    return [{ name: `sweeping ${source.name}`, intervalMs, run }];
  });
}
