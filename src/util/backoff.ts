export interface Backoff {
  initialMs: number;
  maxMs: number;
}

/** Returns the delay after `failureCount` consecutive failures: `initialMs`, doubling up to `maxMs`. */
export function getBackoffMs(failureCount: number, { initialMs, maxMs }: Backoff): number {
  return Math.min(initialMs * 2 ** (failureCount - 1), maxMs);
}
