import { sql } from "kysely";
import { META_FIELDS, type Meta } from "../schema/meta.js";
import type { Store } from "../store.js";

/** Enters restore mode. `restoredAt` is set when a process that delivers next opens the database. */
export function markRestored(store: Store): Promise<void> {
  return store.enterRestoreMode("declared");
}

export async function refreshMeta(store: Store): Promise<Meta> {
  store.meta = await store.db.selectFrom("meta").select(META_FIELDS).executeTakeFirstOrThrow();
  return store.meta;
}

/** Sets `createdAt` on a new database. */
export async function recordCreationTime(store: Store, now: number): Promise<void> {
  if ((await refreshMeta(store)).createdAt !== 0) return;
  await store.db.updateTable("meta").set({ createdAt: now }).where("createdAt", "=", 0).execute();
  await refreshMeta(store);
}

/** Sets `restoredAt` if a restore is pending. */
export async function recordRestoreTime(store: Store, now: number): Promise<void> {
  if (!(await refreshMeta(store)).restorePending) return;
  await store.db
    .updateTable("meta")
    .set({ restorePending: 0, restoredAt: now, restoreFinishedAt: null })
    .where("restorePending", "=", 1)
    .execute();
  await refreshMeta(store);
}

/** Ends restore mode. Returns false if the restore dated `restoredAt` is no longer the unfinished one. */
export async function recordRestoreFinish(store: Store, restoredAt: number, now: number): Promise<boolean> {
  const { numUpdatedRows } = await store.db
    .updateTable("meta")
    .set({ restoreFinishedAt: now })
    .where("restorePending", "=", 0)
    .where("restoredAt", "=", restoredAt)
    .where(sql<boolean>`(restore_finished_at IS NULL OR restore_finished_at > ${now})`)
    .executeTakeFirstOrThrow();
  await refreshMeta(store);
  return numUpdatedRows > 0n;
}
