import { sql } from "kysely";
import type { Database } from "../schema/columns.js";
import type { Store } from "../store.js";

export type StoredSource = Database["sources"];

export function listStoredSources({ db }: Store, merchant?: string): Promise<StoredSource[]> {
  const query = db.selectFrom("sources").selectAll();
  return (merchant === undefined ? query : query.where("merchant", "=", merchant)).execute();
}

export async function saveSource(
  { db }: Store,
  source: Omit<StoredSource, "since" | "servedImportedAt"> & { since?: number },
): Promise<void> {
  await db
    .insertInto("sources")
    .values(source)
    .onConflict((conflict) => conflict.column("name").doUpdateSet(source))
    .execute();
}

export async function recordServedImport({ db }: Store, name: string, now: number): Promise<void> {
  await db.updateTable("sources").set({ servedImportedAt: now }).where("name", "=", name).execute();
}

/** Sets the source's cut-over time if it has none, and returns the stored value. */
export async function initializeCutover({ db }: Store, name: string, since: number): Promise<number> {
  const update = db
    .updateTable("sources")
    .set({ since: sql`coalesce(since, ${since})` })
    .where("name", "=", name);
  return (await update.returning("since").executeTakeFirstOrThrow()).since as number;
}

/** Maps the fingerprint of each secret to the source that first used it. */
export async function getSecretOwners({ db }: Store): Promise<Map<string, string>> {
  const rows = await db.selectFrom("secrets").selectAll().execute();
  return new Map(rows.map(({ fingerprint, source }) => [fingerprint, source]));
}

export async function saveSecret({ db }: Store, fingerprint: string, source: string): Promise<void> {
  await db
    .insertInto("secrets")
    .values({ fingerprint, source })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function hasSourceRows({ db }: Store, table: "payments" | "offers", source: string): Promise<boolean> {
  return !!(await db.selectFrom(table).select("source").where("source", "=", source).limit(1).executeTakeFirst());
}

export function listConfiguredOffers({ db }: Store): Promise<{ merchant: string; id: string; source: string }[]> {
  return db.selectFrom("offers").select(["merchant", "id", "source"]).where("origin", "=", sql.lit("config")).execute();
}
