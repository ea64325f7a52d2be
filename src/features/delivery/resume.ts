import { makeTasksDue, type PauseRequest, resumeDestination } from "../../domain/destinations/pause.js";
import type { AppContext } from "../../engine/context.js";
import { findTasksDueAfter } from "../../store/queries/destinations.js";

const PAGE_SIZE = 250;

/** Ends the pause, closes the circuit, and makes the destination's pending tasks due now, one page per commit. */
export async function resumeDeliveries(context: AppContext, request: PauseRequest): Promise<void> {
  const { destination, merchant } = request;
  const resumedAt = await context.execute(resumeDestination(request));
  for (let after = { dueAt: resumedAt + 1, key: "" }; ;) {
    const tasks = await findTasksDueAfter(context.store, destination.name, { merchant, after, limit: PAGE_SIZE });
    const cursor = tasks[PAGE_SIZE - 1];
    // Without workers, a foreground command waits for its deliveries, so only the last page is one.
    await context.execute(makeTasksDue(tasks, resumedAt), { background: cursor !== undefined });
    if (!cursor) return;
    after = cursor;
  }
}
