import type { Rows } from "../../domain/model/rows.js";
import { deserializeRows } from "../schema/serialization.js";
import type { Store } from "../store.js";
import { getPeriodBounds, scanInBatches } from "./keyset.js";
import { type AnyQuery, getRowSizeSql, selectListedRows, WALLET_INDEX_PREDICATE } from "./pages.js";

/** The sort columns of each table, in the order of one of its indexes. */
const SORT_COLUMNS = {
  payments: ["occurredAt", "seq"],
  orders: ["createdAt", "seq"],
  entries: ["wallet", "seq"],
  balances: ["wallet", "unit"],
} as const;

const MAX_BATCH_BYTES = 512 * 1024;

export type ScannableTable = keyof typeof SORT_COLUMNS;

export interface ScanQuery {
  merchant: string;
  /** The half-open interval from `from` to `to`. Not for balances. */
  from?: number;
  to?: number;
  /** Only for payments. */
  source?: string;
}

/** Yields all of a merchant's rows in `table`, in batches. */
export async function* scanTable<T extends ScannableTable>(
  store: Store,
  table: T,
  request: ScanQuery,
): AsyncGenerator<Rows[T][]> {
  const { merchant, source } = request;
  let query: AnyQuery =
    table === "payments" || table === "orders"
      ? (selectListedRows(store, table, merchant) as AnyQuery)
      : (store.db.selectFrom(table) as AnyQuery).where("merchant", "=", merchant);
  if (table === "entries") query = query.where(WALLET_INDEX_PREDICATE);
  if (source !== undefined) query = query.where("source", "=", source);
  const bounds = getPeriodBounds(table === "payments" ? "occurredAt" : "createdAt", request);
  // Only orders hold the caller's `data`. For the other tables the extra query would be overhead.
  const sizeLimit = table === "orders" ? { rowSize: getRowSizeSql(table), maxBytes: MAX_BATCH_BYTES } : undefined;
  for await (const rows of scanInBatches(query.selectAll(), { columns: SORT_COLUMNS[table], bounds, sizeLimit }))
    yield deserializeRows(table, rows);
}
