import { type Clock, sleep } from "../../util/clock.js";
import { withDeadline } from "../../util/deadline.js";

const INTERVAL_MS = 2000;
const TIMEOUT_MS = 5000;
/** Each waiter is an open request. */
const MAX_WAITERS = 10_000;

/**
 * Coalesces any number of calls into one `load` every two seconds. Each caller gets the result of a load that started
 * after its call, or undefined if that load failed or too many callers are waiting.
 */
export function createCoalescedPoll<Result>(
  clock: Clock,
  load: (signal: AbortSignal) => Promise<Result>,
): () => Promise<Result | undefined> {
  let nextPoll: Promise<Result | undefined> | undefined;
  let lastStartAt = Number.NEGATIVE_INFINITY;
  let waiterCount = 0;

  async function runPoll(): Promise<Result | undefined> {
    const delayMs = Math.min(Math.max(lastStartAt + INTERVAL_MS - clock.now(), 0), INTERVAL_MS);
    await sleep(clock, delayMs, undefined, true);
    nextPoll = undefined;
    waiterCount = 0;
    lastStartAt = clock.now();
    // The caller falls back to its rate limit. Sweeps report a failing API.
    return withDeadline(clock, TIMEOUT_MS, ({ signal }) => load(signal)).catch(() => undefined);
  }

  return async () => {
    if (++waiterCount > MAX_WAITERS) return undefined;
    nextPoll ??= runPoll();
    return nextPoll;
  };
}
