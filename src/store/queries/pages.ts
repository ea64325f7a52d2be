import { type Expression, type SelectQueryBuilder, type SqlBool, sql } from "kysely";
import type { Rows, TableName } from "../../domain/model/rows.js";
import { PaidOnceError } from "../../util/errors.js";
import type { Database } from "../schema/columns.js";
import { deserializeRows } from "../schema/serialization.js";
import { TABLES } from "../schema/tables.js";
import type { Store } from "../store.js";
import { fetchKeysetPage, fitLimit, getPeriodBounds } from "./keyset.js";

/** The tables that are listed by time: the time column, and the status that their partial index by status excludes. */
const LISTED_TABLES = {
  events: { time: "createdAt", finalStatus: "completed" },
  payments: { time: "occurredAt", finalStatus: "succeeded" },
  orders: { time: "createdAt", finalStatus: "fulfilled" },
  tasks: { time: "createdAt", finalStatus: "done" },
  reviews: { time: "createdAt", finalStatus: "resolved" },
  offers: { time: "createdAt", finalStatus: undefined },
  audits: { time: "createdAt", finalStatus: undefined },
} as const;

export type ListedTable = keyof typeof LISTED_TABLES;

interface PageQuery {
  merchant: string;
  limit: number;
  /** The `next` cursor of the previous page. */
  after?: string;
  status?: string;
  /** The half-open interval from `from` to `to`. */
  from?: number;
  to?: number;
  oldestFirst?: boolean;
  /** Ends the page before `limit` if its rows would exceed this size. One row is always returned. */
  maxBytes?: number;
}

export interface Page<T> {
  data: T[];
  next: string | null;
}

// biome-ignore lint/suspicious/noExplicitAny: Kysely cannot type a query whose table is a variable
export type AnyQuery = SelectQueryBuilder<any, any, any>;

/** Selects a merchant's rows, with the predicate of the partial index by time or by status. */
export function selectListedRows<T extends ListedTable>(
  store: Store,
  table: T,
  merchant: string,
  status?: string,
): SelectQueryBuilder<Database, T, object> {
  const { time, finalStatus } = LISTED_TABLES[table];
  const merchantRows = (store.db.selectFrom(table) as AnyQuery).where("merchant", "=", merchant);
  const statusRows = status === undefined ? merchantRows : merchantRows.where("status", "=", status);
  const usesStatusIndex = status !== undefined && status !== finalStatus;
  const query = usesStatusIndex
    ? statusRows.where("status", "<>", sql.lit(finalStatus))
    : statusRows.where(time, "<>", sql.lit(-1));
  return (table === "payments" ? query.where(IS_OWN_PAYMENT) : query) as SelectQueryBuilder<Database, T, object>;
}

/** Excludes the payments that belong to another site on the same provider account. */
export const IS_OWN_PAYMENT = sql<boolean>`(set_aside IS NULL OR set_aside <> 'elsewhere')`;

/** Always true. The partial index `entries_by_wallet` serves only queries that contain it. */
export const WALLET_INDEX_PREDICATE = sql<boolean>`created_at <> -1`;

/** Compares an expression, so that the planner cannot choose an index on `merchant` over a more selective one. */
export const getUnindexedMerchantCondition = (merchant: string): Expression<SqlBool> =>
  sql`merchant || '' = ${merchant}`;

/** The fields that a list loads: all but an event's `body` and a task's `message`. */
export function getListedFields(table: ListedTable): string[] {
  const fields = TABLES[table].loaded.map(({ field }) => field);
  return table === "tasks" ? fields.filter((field) => field !== "message") : fields;
}

/** The size in bytes of a row's listed text. Both databases compute `octet_length` without reading the value. */
export function getRowSizeSql(table: ListedTable): Expression<number> {
  const fields = getListedFields(table);
  const sizes = TABLES[table].loaded
    .filter(({ field, type }) => type !== "integer" && fields.includes(field))
    .map(({ name }) => `coalesce(octet_length(${name}), 0)`);
  return sql.raw(sizes.join(" + "));
}

/** Returns one page, newest first by default, at a cost independent of its position. Rows have `getListedFields`. */
export async function fetchPage<T extends ListedTable>(
  store: Store,
  table: T,
  request: PageQuery,
): Promise<Page<Rows[T]>> {
  const { time } = LISTED_TABLES[table];
  const { merchant, status, maxBytes } = request;
  const fields = ["seq", ...getListedFields(table)];
  const query = (selectListedRows(store, table, merchant, status) as AnyQuery).select(fields);
  const range = {
    columns: [time, "seq"],
    after: request.after === undefined ? undefined : parseCursor(request.after),
    direction: request.oldestFirst ? "asc" : "desc",
    limit: request.limit,
    bounds: getPeriodBounds(time, request),
  } as const;
  const limit =
    maxBytes === undefined ? request.limit : await fitLimit(query, range, { rowSize: getRowSizeSql(table), maxBytes });
  return toPage(table, time, await fetchKeysetPage(query, { ...range, limit: limit + 1 }), limit);
}

/** Builds a page from `rows`, which were fetched with `limit + 1`. */
export function toPage<T extends TableName>(
  table: T,
  time: string,
  rows: Record<string, unknown>[],
  limit: number,
): Page<Rows[T]> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { data: deserializeRows(table, rows.slice(0, limit)), next: last ? `${last[time]}-${last.seq}` : null };
}

export function parseCursor(cursor: string): [number, number] {
  const match = /^(-?\d{1,16})-(\d{1,15})$/.exec(cursor);
  if (!match) throw new PaidOnceError("invalid", "after: must be the `next` of an earlier page.", { field: "after" });
  return [Number(match[1]), Number(match[2])];
}
