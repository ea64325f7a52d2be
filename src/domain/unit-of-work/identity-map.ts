// The objects that live for one batch, here and in the rest of this directory, are created by constructors and
// `Array.of()`, because V8 applies allocation-site pretenuring to literals: after one large batch survives a garbage
// collection, it allocates them in the old generation. On Node 26, with 10,000 in-process webhooks on SQLite after a
// burst of 500 at a time, the median CPU time per webhook was 308 µs with literals and 264 µs without.

import type { Rows, TableName } from "../model/rows.js";
import { LOOKUPS, type Lookup, type LookupName, ROW_KEYS } from "./lookups.js";

export type AnyRow = Rows[TableName];

export const getField = (row: AnyRow, field: string): string => row[field as keyof AnyRow] as unknown as string;

/** One row as it was loaded (`stored`) and as commands have changed it (`current`). */
export class TrackedRow {
  stored: AnyRow | undefined;
  current: AnyRow | undefined;
  isIndexed = false;
  /** The index in the undo log of its latest change, or -1. */
  undoIndex = -1;

  constructor(readonly table: TableName) {}
}

/** The rows that have, or have had, one value of one lookup. */
export class IndexBucket {
  state: "unrequested" | "requested" | "loaded" = "unrequested";
  /** Counted only for `LIMITED_LOOKUPS`. */
  loadedRowCount = 0;
  readonly rows: TrackedRow[] = Array.of();

  constructor(
    private readonly lookup: Lookup,
    private readonly scope: string,
    private readonly value: string,
  ) {}

  matches(row: AnyRow | undefined): row is AnyRow {
    if (row === undefined) return false;
    const { scope, by, only } = this.lookup;
    return getField(row, by) === this.value && getField(row, scope) === this.scope && (only?.(row) ?? true);
  }
}

const LOOKUPS_BY_TABLE = Map.groupBy(Object.keys(LOOKUPS) as LookupName[], (name): TableName => LOOKUPS[name].table);

/** Keyed by table or lookup, then by scope, then by id or value. */
type NestedMap<Value> = Map<string, Map<string, Map<string, Value>>>;

const createMap = <Value>(): Map<string, Value> => new Map();
const getScopeMap = <Value>(map: NestedMap<Value>, name: string, scope: string): Map<string, Value> =>
  map.getOrInsertComputed(name, createMap).getOrInsertComputed(scope, createMap);

/** Indexes tracked rows by primary key, and by the value of each lookup. */
export class IdentityMap {
  private readonly rows: NestedMap<TrackedRow> = new Map();
  private readonly buckets: NestedMap<IndexBucket> = new Map();

  getBucket(name: LookupName, scope: string, value: string): IndexBucket {
    const buckets = getScopeMap(this.buckets, name, scope);
    return buckets.getOrInsertComputed(value, () => new IndexBucket(LOOKUPS[name] as Lookup, scope, value));
  }

  getTrackedRow(table: TableName, row: AnyRow): TrackedRow {
    const [scopeField, idField, secondIdField] = ROW_KEYS[table];
    const id = getField(row, idField);
    const key = secondIdField ? `${id.length}:${id}${getField(row, secondIdField)}` : id;
    const rows = getScopeMap(this.rows, table, getField(row, scopeField));
    return rows.getOrInsertComputed(key, () => new TrackedRow(table));
  }

  /** Also adds `tracked` to the bucket of each lookup that `row` matches. */
  setCurrentRow(tracked: TrackedRow, row: AnyRow): void {
    const previous = tracked.current;
    for (const name of LOOKUPS_BY_TABLE.get(tracked.table) ?? []) {
      const { scope: scopeField, by, only } = LOOKUPS[name] as Lookup;
      const value = getField(row, by);
      if (value === null || (only && !only(row))) continue;
      const scope = getField(row, scopeField);
      if (previous && !only && getField(previous, by) === value && getField(previous, scopeField) === scope) continue;
      const { rows } = this.getBucket(name, scope, value);
      if (!tracked.isIndexed || !rows.includes(tracked)) rows.push(tracked);
    }
    tracked.current = row;
    tracked.isIndexed = true;
  }
}
