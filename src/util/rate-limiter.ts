/** A token bucket: one token every `intervalMs`, up to `capacity`. Its state is one time, `emptyAt`, so it can be stored. */
export interface TokenBucket {
  capacity: number;
  intervalMs: number;
}

/** Returns the number of tokens, with its fraction. A bucket that was never used has `emptyAt` 0. */
export function countTokens({ capacity, intervalMs }: TokenBucket, emptyAt: number, now: number): number {
  return Math.min((now - emptyAt) / intervalMs, capacity);
}

/** Returns `emptyAt` after one token is consumed. */
export function consumeToken({ capacity, intervalMs }: TokenBucket, emptyAt: number, now: number): number {
  return Math.max(emptyAt, now - capacity * intervalMs) + intervalMs;
}

/** Allows `limit` events in any period of `windowMs`. A token bucket would allow twice that across a refill. */
export class SlidingWindow {
  /** The times of the latest `limit` events, oldest first. */
  private readonly times: number[] = [];

  constructor(
    private readonly limit: number,
    private readonly windowMs: number,
  ) {}

  /** Returns the earliest time, from `now` on, at which another event is allowed. */
  getAvailableAt(now: number): number {
    return this.times.length < this.limit ? now : Math.max(now, (this.times[0] as number) + this.windowMs);
  }

  recordEvent(time: number): void {
    if (this.times.push(time) > this.limit) this.times.shift();
  }
}
