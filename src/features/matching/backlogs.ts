import { applyBacklogPage } from "../../domain/backlogs/apply-page.js";
import type { Backlog } from "../../domain/model/backlog.js";
import type { AppContext } from "../../engine/context.js";
import type { PeriodicJob } from "../../engine/jobs/background-work.js";
import { findBacklog, listBacklogs, readBacklogPage } from "../../store/queries/backlogs.js";

/** The number of payments in one transaction, which bounds how long a webhook waits behind it. */
const PAGE_SIZE = 250;
/** The number of pages that `offers.put` or a start processes before it leaves the rest to the periodic job. */
const MAX_INLINE_PAGES = 4;
const POLL_INTERVAL_MS = 1000;
const LIST_LIMIT = 100;

type BacklogId = Pick<Backlog, "merchant" | "key">;

async function processPage(context: AppContext, backlog: Backlog, background: boolean): Promise<void> {
  const page = await readBacklogPage(context.store, backlog, PAGE_SIZE);
  await context.execute(applyBacklogPage(backlog, page), { background });
}

/** Processes the first pages of the backlogs with these keys, so that a small one is finished on return. */
export async function startBacklogs(context: AppContext, ids: readonly BacklogId[]): Promise<void> {
  let pageCount = 0;
  for (const { merchant, key } of ids)
    for (; pageCount < MAX_INLINE_PAGES; pageCount++) {
      const backlog = await findBacklog(context.store, merchant, key);
      if (!backlog) break;
      await processPage(context, backlog, false);
    }
}

/** Processes one page of each backlog in turn, so that a large one does not delay the others, until none is left. */
async function drainBacklogs(context: AppContext, signal: AbortSignal): Promise<void> {
  const errors = new Map<string, unknown>();
  for (let hasWork = true; hasWork && !signal.aborted;) {
    hasWork = false;
    let backlogs = await listBacklogs(context.store, LIST_LIMIT);
    while (backlogs.length > 0 && !signal.aborted) {
      for (const backlog of backlogs) {
        const name = `${backlog.merchant} ${backlog.key}`;
        if (signal.aborted || errors.has(name) || !canProcessBacklog(context, backlog)) continue;
        hasWork = true;
        await processPage(context, backlog, true).catch((error: unknown) => errors.set(name, error));
      }
      backlogs = backlogs.length < LIST_LIMIT ? [] : await listBacklogs(context.store, LIST_LIMIT, backlogs.at(-1));
    }
  }
  if (errors.size > 0) throw errors.values().next().value;
}

/** During a rolling upgrade, a replica may not know the source yet, or know it only as removed. */
function canProcessBacklog({ config }: AppContext, { source, kind }: Backlog): boolean {
  if (source === null) return true;
  const sourceConfig = config.sources.get(source);
  return sourceConfig !== undefined && (kind === "upgrade" || !sourceConfig.removed);
}

export function createBacklogJob(context: AppContext): PeriodicJob {
  const run: PeriodicJob["run"] = (signal) => drainBacklogs(context, signal);
  return { name: "matching held payments", intervalMs: POLL_INTERVAL_MS, run };
}
