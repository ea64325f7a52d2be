import type { RestoreReason } from "../../domain/model/config.js";

/** The columns of the `meta` row that the domain rules depend on. */
export interface Meta {
  /** When the database was first opened. 0 until then, and null if it was upgraded from format 1. */
  createdAt: number | null;
  /** 1 from when a restore is detected or declared until a process that delivers sets `restoredAt`. */
  restorePending: 0 | 1;
  restoredAt: number | null;
  restoreReason: RestoreReason | null;
  /** The last recorded activity before the restore. */
  restoreLostSince: number | null;
  restoreFinishedAt: number | null;
}

/** The value before the row has been read. Its type makes `META_FIELDS` exhaustive. */
export const INITIAL_META: Meta = {
  createdAt: 0,
  restorePending: 0,
  restoredAt: null,
  restoreReason: null,
  restoreLostSince: null,
  restoreFinishedAt: null,
};

export const META_FIELDS = Object.keys(INITIAL_META) as (keyof Meta)[];

/** `values` is in the order of `META_FIELDS`. */
export function toMeta(values: readonly unknown[]): Meta {
  return Object.fromEntries(META_FIELDS.map((field, index) => [field, values[index]])) as unknown as Meta;
}

/**
 * Returns the statement that enters restore mode. It increments `epoch`, so that a batch loaded before it cannot commit.
 * An unfinished restore keeps its `restore_lost_since`, and a pending one also keeps its reason.
 */
export function getEnterRestoreSql(table: (name: string) => string, reason: RestoreReason): string {
  return `UPDATE ${table("meta")} SET epoch = epoch + 1, restore_pending = 1, restore_finished_at = NULL,
  restore_reason = coalesce(CASE WHEN restore_pending = 1 THEN restore_reason END, '${reason}'),
  restore_lost_since = coalesce(
    CASE WHEN restore_finished_at IS NULL THEN restore_lost_since END, (SELECT max(last_at) FROM ${table("tallies")}), 0)`;
}
