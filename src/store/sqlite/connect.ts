import { closeSync, openSync } from "node:fs";
import type { Database } from "better-sqlite3";
import { PaidOnceError } from "../../util/errors.js";
import { createNotMigratedError, getPendingMigrationsSql } from "../migrations/index.js";
import { sqliteDialect } from "./dialect.js";

export const BUSY_TIMEOUT_MS = 5000;
/** 32 MB rather than SQLite's 4 MB, so that a page which many batches change is checkpointed once. */
export const CHECKPOINT_PAGES = 8000;
// `fullfsync` is for macOS, where a plain fsync does not reach the disk. Each connection has a cache of its own, and
// one above 4 MB is no faster, even with 2,000,000 payments stored. `secure_delete` overwrites what erasure and
// retention remove.
export const PRAGMAS = `PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
  PRAGMA wal_autocheckpoint = ${CHECKPOINT_PAGES}; PRAGMA journal_size_limit = 67108864; PRAGMA cache_size = -4000;
  PRAGMA secure_delete = ON`;
/** Records that no free space holds deleted data. SQLite changes the cookie with each `VACUUM` and schema change. */
export const MARK_PURGED_SQL =
  "UPDATE paidonce_meta SET purged_schema_cookie = (SELECT schema_version FROM pragma_schema_version)";
// In a variable, so that bundlers leave the native module alone in apps that use PostgreSQL.
export const DRIVER = "better-sqlite3";

/** Creates the file if it does not exist, and returns a function that opens a connection to it. */
export async function createConnector(path: string): Promise<() => Database> {
  const throwConfigError = (message: string, cause: unknown): never => {
    throw new PaidOnceError("bad_config", `database: ${message}`, { field: "database", cause });
  };
  const driver = await import(/* webpackIgnore: true */ /* @vite-ignore */ DRIVER).catch((cause: unknown) =>
    throwConfigError(
      'SQLite needs the better-sqlite3 package, which did not load. Add "allowScripts": { "better-sqlite3": false } to package.json, since npm omits the package if node-gyp fails. Then run: npm install better-sqlite3',
      cause,
    ),
  );
  const connect = (): Database => {
    const db: Database = new driver.default(path, { timeout: BUSY_TIMEOUT_MS });
    db.exec(PRAGMAS);
    return db;
  };
  try {
    // Private, since it holds personal data. An existing file is not opened: closing it would drop this process's
    // locks.
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "EEXIST")
      throwConfigError(`cannot create ${path} (${code}). Check that its directory exists and is writable.`, error);
  }
  try {
    connect().close();
  } catch (error) {
    if ((error as { code?: string }).code?.startsWith("SQLITE_BUSY")) return connect;
    throwConfigError(`cannot open ${path} as a SQLite database: ${(error as Error).message}`, error);
  }
  return connect;
}

/** Returns 0 for a database without paidonce's tables. */
export function readSchemaVersion(db: Database): number {
  const hasMetaTable = db.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'paidonce_meta'").get();
  return hasMetaTable ? (db.prepare("SELECT schema_version FROM paidonce_meta").pluck().get() as number) : 0;
}

export function migrate(db: Database, mayMigrate: boolean): void {
  const getPendingSql = (): string => getPendingMigrationsSql(sqliteDialect, readSchemaVersion(db));
  if (!getPendingSql()) return;
  if (!mayMigrate) throw createNotMigratedError();
  // The version is read again under the write lock, since another process may be migrating too.
  db.transaction(() => {
    const isNew = readSchemaVersion(db) === 0;
    db.exec(getPendingSql());
    if (isNew) db.exec(MARK_PURGED_SQL);
  }).immediate();
}
