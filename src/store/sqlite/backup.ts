import { randomBytes } from "node:crypto";
import { closeSync, existsSync, linkSync, openSync, renameSync, rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname } from "node:path";
import type { Database } from "better-sqlite3";
import { PaidOnceError } from "../../util/errors.js";
import { getErrorMessage } from "../../util/log.js";
import { getPendingMigrationsSql } from "../migrations/index.js";
import { getEnterRestoreSql } from "../schema/meta.js";
import { createConnector, readSchemaVersion } from "./connect.js";
import { sqliteDialect } from "./dialect.js";

/** SQLite would apply a WAL or journal that it finds beside the copy, whichever database it belongs to. */
const FILE_SUFFIXES = ["", "-wal", "-shm", "-journal"];

/**
 * Copies a database that may be in use. The copy is marked as restored before it is renamed to `target`, because an
 * unmarked copy would repeat every delivery made since the backup.
 */
export async function backUpSqlite(path: string, target: string): Promise<void> {
  if (!existsSync(path)) throw new PaidOnceError("not_found", `There is no database at ${path} to back up.`);
  const existingPath = FILE_SUFFIXES.map((suffix) => target + suffix).find((name) => existsSync(name));
  if (existingPath) throw createExistsError(existingPath);
  const partialPath = `${target}.${randomBytes(4).toString("hex")}.partial`;
  try {
    // Private, since it holds personal data.
    closeSync(openSync(partialPath, "wx", 0o600));
    // One read transaction. SQLite's backup API restarts after each write by another connection, and may never finish.
    await withConnection(path, (db) => db.prepare("VACUUM INTO ?").run(partialPath));
    await withConnection(partialPath, markAsBackup);
    await syncFile(partialPath);
    renameWithoutOverwrite(partialPath, target);
    if (process.platform !== "win32") await syncFile(dirname(target), "r");
  } catch (cause) {
    if (cause instanceof PaidOnceError) throw cause;
    const message = `Cannot write the backup ${target}: ${getErrorMessage(cause)}. Check that its directory exists, is writable and has free space.`;
    throw new PaidOnceError("unavailable", message, { cause });
  } finally {
    for (const suffix of FILE_SUFFIXES) rmSync(partialPath + suffix, { force: true });
  }
}

/** A format 1 copy is not migrated, so that the version that wrote it can still open it. It has no column for a reason. */
function markAsBackup(db: Database): void {
  const schemaVersion = readSchemaVersion(db);
  // Throws for a later format, which may be marked in another way.
  getPendingMigrationsSql(sqliteDialect, schemaVersion);
  if (schemaVersion === 1) db.exec("UPDATE paidonce_meta SET restore_pending = 1");
  else db.exec(getEnterRestoreSql(sqliteDialect.table, "backup"));
}

function createExistsError(name: string): PaidOnceError {
  return new PaidOnceError("conflict", `${name} exists, and is left as it is. Choose another path for the backup.`);
}

async function withConnection(path: string, work: (db: Database) => void): Promise<void> {
  const db = (await createConnector(path))();
  try {
    work(db);
  } finally {
    db.close();
  }
}

async function syncFile(path: string, flags = "r+"): Promise<void> {
  await using file = await open(path, flags);
  await file.sync();
}

/** Unlike a rename, a hard link fails if `target` exists. Many network file systems have no hard links. */
function renameWithoutOverwrite(partialPath: string, target: string): void {
  try {
    linkSync(partialPath, target);
  } catch {
    if (existsSync(target)) throw createExistsError(target);
    renameSync(partialPath, target);
  }
}
