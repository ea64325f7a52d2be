// The dialect-independent parts of the statements by which a session loads and writes a batch.
import { OVERFLOW_POSITION } from "../../domain/orders/apply-reversals.js";
import { LOOKUPS, type LookupName } from "../../domain/unit-of-work/lookups.js";
import {
  type Change,
  type CounterIncrement,
  LIMITED_LOOKUPS,
  MAX_LOOKUP_ROWS,
} from "../../domain/unit-of-work/unit-of-work.js";
import { HOUR_MS } from "../../util/time.js";
import { serializeRow } from "./serialization.js";
import { type Column, getColumnName, TABLES, type Table } from "./tables.js";

/** In this order, so that a review can close and reopen in one batch without breaking its unique index. */
export const OPERATIONS = ["delete", "update", "insert"] as const;
export type Operation = (typeof OPERATIONS)[number];

/** The rows of one statement. Each has the values of `columns`, then those of `table.guard` except in an insert. */
export interface WriteGroup {
  table: Table;
  operation: Operation;
  /** An update sets only the changed columns, which avoids serializing and reindexing the others. */
  columns: Column[];
  /** One bit for each of the table's `updated` columns that is among `columns`. */
  mask: number;
  rows: unknown[][];
}

/** Groups `changes` by statement, in the order of `OPERATIONS`. */
export function groupWrites(changes: readonly Change[]): WriteGroup[] {
  const writes: WriteGroup[] = [];
  for (const { table: name, before, after } of changes) {
    const table = TABLES[name];
    const operation = before ? (after ? "update" : "delete") : "insert";
    const mask = before && after ? getChangedColumnMask(table, before, after) : 0;
    let write = writes.find((group) => group.table === table && group.operation === operation && group.mask === mask);
    if (!write) {
      const columns = before ? table.updated.filter((_, index) => mask & (1 << index)) : table.inserted;
      write = { table, operation, columns, mask, rows: [] };
      writes.push(write);
    }
    const values = after ? serializeRow(after, write.columns) : [];
    write.rows.push(before ? serializeRow(before, table.guard, values) : values);
  }
  return writes.sort((a, b) => OPERATIONS.indexOf(a.operation) - OPERATIONS.indexOf(b.operation));
}

function getChangedColumnMask({ updated }: Table, before: object, after: object): number {
  const isChanged = (field: string): boolean => before[field as keyof object] !== after[field as keyof object];
  return updated.reduce((mask, { field }, index) => (isChanged(field) ? mask | (1 << index) : mask), 0);
}

/** The SQL of each lookup's `only` filter, which matches the predicate of the partial index that serves it. */
const LOOKUP_PREDICATES: Partial<Record<LookupName, string>> = {
  unmatchedPayments: `AND "order" IS NULL AND reference IS NOT NULL AND ("order" IS NULL OR "order" <> reference)`,
  openReviews: "AND status = 'open'",
  // This has no `only` filter: no rule reads the excluded rows, so one that is in a unit of work is harmless.
  tasks: `AND ("position" < ${OVERFLOW_POSITION} OR status <> 'done')`,
};

/** Returns the SQL after `WHERE` that finds the rows for one value, `requested.value`. `scope` is an SQL expression. */
export function getLookupCondition(name: LookupName, scope: string): string {
  const lookup = LOOKUPS[name];
  const condition = `${getColumnName(lookup.scope)} = ${scope} AND ${getColumnName(lookup.by)} = requested.value ${LOOKUP_PREDICATES[name] ?? ""}`;
  return LIMITED_LOOKUPS.has(name) ? `${condition} LIMIT ${MAX_LOOKUP_ROWS}` : condition;
}

// Each process increments a random shard, so that replicas rarely contend for a counter's row.
const SHARD = Math.floor(Math.random() * 8);

export const COUNTER_COLUMNS = "merchant, source, name, hour, shard, count, last_at";
export const COUNTER_UPSERT =
  "ON CONFLICT (merchant, source, name, hour, shard) DO UPDATE SET count = t.count + excluded.count, last_at = excluded.last_at";

type CounterRow = [merchant: string, source: string, name: string, hour: number, shard: number, count: number, number];

/** Returns the values of `COUNTER_COLUMNS`, sorted so that concurrent writers lock the rows in the same order. */
export function groupCounterIncrements(increments: readonly CounterIncrement[], now: number): CounterRow[] {
  const rows: CounterRow[] = [];
  for (const { merchant, source, name } of increments) {
    const row = rows.find((existing) => existing[2] === name && existing[1] === source && existing[0] === merchant);
    if (row) row[5]++;
    else rows.push([merchant, source, name, now - (now % HOUR_MS), SHARD, 1, now]);
  }
  return rows.sort();
}
