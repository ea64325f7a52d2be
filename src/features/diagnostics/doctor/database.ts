import { stat, statfs } from "node:fs/promises";
import type { AppContext } from "../../../engine/context.js";
import { getPostgresState, getSqliteState } from "../../../store/queries/durability.js";
import { refreshMeta } from "../../../store/queries/restore.js";
import type { Store } from "../../../store/store.js";
import { describeRestoreMode } from "../../restore/restore-mode.js";
import { type Check, createFinding, createNote, createOkCheck } from "./check.js";

const SYNCHRONOUS_FULL = 2;
const MIN_FREE_BYTES = 100 * 1024 * 1024;
const MAX_SKEW_MS = 30_000;

/** File system magic numbers, as returned by Linux's statfs. */
const MEMORY_FS_TYPES = [0x01021994, 0x858458f6];
const NETWORK_FS_TYPES = [0x6969, 0x517b, 0xff534d42, 0xfe534d42];
const OVERLAY_FS_TYPE = 0x794c7630;

export async function checkDatabase({ store, settings }: AppContext): Promise<Check[]> {
  const { database } = settings;
  if (database.dialect === "postgres") return checkPostgres(store, database.schema);
  const hasLiveSource = [...settings.sources.values()].some(({ mode }) => mode === "live");
  return [await checkSqlite(store), ...(await checkSqliteFile(database.path, hasLiveSource))];
}

async function checkSqlite(store: Store): Promise<Check> {
  const { version, journalMode, synchronous, integrity } = await getSqliteState(store);
  const isDurable = journalMode === "wal" && synchronous >= SYNCHRONOUS_FULL;
  if (integrity === "ok" && isDurable)
    return createOkCheck("database", `SQLite ${version}: WAL, synchronous=FULL, no corruption.`);
  const detail =
    integrity === "ok"
      ? `SQLite runs with journal_mode=${journalMode} and synchronous=${synchronous}; expected WAL and FULL. Move the file to a local disk.`
      : `The file is corrupt (${integrity}). Stop paidonce, and restore a backup.`;
  return createFinding("database", detail);
}

async function checkSqliteFile(path: string, hasLiveSource: boolean): Promise<Check[]> {
  const [{ type, bavail, bsize }, { mode }] = await Promise.all([statfs(path), stat(path)]);
  const checks: Check[] = [];
  const addFinding = (detail: string) => checks.push(createFinding("database.file", detail));
  const addNote = (detail: string) => checks.push(createNote("database.file", detail));
  const addDataLossCheck = hasLiveSource ? addFinding : addNote;
  if (MEMORY_FS_TYPES.includes(type))
    addDataLossCheck("It is on an in-memory file system, so a restart loses all records. Move it to a disk.");
  if (NETWORK_FS_TYPES.includes(type))
    addFinding("SQLite's locks and WAL are unsafe on this network file system. Use a local disk or PostgreSQL.");
  if (type === OVERLAY_FS_TYPE)
    addNote("It is in a container's writable layer, which is deleted with the container. Move it to a volume.");
  if (bavail * bsize < MIN_FREE_BYTES)
    addFinding("Its disk has under 100 MiB free. When the disk is full, webhooks get 503.");
  if (process.platform !== "win32" && mode & 0o004)
    addNote("It is world-readable, and contains buyers' data. Run chmod 600 on it.");
  return checks;
}

async function checkPostgres(store: Store, schema: string): Promise<Check[]> {
  const { version, fsync, fullPageWrites, readOnly, unlogged } = await getPostgresState(store, schema);
  const checks: Check[] = [];
  const addCheck = (status: Check["status"], detail: string) => checks.push({ name: "database", status, detail });
  if (fsync !== "on")
    addCheck("finding", "fsync is off, so a power failure can lose acknowledged payments. Enable it.");
  if (readOnly === "on")
    addCheck("finding", "The connection is read-only, as on a standby. Point `database` at the primary.");
  if (unlogged !== null)
    addCheck("finding", `A crash would empty these unlogged tables: ${unlogged}. Run ALTER TABLE … SET LOGGED.`);
  if (checks.length === 0) addCheck("ok", `PostgreSQL ${version}: writable, fsync on, every table logged.`);
  if (fullPageWrites !== "on")
    addCheck("note", "full_page_writes is off, which is safe only on storage without torn writes.");
  const skewSeconds = Math.round(Math.abs(store.skewMs) / 1000);
  if (Math.abs(store.skewMs) > MAX_SKEW_MS)
    addCheck("note", `The local clock, which verifies signed timestamps, is ${skewSeconds} s off the database's.`);
  return checks;
}

export async function checkRestore(context: AppContext): Promise<Check[]> {
  const { restoreProbes } = context.store;
  await refreshMeta(context.store);
  const summary = describeRestoreMode(context);
  const advice = "Run `paidonce migrate --restored` after each restore.";
  const detection =
    restoreProbes.length > 0
      ? createOkCheck("restore.detection", `A restore is detected by: ${restoreProbes.join(", ")}.`)
      : createNote("restore.detection", `No restore signal is available. ${advice}`);
  if (summary) return [createFinding("restore", summary), detection];
  return [createOkCheck("restore", "The database is not in restore mode."), detection];
}
