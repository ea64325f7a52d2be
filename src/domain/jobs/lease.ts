// The lease and retry rules that deliveries, fetches and `findOrder` calls share. A job is a row with a `dueAt`. Claiming
// it moves `dueAt` to the end of a lease and increments its attempt count, which is the fencing token.
import { type Backoff, getBackoffMs } from "../../util/backoff.js";
import { DAY_MS, HOUR_MS } from "../../util/time.js";

export const JOB_BACKOFF: Backoff = { initialMs: 1000, maxMs: HOUR_MS };
const RETRY_PERIOD_MS = 3 * DAY_MS;
/** The timeout of a fetch or a `findOrder` call. */
export const LOOKUP_TIMEOUT_MS = 15_000;
/** How long a lease outlasts the attempt's timeout, so that a live worker can record its outcome. */
const LEASE_MARGIN_MS = 5000;

export function isDue<Job extends { dueAt: number | null }>(job: Job | undefined, now: number): job is Job {
  return job !== undefined && job.dueAt !== null && job.dueAt <= now;
}

export function acquireLease(attempts: number, now: number, timeoutMs: number): { attempts: number; dueAt: number } {
  return { attempts: attempts + 1, dueAt: now + timeoutMs + LEASE_MARGIN_MS };
}

/** Returns the delay before the next attempt, or undefined once the job has been failing for three days. */
export function getRetryDelayMs(failingSince: number, failureCount: number, now: number): number | undefined {
  return now - failingSince < RETRY_PERIOD_MS ? getBackoffMs(failureCount, JOB_BACKOFF) : undefined;
}
