import type { DomainConfig } from "../model/config.js";
import type { Rows, TableName } from "../model/rows.js";
import { type AnyRow, getField, IdentityMap, type IndexBucket, type TrackedRow } from "./identity-map.js";
import { LOOKUPS, type LoadRequest, type LookupName, type LookupRow } from "./lookups.js";

/** `before` is undefined for an insert, and `after` for a delete. */
export type Change = {
  [T in TableName]: { table: T; before: Rows[T] | undefined; after: Rows[T] | undefined };
}[TableName];

/** Adds 1 to a counter for charts and source health. */
export class CounterIncrement {
  constructor(
    readonly merchant: string,
    readonly source: string,
    readonly name: string,
  ) {}
}

class UndoEntry {
  constructor(
    readonly tracked: TrackedRow,
    readonly before = tracked.current,
    /** The index in `undoLog` of the previous change to the same row, or -1. */
    readonly previousIndex = tracked.undoIndex,
  ) {}
}

class RowChange {
  constructor(
    readonly table: TableName,
    readonly before: AnyRow | undefined,
    readonly after: AnyRow | undefined,
  ) {}
}

/** The maximum number of rows that a store loads for one value of a lookup in `LIMITED_LOOKUPS`. */
export const MAX_LOOKUP_ROWS = 250;
/** The lookups for which one value can have any number of rows. Callers check `UnitOfWork.isTruncated`. */
export const LIMITED_LOOKUPS: ReadonlySet<LookupName> = new Set(["waits", "unmatchedPayments"]);

/** Thrown when a command reads rows that are not loaded. The engine loads them and executes the batch again. */
export const NOT_LOADED = Symbol("not loaded");

/**
 * The in-memory rows of one batch of commands. A command reads rows and saves changed copies, which later commands
 * see. It performs no I/O.
 */
export class UnitOfWork {
  /** Set when a decision depends on the absence of a row, so the commit must exclude other writers (phantom read). */
  exclusive = false;
  /** The trace context of the current command, which is stored with the work that it defers. */
  trace: string | undefined;
  private readonly identityMap = new IdentityMap();
  private readonly loadRequests: LoadRequest[] = [];
  private readonly undoLog: (UndoEntry | CounterIncrement)[] = [];

  constructor(
    readonly config: DomainConfig,
    public now: number,
  ) {}

  findRows<L extends LookupName>(name: L, scope: string, value: string): LookupRow<L>[] {
    const bucket = this.getLoadedBucket(name, scope, value);
    return bucket.rows.map(({ current }) => current).filter((row) => bucket.matches(row)) as LookupRow<L>[];
  }

  findRow<L extends LookupName>(name: L, scope: string, value: string): LookupRow<L> | undefined {
    const bucket = this.getLoadedBucket(name, scope, value);
    for (const { current } of bucket.rows) if (bucket.matches(current)) return current as LookupRow<L>;
    return undefined;
  }

  /** Whether the store may have rows for `value` that `findRows` does not return. */
  isTruncated(name: LookupName, scope: string, value: string): boolean {
    return this.getLoadedBucket(name, scope, value).loadedRowCount >= MAX_LOOKUP_ROWS;
  }

  /** Requests rows for the next round trip. Returns the first of them if they are already loaded. */
  prefetchRows<L extends LookupName>(name: L, scope: string, value: string): LookupRow<L> | undefined {
    const bucket = this.requestBucket(name, scope, value);
    return bucket.state === "loaded" ? (bucket.rows[0]?.current as LookupRow<L> | undefined) : undefined;
  }

  /** Returns the tracked rows with the `lockVersion` that they have after the write. Loads nothing. */
  getRowsAfterWrite<L extends LookupName>(name: L, scope: string, value: string): LookupRow<L>[] {
    const { rows } = this.identityMap.getBucket(name, scope, value);
    const written = rows.map(({ current, stored }) =>
      current && current !== stored ? { ...current, lockVersion: current.lockVersion + 1 } : current,
    );
    return written.filter((row) => row !== undefined) as LookupRow<L>[];
  }

  saveRow<T extends TableName>(table: T, row: Rows[T]): Rows[T] {
    this.identityMap.setCurrentRow(this.logChange(table, row), row);
    return row;
  }

  deleteRow<T extends TableName>(table: T, row: Rows[T]): void {
    this.logChange(table, row).current = undefined;
  }

  incrementCounter(merchant: string, source: string, name: string): void {
    this.undoLog.push(new CounterIncrement(merchant, source, name));
  }

  createSavepoint(): number {
    return this.undoLog.length;
  }

  rollbackToSavepoint(savepoint: number): void {
    for (const entry of this.undoLog.splice(savepoint).reverse()) {
      if (entry instanceof CounterIncrement) continue;
      entry.tracked.current = entry.before;
      entry.tracked.undoIndex = entry.previousIndex;
    }
  }

  /** Returns one change for each row that was saved or deleted since `savepoint`. */
  getChanges(savepoint = 0): Change[] {
    const changes: Change[] = [];
    for (const entry of this.undoLog.slice(savepoint)) {
      if (entry instanceof CounterIncrement || entry.previousIndex >= savepoint) continue;
      const { table, current } = entry.tracked;
      if (entry.before || current) changes.push(new RowChange(table, entry.before, current) as Change);
    }
    return changes;
  }

  getCounterIncrements(): CounterIncrement[] {
    return this.undoLog.filter((entry) => entry instanceof CounterIncrement);
  }

  /** Returns and clears the requests made since the previous call. */
  takeLoadRequests(): LoadRequest[] {
    return this.loadRequests.splice(0);
  }

  /** If a row is loaded twice, the first copy is kept, so that the write checks the version that commands read. */
  addLoadedRows({ lookup, scope, values }: LoadRequest, rows: readonly AnyRow[]): void {
    const { table, by } = LOOKUPS[lookup];
    for (const value of values) this.identityMap.getBucket(lookup, scope, value).state = "loaded";
    for (const row of rows) {
      if (LIMITED_LOOKUPS.has(lookup)) this.identityMap.getBucket(lookup, scope, getField(row, by)).loadedRowCount++;
      const tracked = this.identityMap.getTrackedRow(table, row);
      if (tracked.stored) continue;
      tracked.stored = row;
      this.identityMap.setCurrentRow(tracked, row);
    }
  }

  private logChange(table: TableName, row: AnyRow): TrackedRow {
    const tracked = this.identityMap.getTrackedRow(table, row);
    tracked.undoIndex = this.undoLog.push(new UndoEntry(tracked)) - 1;
    return tracked;
  }

  private getLoadedBucket(lookup: LookupName, scope: string, value: string): IndexBucket {
    const bucket = this.requestBucket(lookup, scope, value);
    if (bucket.state !== "loaded") throw NOT_LOADED;
    return bucket;
  }

  private requestBucket(lookup: LookupName, scope: string, value: string): IndexBucket {
    const bucket = this.identityMap.getBucket(lookup, scope, value);
    if (bucket.state !== "unrequested") return bucket;
    bucket.state = "requested";
    const request = this.loadRequests.find((request) => request.lookup === lookup && request.scope === scope);
    if (request) request.values.push(value);
    else this.loadRequests.push({ lookup, scope, values: [value] });
    return bucket;
  }
}
