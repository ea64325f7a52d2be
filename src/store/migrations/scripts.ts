import { createPostgresDialect } from "../postgres/dialect.js";
import { getPostgresMigrationSql } from "../postgres/migrate.js";
import { getRoutines } from "../postgres/routines.js";
import type { Dialect } from "../schema/dialect.js";
import { sqliteDialect } from "../sqlite/dialect.js";
import { getPendingMigrationsSql, listMigrationsAfter, SCHEMA_VERSION } from "./index.js";

/**
 * Returns the script for an external migration tool. With `fromVersion` 0 it creates the schema in an empty database.
 * Otherwise it upgrades a schema at `fromVersion`, and changes nothing at any other version.
 */
export async function getMigrationSql(dialect: Dialect["name"], schema: string, fromVersion: number): Promise<string> {
  if (fromVersion === 0)
    return dialect === "sqlite" ? getPendingMigrationsSql(sqliteDialect, 0) : getPostgresMigrationSql(schema, 0);
  const script = dialect === "sqlite" ? getSqliteUpgradeSql(fromVersion) : getPostgresUpgradeSql(schema, fromVersion);
  return `-- Upgrades the paidonce schema from version ${fromVersion} to version ${SCHEMA_VERSION}.\n${script}`;
}

/** A DO block is atomic under any client, whereas BEGIN and COMMIT would end a migration tool's own transaction. */
function getPostgresUpgradeSql(schema: string, fromVersion: number): string {
  const dialect = createPostgresDialect(schema);
  return `-- It is one statement, so it is atomic inside or outside a transaction.
DO $upgrade$
DECLARE actual_version integer;
BEGIN
PERFORM pg_advisory_xact_lock(${getRoutines(dialect).lock});
SELECT schema_version INTO STRICT actual_version FROM ${dialect.table("meta")};
IF actual_version <> ${fromVersion} THEN
  RAISE EXCEPTION 'This script requires paidonce schema version ${fromVersion}, but the database has version %', actual_version;
END IF;
EXECUTE $statements$
${getPostgresMigrationSql(schema, fromVersion)}$statements$;
END $upgrade$;
`;
}

/**
 * A savepoint is a transaction that also nests in a migration tool's own. The version is checked twice: first through a
 * constraint whose name is the error message, and last with a rollback, for clients that continue after an error.
 */
function getSqliteUpgradeSql(fromVersion: number): string {
  const meta = sqliteDialect.table("meta");
  const versionCheck = `temp.${sqliteDialect.table(`version_${fromVersion}_check`)}`;
  return `-- It is one transaction. Run it with a client that stops at the first error, such as: sqlite3 -bail FILE < SCRIPT
CREATE TABLE IF NOT EXISTS ${versionCheck} (schema_version integer
  CONSTRAINT "This script requires paidonce schema version ${fromVersion}" CHECK (schema_version = ${fromVersion}));
INSERT INTO ${versionCheck} SELECT schema_version FROM ${meta};
DROP TABLE ${versionCheck};

SAVEPOINT paidonce_upgrade;
${listMigrationsAfter(sqliteDialect, fromVersion).join("\n")}
UPDATE OR ROLLBACK ${meta} SET epoch = epoch + 1, schema_version = CASE schema_version WHEN ${fromVersion} THEN ${SCHEMA_VERSION} END;
RELEASE paidonce_upgrade;
`;
}
