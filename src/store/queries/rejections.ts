import { sql } from "kysely";
import type { Database } from "../schema/columns.js";
import type { Store } from "../store.js";

/** The requests to one source that were rejected for one reason in one minute. */
export type Rejection = Database["rejections"];

const MAX_ROWS_PER_SOURCE = 1000;

/** Upserts `rejection`, and deletes the source's oldest rows beyond `MAX_ROWS_PER_SOURCE`. */
export async function saveRejection({ db }: Store, rejection: Rejection): Promise<void> {
  const { source, lastAt, skewSeconds } = rejection;
  await db
    .insertInto("rejections")
    .values(rejection)
    .onConflict((conflict) =>
      conflict
        .columns(["source", "minute", "reason"])
        .doUpdateSet((row) => ({ count: row("rejections.count", "+", rejection.count), lastAt, skewSeconds })),
    )
    .execute();
  const minutes = db.selectFrom("rejections").select("minute").where("source", "=", source).orderBy("minute", "desc");
  const oldest = minutes.limit(1).offset(MAX_ROWS_PER_SOURCE);
  await db.deleteFrom("rejections").where("source", "=", source).where("minute", "<=", oldest).execute();
}

/** Newest first. */
export async function listRecentRejections(
  { db }: Store,
  sources: readonly string[],
  limit: number,
): Promise<Rejection[]> {
  if (sources.length === 0) return [];
  return db
    .selectFrom("rejections")
    .selectAll()
    .where("source", "in", sources)
    .orderBy("lastAt", "desc")
    .limit(limit)
    .execute();
}

/** Counts a source's rejected requests since the minute `from`, by reason. */
export function countRejectionsSince(
  { db }: Store,
  source: string,
  from: number,
): Promise<{ reason: string; count: number }[]> {
  return db
    .selectFrom("rejections")
    .select(["reason", sql<number>`cast(sum(count) as bigint)`.as("count")])
    .where("source", "=", source)
    .where("minute", ">=", from)
    .groupBy("reason")
    .orderBy("reason")
    .execute();
}
