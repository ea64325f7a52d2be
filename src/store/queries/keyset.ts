import { setImmediate } from "node:timers/promises";
import { type Expression, type SelectQueryBuilder, type SqlBool, sql } from "kysely";

const BATCH_ROW_COUNT = 500;

interface KeysetRange {
  /** The sort columns, in the order of an index. At least two. */
  columns: readonly string[];
  /** The values of `columns` in the last row of the previous page. */
  after?: readonly unknown[];
  direction?: "asc" | "desc";
  limit: number;
  /** Conditions on the first column. They follow the cursor's, since SQLite seeks by the first bound on each side. */
  bounds?: readonly Expression<SqlBool>[];
}

/**
 * Returns the rows after the cursor: first those that tie with it on all but the last column, then the others. A single
 * row-value comparison would be correct, but SQLite omits the rowid from its seek and would rescan all ties on each page.
 */
export async function fetchKeysetPage<Tables, Name extends keyof Tables, Row>(
  query: SelectQueryBuilder<Tables, Name, Row>,
  { columns, after, direction = "asc", limit, bounds = [] }: KeysetRange,
): Promise<Row[]> {
  const references = columns.map((column) => sql.ref(column));
  const sorted = references.reduce((builder, column) => builder.orderBy(column, direction), query);
  const fetchRows = (cursorConditions: Expression<SqlBool>[], maxRowCount: number): Promise<Row[]> =>
    [...cursorConditions, ...bounds]
      .reduce((builder, condition) => builder.where(condition), sorted)
      .limit(maxRowCount)
      .execute() as Promise<Row[]>;
  if (!after) return fetchRows([], limit);
  const [prefix, values] = [sql.join(references.slice(0, -1)), sql.join(after.slice(0, -1))];
  const operator = sql.raw(direction === "asc" ? ">" : "<");
  const isTie = sql<SqlBool>`(${prefix}) = (${values}) AND ${references.at(-1)} ${operator} ${after.at(-1)}`;
  const ties = await fetchRows([isTie], limit);
  if (ties.length === limit) return ties;
  return [...ties, ...(await fetchRows([sql`(${prefix}) ${operator} (${values})`], limit - ties.length))];
}

interface SizeLimit {
  rowSize: Expression<number>;
  maxBytes: number;
}

/** Lowers `range.limit` to the number of rows that fit in `maxBytes`, but not below 1. It reads only their sizes. */
export async function fitLimit<Tables, Name extends keyof Tables, Row>(
  query: SelectQueryBuilder<Tables, Name, Row>,
  range: KeysetRange,
  { rowSize, maxBytes }: SizeLimit,
): Promise<number> {
  const sizes = await fetchKeysetPage(query.clearSelect().select(sql<number>`${rowSize}`.as("bytes")), range);
  let totalBytes = 0;
  for (const [index, { bytes }] of (sizes as { bytes: number }[]).entries()) {
    totalBytes += bytes;
    if (totalBytes > maxBytes) return Math.max(index, 1);
  }
  return range.limit;
}

interface ScanOptions extends Omit<KeysetRange, "limit"> {
  sizeLimit?: SizeLimit;
  getBatchSize?(scannedRowCount: number): number;
}

/** Yields all rows of `query` in batches. `query` must select the sort columns. */
export async function* scanInBatches<Tables, Name extends keyof Tables, Row>(
  query: SelectQueryBuilder<Tables, Name, Row>,
  { sizeLimit, getBatchSize, ...options }: ScanOptions,
): AsyncGenerator<Row[]> {
  for (let { after } = options, scannedRowCount = 0; ;) {
    const range = { ...options, after, limit: getBatchSize?.(scannedRowCount) ?? BATCH_ROW_COUNT };
    if (sizeLimit) range.limit = await fitLimit(query, range, sizeLimit);
    const rows = await fetchKeysetPage(query, range);
    const lastRow = rows[range.limit - 1];
    scannedRowCount += rows.length;
    if (rows.length > 0) yield rows;
    if (!lastRow) return;
    after = options.columns.map((column) => lastRow[column as keyof Row]);
    // SQLite queries are synchronous, so without this a scan would starve a server in the same process.
    await setImmediate();
  }
}

/** Returns the conditions for `from <= column < to`. */
export function getPeriodBounds(column: string, { from, to }: { from?: number; to?: number }): Expression<SqlBool>[] {
  const time = sql.ref(column);
  return [
    ...(from === undefined ? [] : [sql<SqlBool>`${time} >= ${from}`]),
    ...(to === undefined ? [] : [sql<SqlBool>`${time} < ${to}`]),
  ];
}
