import type { Source } from "../../config/sources.js";
import type { AppContext } from "../../engine/context.js";
import { saveProgress, type VersionedState } from "../../store/queries/sweeps.js";
import { PaidOnceError } from "../../util/errors.js";
import { Mutex } from "../../util/mutex.js";
import { repairFutureTimes } from "./future-times.js";
import { isLeased, loadSweepState, type SweepState } from "./state.js";

export const LEASE_MS = 60_000;
const RENEWAL_INTERVAL_MS = LEASE_MS / 3;

/**
 * The lease on one source's sweeps. The row's version is the fencing token: once another replica has taken over, this
 * one saves no more state. Facts need no fencing, because they are true whichever replica records them.
 */
export class SweepLease {
  private readonly abortController = new AbortController();
  readonly signal: AbortSignal = this.abortController.signal;
  private readonly writeMutex = new Mutex();
  private cancelRenewal = (): void => {};
  private isReleased = false;

  private constructor(
    private readonly context: AppContext,
    private readonly name: string,
    private saved: VersionedState<SweepState>,
  ) {
    this.scheduleRenewal();
  }

  /** Returns undefined if another sweep holds the lease, or `isDue` returns false. */
  static async acquire(
    context: AppContext,
    source: Source,
    isDue: (state: SweepState) => boolean,
  ): Promise<SweepLease | undefined> {
    const { state, version } = await loadSweepState(context, source);
    const now = context.now();
    if (isLeased(state, now) || !isDue(state)) return undefined;
    const leased: SweepState = {
      ...repairFutureTimes(state, now),
      leaseUntil: now + LEASE_MS,
      lastRunAt: now,
      unfinished: true,
      lastRecovered: 0,
    };
    if (!(await saveProgress(context.store, source.name, { state: leased, version }))) return undefined;
    return new SweepLease(context, source.name, { state: leased, version: version + 1 });
  }

  get state(): SweepState {
    return this.saved.state;
  }

  async save(changes: SweepState): Promise<void> {
    if (!this.isReleased) await this.write({ ...changes, leaseUntil: this.context.now() + LEASE_MS });
  }

  async release(changes: SweepState): Promise<void> {
    this.isReleased = true;
    this.cancelRenewal();
    await this.write({ ...changes, leaseUntil: undefined });
  }

  /** Renewal runs on a timer, because one page may take minutes of retries. */
  private scheduleRenewal(): void {
    this.cancelRenewal = this.context.settings.clock.after(RENEWAL_INTERVAL_MS, () => {
      this.scheduleRenewal();
      // A lost lease aborts the sweep, and a database that is down fails its next write.
      this.save({}).catch(() => {});
    });
  }

  private write(changes: SweepState): Promise<void> {
    return this.writeMutex.runExclusive(async () => {
      this.signal.throwIfAborted();
      const { context, name, abortController } = this;
      const { version } = this.saved;
      const state = { ...this.state, ...changes };
      if (!(await saveProgress(context.store, name, { state, version })))
        abortController.abort(new PaidOnceError("conflict", `Another process took over the sweep of ${name}.`));
      this.signal.throwIfAborted();
      this.saved = { state, version: version + 1 };
    });
  }
}
