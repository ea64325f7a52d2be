import { PaidOnceError } from "../../util/errors.js";
import type { Dialect } from "../schema/dialect.js";
import { initialSchema } from "./001-initial.js";
import { getFormat2Sql } from "./002-format-2.js";

/** Forward only. A migration that has been released is never edited. */
const MIGRATIONS: ((dialect: Dialect) => string)[] = [initialSchema, getFormat2Sql];

export const SCHEMA_VERSION = MIGRATIONS.length;

/** Returns the SQL of each migration after `version`. None of them sets `meta.schema_version`. */
export function listMigrationsAfter(dialect: Dialect, version: number): string[] {
  if (version > SCHEMA_VERSION) {
    const message = `The database has schema version ${version}, and this paidonce knows up to ${SCHEMA_VERSION}. Upgrade paidonce.`;
    throw new PaidOnceError("bad_config", message, { field: "database" });
  }
  return MIGRATIONS.slice(version).map((migration) => migration(dialect));
}

/**
 * Returns the SQL that brings a schema at `version` up to date; empty if it is. An upgrade increments `epoch`, so that a
 * batch which an older process loaded before the upgrade cannot commit after it.
 */
export function getPendingMigrationsSql(dialect: Dialect, version: number): string {
  const epochAssignment = version > 0 ? ", epoch = epoch + 1" : "";
  const versionUpdate = `UPDATE ${dialect.table("meta")} SET schema_version = ${SCHEMA_VERSION}${epochAssignment};\n`;
  const pending = listMigrationsAfter(dialect, version);
  return pending.length === 0 ? "" : [...pending, versionUpdate].join("\n");
}

export function createNotMigratedError(): PaidOnceError {
  const message =
    "The database's schema is not up to date, and `migrate` is off. Run `paidonce migrate`, or apply the output of `paidonce migrate --sql` (for an existing schema, add `--from VERSION`, the `schema_version` in its meta table).";
  return new PaidOnceError("bad_config", message, { field: "migrate" });
}
