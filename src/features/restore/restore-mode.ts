import type { RestoreReason } from "../../domain/model/config.js";
import { isInRestoreMode } from "../../domain/tasks/restore.js";
import type { AppContext } from "../../engine/context.js";
import type { PeriodicJob } from "../../engine/jobs/background-work.js";
import { recordRestoreTime } from "../../store/queries/restore.js";

const CHECK_INTERVAL_MS = 10_000;

const REASON_DESCRIPTIONS: Record<RestoreReason, string> = {
  declared: "it was marked with `paidonce migrate --restored`",
  backup: "it is a copy made by `paidonce backup`",
  dump: "it was restored from a dump",
  schema_dump: "a dump was restored over it",
  clone: "it is a clone of another database",
  timeline: "it was recovered to a point in time, or a standby was promoted",
  file_replaced: "its file was copied, moved or replaced",
  commits_lost: "it lacks commits that were made earlier",
};

/** The text of the alert, the console banner and the `doctor` finding. Undefined outside restore mode. */
export function describeRestoreMode({ config, now }: AppContext): string | undefined {
  if (!config.restore || !isInRestoreMode(config, now())) return undefined;
  return (
    `The database is in restore mode, because ${REASON_DESCRIPTIONS[config.restore.reason]}. ` +
    "Deliveries that may have been made before start in doubt. " +
    "Once the lost payments are recovered or resent, run `paidonce restore finish`."
  );
}

export function createRestoreCheckJob(context: AppContext): PeriodicJob {
  return {
    name: "checking for a restore",
    intervalMs: CHECK_INTERVAL_MS,
    async run() {
      await context.store.checkIdentity();
      await recordRestoreTime(context.store, context.now());
    },
  };
}
