import { sql } from "kysely";
import type { BacklogPage } from "../../domain/backlogs/apply-page.js";
import type { Backlog } from "../../domain/model/backlog.js";
import type { Store } from "../store.js";
import { runLookup } from "./find.js";
import { fetchKeysetPage } from "./keyset.js";

/** Returns up to `limit` backlogs in key order, starting after `after`. */
export function listBacklogs({ db }: Store, limit: number, after?: Backlog): Promise<Backlog[]> {
  const query = db.selectFrom("backlogs").selectAll();
  return fetchKeysetPage(query, { columns: ["merchant", "key"], after: after && [after.merchant, after.key], limit });
}

export async function findBacklog(store: Store, merchant: string, key: string): Promise<Backlog | undefined> {
  return (await runLookup(store, "backlog", merchant, [key]))[0];
}

/** Reads the ids of the next `limit` payments after the backlog's cursor. */
export async function readBacklogPage(store: Store, backlog: Backlog, limit: number): Promise<BacklogPage> {
  if (backlog.source === null) return readUnmatchedPage(store, backlog, limit);
  const payments = await store.db
    .selectFrom("waits")
    .select(["source", "paymentId as id"])
    .where("source", "=", backlog.source)
    .where("providerKey", "=", backlog.value)
    .where("paymentId", ">", backlog.cursor ?? "")
    .orderBy("paymentId")
    .limit(limit)
    .execute();
  return { payments, nextCursor: payments[limit - 1]?.id ?? null };
}

/** The earliest paid come first, since the first that fits pays the order. Served by the index `payments_unmatched`. */
async function readUnmatchedPage({ db }: Store, backlog: Backlog, limit: number): Promise<BacklogPage> {
  const query = db
    .selectFrom("payments")
    .select(["source", "id", "occurredAt", "seq"])
    .where("reference", "=", backlog.value)
    .where("merchant", "=", backlog.merchant)
    .where(sql<boolean>`"order" IS NULL AND reference IS NOT NULL AND status = 'succeeded' AND set_aside IS NULL`);
  const after = backlog.cursor?.split(" ").map(Number);
  const payments = await fetchKeysetPage(query, { columns: ["occurredAt", "seq"], after, limit });
  const last = payments[limit - 1];
  return { payments, nextCursor: last ? `${last.occurredAt} ${last.seq}` : null };
}
