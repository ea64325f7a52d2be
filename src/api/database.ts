// Maintenance that needs only the database's settings, not an `Application` with sources and secrets.
import { existsSync } from "node:fs";
import { type DatabaseSettings, openStore } from "../store/open.js";
import { markRestored } from "../store/queries/restore.js";
import { backUpSqlite } from "../store/sqlite/backup.js";
import { PaidOnceError } from "../util/errors.js";

export { SCHEMA_VERSION } from "../store/migrations/index.js";
export { getMigrationSql } from "../store/migrations/scripts.js";
export type { DatabaseSettings };

export async function backUpDatabase(database: DatabaseSettings, path: string): Promise<void> {
  if (database.dialect === "sqlite") return backUpSqlite(database.path, path);
  const message = `backup copies SQLite files. For PostgreSQL use \`pg_dump --schema=${database.schema}\`.`;
  throw new PaidOnceError("invalid", message);
}

/** Applies the pending migrations. With `restored`, also puts the database in restore mode. */
export async function migrateDatabase(database: DatabaseSettings, restored = false): Promise<void> {
  if (restored && database.dialect === "sqlite" && !existsSync(database.path))
    throw new PaidOnceError("not_found", `There is no database at ${database.path}. Put the backup there first.`);
  const store = await openStore(database);
  try {
    if (restored) await markRestored(store);
  } finally {
    await store.close();
  }
}
