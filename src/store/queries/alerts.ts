// The queries of the alert rules. Each reads a short index range, which is empty in a healthy system.
import { sql } from "kysely";
import type { Alert, LookupState, PaymentDetails, Review } from "../../domain/model/rows.js";
import type { Store } from "../store.js";
import { MAX_COUNTED_ROWS } from "./counts.js";
import { type AnyQuery, selectListedRows } from "./pages.js";

const MAX_INSPECTED_LOOKUPS = 1000;

export function findDueReviews({ db }: Store, now: number, limit: number): Promise<Pick<Review, "merchant" | "id">[]> {
  return db
    .selectFrom("reviews")
    .select(["merchant", "id"])
    .where("dueAt", "is not", null)
    .where("dueAt", "<=", now)
    .orderBy("dueAt")
    .limit(limit)
    .execute();
}

/** Newest first. The table is bounded, with one row for each merchant, source and alert condition. */
export function findRaisedAlerts({ db }: Store): Promise<Alert[]> {
  return db.selectFrom("alerts").selectAll().where("status", "=", "raised").orderBy("raisedAt", "desc").execute();
}

/**
 * Counts, by destination, the tasks created before `before` that are still being attempted. It excludes alerts, and
 * tasks that are blocked by one in review.
 */
export async function countLateTasks(store: Store, merchant: string, before: number): Promise<Map<string, number>> {
  const selectLateTasks = (status: string): AnyQuery =>
    store.db
      .selectFrom(
        selectListedRows(store, "tasks", merchant, status)
          .select("destination")
          .where("createdAt", "<", before)
          .where("dueAt", "is not", null)
          .where("type", "<>", "alert")
          .orderBy("createdAt")
          .limit(MAX_COUNTED_ROWS)
          .as("late"),
      )
      .select("destination");
  // One statement: between two, a task that is being retried could be missed by both, and its alert cleared.
  const rows = await store.db
    .selectFrom(selectLateTasks("pending").unionAll(selectLateTasks("running")).as("waiting"))
    .select(({ fn }) => ["destination", fn.countAll<number>().as("count")])
    .groupBy("destination")
    .execute();
  return new Map(rows.map(({ destination, count }) => [destination, count]));
}

/** Counts a source's fetches (`events`) or `findOrder` lookups (`payments`) that began before `before`. */
export async function countLateLookups(
  { db }: Store,
  table: "events" | "payments",
  source: string,
  before: number,
): Promise<number> {
  const rows = await db
    .selectFrom(table)
    .select(sql.ref<string>(table === "events" ? "fetch" : "details").as("json"))
    .where("source", "=", source)
    .where("dueAt", "is not", null)
    .orderBy("dueAt")
    .limit(MAX_INSPECTED_LOOKUPS)
    .execute();
  const getLookupState = (value: unknown): LookupState | null | undefined =>
    table === "events" ? (value as LookupState | null) : (value as PaymentDetails).asking;
  return rows.filter(({ json }) => (getLookupState(JSON.parse(json))?.since ?? Infinity) < before).length;
}
