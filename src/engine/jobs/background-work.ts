import { setMaxListeners } from "node:events";
import { type Clock, sleep } from "../../util/clock.js";
import { withDeadline } from "../../util/deadline.js";
import { getErrorMessage, type Logger } from "../../util/log.js";
import { LogThrottle } from "../../util/log-throttle.js";

/** How long a request waits for its own jobs when no workers run. Some providers allow only five seconds in all. */
const SPAWNED_WORK_TIMEOUT_MS = 3000;
/** A fetch can lead to a `findOrder` call, and that to a delivery. */
const SPAWNED_WORK_DEPTH = 3;

/** Run by the workers at an interval, or once by each `runDue()`, on every replica. */
export interface PeriodicJob {
  name: string;
  intervalMs: number;
  /** `signal` aborts when paidonce stops, or when the budget of `runDue()` is spent. */
  run(signal: AbortSignal): Promise<void>;
}

/** Tracks the work that no request awaits, so that its failures are logged and `stop()` can wait for it. */
export class BackgroundWork {
  private readonly controller = new AbortController();
  /** Aborts when paidonce stops. */
  readonly signal: AbortSignal = this.controller.signal;
  /** By sequence number. */
  private readonly active = new Map<number, Promise<void>>();
  private nextSequence = 0;
  private readonly logThrottle = new LogThrottle();

  constructor(
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {
    // During a database outage, every delivery that retries its outcome listens to the signal.
    setMaxListeners(0, this.signal);
  }

  get hasActiveWork(): boolean {
    return this.active.size > 0;
  }

  /** The returned promise never rejects. */
  track(work: Promise<void>, name = "work"): Promise<void> {
    const sequence = this.nextSequence++;
    const untrack = (): void => void this.active.delete(sequence);
    const tracked = work.then(untrack, (error: unknown) => {
      untrack();
      if (this.signal.aborted || !this.logThrottle.shouldLog(this, this.clock.now())) return;
      this.log.error(
        { error: getErrorMessage((error as Error)?.cause ?? error) },
        `${name} failed, and will be tried again`,
      );
    });
    this.active.set(sequence, tracked);
    return tracked;
  }

  async runPeriodically(job: PeriodicJob): Promise<void> {
    do await this.track(job.run(this.signal), job.name);
    while (await this.sleep(job.intervalMs));
  }

  /** Resolves to false, without waiting further, once paidonce stops. */
  sleep(delayMs: number): Promise<boolean> {
    return sleep(this.clock, delayMs, this.signal).then(
      () => true,
      () => false,
    );
  }

  /** Waits for the work that is active now and has a sequence number of at least `firstSequence`. */
  async waitForActiveWork(firstSequence = 0): Promise<void> {
    await Promise.all([...this.active].flatMap(([sequence, work]) => (sequence >= firstSequence ? [work] : [])));
  }

  /** Runs `action`, then waits up to a timeout for the work that began meanwhile. */
  async waitForSpawnedWork<T>(action: () => Promise<T>): Promise<T> {
    const firstSequence = this.nextSequence;
    const result = await action();
    if (this.nextSequence === firstSequence) return result;
    await withDeadline(this.clock, SPAWNED_WORK_TIMEOUT_MS, async () => {
      for (let depth = 0; depth < SPAWNED_WORK_DEPTH; depth++) await this.waitForActiveWork(firstSequence);
    }).catch(() => {});
    return result;
  }

  stop(): void {
    this.controller.abort(new Error("paidonce is stopping"));
  }
}
