import type { Clock } from "../../src/util/clock.js";

export const START_TIME = Date.parse("2027-01-02T10:00:00Z");
export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** A clock that moves only through `advanceBy`. Rate-limit delays are skipped, and recorded in `pacingDelaysMs`. */
export class TestClock implements Clock {
  readonly pacingDelaysMs: number[] = [];
  private readonly timers = new Set<{ dueAt: number; callback: () => void }>();
  private time: number;

  constructor(startTime = START_TIME) {
    this.time = startTime;
  }

  now() {
    return this.time;
  }

  after(delayMs: number, callback: () => void, isPacing = false) {
    if (isPacing) {
      this.pacingDelaysMs.push(delayMs);
      const immediate = setImmediate(callback);
      return () => clearImmediate(immediate);
    }
    const timer = { dueAt: this.time + delayMs, callback };
    this.timers.add(timer);
    return () => void this.timers.delete(timer);
  }

  sleep(delayMs: number) {
    return new Promise<void>((resolve) => this.after(delayMs, resolve));
  }

  /** Advances in a single step, as after a suspend, and fires each expired timer once. */
  advanceBy(durationMs: number) {
    this.time += durationMs;
    const expiredTimers = [...this.timers].filter(({ dueAt }) => dueAt <= this.time).sort((a, b) => a.dueAt - b.dueAt);
    for (const timer of expiredTimers) if (this.timers.delete(timer)) timer.callback();
  }
}
