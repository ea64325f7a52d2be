const COLD_LIMIT = 4;
const MIN_LIMIT = 2;
/** After this long without an attempt, earlier successes no longer show that the destination is up. */
const IDLE_MS = 1000;

/**
 * Limits the concurrency of a `manual` destination, where each attempt that meets an outage opens a review. As in TCP,
 * the limit doubles with each round of successes that used it, and halves with each failure.
 */
export class SlowStart {
  private currentLimit = COLD_LIMIT;
  private inFlightCount = 0;
  private lastEndedAt = 0;

  constructor(private readonly now: () => number) {}

  get limit(): number {
    if (this.inFlightCount === 0 && this.now() - this.lastEndedAt >= IDLE_MS) this.currentLimit = COLD_LIMIT;
    return this.currentLimit;
  }

  /** Returns the number of attempts in flight, including this one, for `endAttempt`. */
  beginAttempt(): number {
    this.currentLimit = this.limit;
    return ++this.inFlightCount;
  }

  endAttempt(inFlightAtStart: number, failed: boolean): void {
    this.inFlightCount--;
    this.lastEndedAt = this.now();
    if (failed) this.currentLimit = Math.max(this.currentLimit >> 1, MIN_LIMIT);
    else if (this.currentLimit < COLD_LIMIT + 2 * inFlightAtStart) this.currentLimit++;
  }
}
