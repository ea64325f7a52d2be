const MAX_WAIT_MS = 4;
const MAX_SKIPPED_WAITS = 127;

/** The semaphore that limits a worker pool's concurrency. The pool and the commit's claim step both take slots from it. */
export class WorkerSlots {
  /** False while the pool is closed or has older jobs queued. */
  acceptsReservations = false;
  private usedCount = 0;
  private runningCount = 0;
  private onAllFinished: (() => void) | undefined;
  private skippedWaits = 0;
  private waitsToSkip = 0;

  constructor(private readonly getLimit: () => number) {}

  get freeCount(): number {
    return this.getLimit() - this.usedCount;
  }

  acquire(): void {
    this.usedCount++;
  }

  tryReserve(): boolean {
    if (!this.acceptsReservations || this.freeCount <= 0) return false;
    this.acquire();
    return true;
  }

  release(): void {
    this.usedCount--;
  }

  markRunning(): void {
    this.runningCount++;
  }

  markFinished(): void {
    if (--this.runningCount === 0) this.onAllFinished?.();
  }

  /** Waits up to `MAX_WAIT_MS`. That gains nothing with a slow destination, so each timeout doubles the waits skipped. */
  async waitForRunningJobs(): Promise<void> {
    if (this.runningCount === 0 || this.onAllFinished || this.skippedWaits++ < this.waitsToSkip) return;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.onAllFinished = resolve;
    const timer = setTimeout(resolve, MAX_WAIT_MS);
    await promise;
    clearTimeout(timer);
    this.onAllFinished = undefined;
    this.skippedWaits = 0;
    this.waitsToSkip = this.runningCount === 0 ? 0 : Math.min(this.waitsToSkip * 2 + 1, MAX_SKIPPED_WAITS);
  }
}
