import { type SelectQueryBuilder, sql } from "kysely";
import type { Payment } from "../../domain/model/rows.js";
import type { Database } from "../schema/columns.js";
import { deserializeRows } from "../schema/serialization.js";
import type { Store } from "../store.js";
import { runLookup } from "./find.js";
import { fetchKeysetPage, getPeriodBounds } from "./keyset.js";
import { selectListedRows } from "./pages.js";

export interface VersionedState<State> {
  state: State;
  /** 0 until stored. */
  version: number;
}

/** Loads the progress of a periodic job. `name` is a source name, or starts with "~", which no source name can. */
export async function loadProgress<State>({ db }: Store, name: string, initial: State): Promise<VersionedState<State>> {
  const row = await db.selectFrom("sweeps").selectAll().where("source", "=", name).executeTakeFirst();
  return row ? { state: JSON.parse(row.state), version: row.lockVersion } : { state: initial, version: 0 };
}

/** Saves `state` with optimistic locking. Returns false if the stored version is no longer `version`. */
export async function saveProgress(
  { db }: Store,
  name: string,
  { state, version }: VersionedState<object>,
): Promise<boolean> {
  const next = { state: JSON.stringify(state), lockVersion: version + 1 };
  const { numInsertedOrUpdatedRows } = await db
    .insertInto("sweeps")
    .values({ source: name, ...next })
    .onConflict((conflict) =>
      conflict
        .column("source")
        .doUpdateSet(next)
        .where(sql<boolean>`excluded.lock_version = ${sql.table("sweeps")}.lock_version + 1`),
    )
    .executeTakeFirstOrThrow();
  return numInsertedOrUpdatedRows === 1n;
}

/** A row's time and sequence number. */
export type TimeCursor = [at: number, seq: number];

/** Up to `limit` rows with `from <= time < to`, newest first, continuing from the cursor `before`. */
export interface RangeQuery {
  from: number;
  to?: number;
  before?: TimeCursor;
  limit: number;
}

function fetchRange<T extends "orders" | "payments", Row>(
  query: SelectQueryBuilder<Database, T, Row>,
  column: "createdAt" | "occurredAt",
  { from, to, before, limit }: RangeQuery,
): Promise<Row[]> {
  const after = before && before[0] < (to ?? Infinity) ? before : undefined;
  const bounds = getPeriodBounds(column, { from, to });
  return fetchKeysetPage(query, { columns: [column, "seq"], after, direction: "desc", limit, bounds });
}

export function listOpenOrders(
  store: Store,
  merchant: string,
  expiringAfter: number,
  range: RangeQuery,
): Promise<{ reference: string; at: number; seq: number }[]> {
  const query = selectListedRows(store, "orders", merchant, "open")
    .where((eb) => eb.or([eb("expiresAt", "is", null), eb("expiresAt", ">", expiringAfter)]))
    .select(["reference", "createdAt as at", "seq"]);
  return fetchRange(query, "createdAt", range);
}

export function listPendingPayments(
  { db }: Store,
  source: string,
  range: RangeQuery,
): Promise<{ id: string; reference: string | null; at: number; seq: number }[]> {
  const query = db
    .selectFrom("payments")
    .where(sql<boolean>`status = 'pending' AND set_aside IS NULL`)
    .where("source", "=", source)
    .select(["id", "reference", "occurredAt as at", "seq"]);
  return fetchRange(query, "occurredAt", range);
}

/** Returns the subset of `ids`, one page of a provider's list, that is recorded as succeeded. */
export async function findSucceededIds(store: Store, source: string, ids: readonly string[]): Promise<Set<string>> {
  // The status is not filtered in SQL, so that the planner can choose only the primary key.
  const rows = await runLookup(store, "payment", source, ids, (query) => query.clearSelect().select(["id", "status"]));
  return new Set(rows.filter(({ status }) => status === "succeeded").map(({ id }) => id));
}

/** Lists the payments whose success was first reported by a webhook. */
export async function listWebhookPayments(
  store: Store,
  { merchant, name }: { merchant: string; name: string },
  range: RangeQuery,
): Promise<Payment[]> {
  const query = selectListedRows(store, "payments", merchant, "succeeded")
    .where("source", "=", name)
    .where("via", "=", "webhook")
    .selectAll();
  return deserializeRows("payments", await fetchRange(query, "occurredAt", range));
}
