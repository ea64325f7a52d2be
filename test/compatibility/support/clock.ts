export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Returns a `clock` option whose time changes only in `advance`. Rate-limit delays are skipped. */
export function createManualClock(startTime: string) {
  let time = Date.parse(startTime);
  const timers = new Set<{ dueAt: number; callback(): void }>();
  return {
    now: () => time,
    toISOString: () => new Date(time).toISOString(),
    after(delayMs: number, callback: () => void, isPacing = false) {
      if (isPacing) {
        const immediate = setImmediate(callback);
        return () => clearImmediate(immediate);
      }
      const timer = { dueAt: time + delayMs, callback };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    advance(durationMs: number) {
      time += durationMs;
      for (const timer of [...timers]) if (timer.dueAt <= time && timers.delete(timer)) timer.callback();
    },
  };
}
