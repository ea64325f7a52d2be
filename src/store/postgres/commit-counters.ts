import { randomBytes } from "node:crypto";
import { CONNECT_TIMEOUT_MS, QUERY_TIMEOUT_MS } from "./connection.js";

/** Twice the interval of the periodic identity check. */
const MAX_OBSERVATION_GAP_MS = 20_000;
/** A check on a connection that died silently, as in a failover, takes this long to fail. */
const MAX_CHECK_MS = CONNECT_TIMEOUT_MS + QUERY_TIMEOUT_MS;

/** One transaction's exclusive use of a row of `commit_counters`. */
export interface CounterLease extends Disposable {
  readonly id: string;
  /** The value that the transaction wrote. */
  writtenValue?: number;
  /** Called once the transaction has committed. */
  acknowledge(): void;
}

/**
 * The commits that this process knows the database to have made.
 *
 * Each concurrent transaction increases a row of its own, so writers never wait for a counter, and no other process can
 * raise a row that a restore has lowered. A value is at least the database's clock in microseconds, which orders the rows
 * of all processes. Values up to `meta.commit_counter_floor` are not checked: their rows were pruned, or their loss has
 * already started restore mode.
 */
export class CommitCounters {
  readonly ownIds: string[] = [];
  private readonly freeIds: string[] = [];
  private readonly ownValues: Record<string, number> = {};
  /** The database's newest row at the last identity check, which covers the commits of other processes until then. */
  private newestRow: Record<string, number> = {};
  /** Whether this process has kept checking since its last observation, provided that it is active again by `nextCheckDueAt`. */
  private continuous = false;
  private nextCheckDueAt = 0;

  acquireLease(): CounterLease {
    const id = this.freeIds.pop() ?? this.createId();
    const lease: CounterLease = {
      id,
      acknowledge: () => {
        if (lease.writtenValue === undefined) return;
        this.ownValues[id] = lease.writtenValue;
        this.recordObservation();
      },
      [Symbol.dispose]: () => void this.freeIds.push(id),
    };
    return lease;
  }

  private createId(): string {
    const id = randomBytes(8).toString("hex");
    this.ownIds.push(id);
    return id;
  }

  /** Returns the least value that each counter must have, by id. */
  getExpectedValues(): Record<string, number> {
    return { ...this.newestRow, ...this.ownValues };
  }

  /** Records that the database passed every identity check just now. */
  recordObservation(newestRow = this.newestRow): void {
    this.newestRow = newestRow;
    this.continuous = true;
    this.nextCheckDueAt = Date.now() + MAX_OBSERVATION_GAP_MS;
  }

  /**
   * Runs an identity check. `isCurrent` is false if this process has been idle or suspended since its last observation,
   * as a serverless instance is: other processes may have committed meanwhile, so intact counters prove nothing.
   */
  async runCheck(check: (isCurrent: boolean) => Promise<void>): Promise<void> {
    this.continuous &&= Date.now() <= this.nextCheckDueAt;
    this.nextCheckDueAt = Date.now() + MAX_CHECK_MS;
    try {
      await check(this.continuous);
    } finally {
      this.nextCheckDueAt = Date.now() + MAX_OBSERVATION_GAP_MS;
    }
  }
}
