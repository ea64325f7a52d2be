import type { Pool, PoolClient } from "pg";
import { PaidOnceError } from "../../util/errors.js";
import { createNotMigratedError, getPendingMigrationsSql, SCHEMA_VERSION } from "../migrations/index.js";
import { TABLES } from "../schema/tables.js";
import { runInTransaction, runQuery } from "./connection.js";
import { createPostgresDialect } from "./dialect.js";
import { getRoutines } from "./routines.js";

const IDLE_TIMEOUT_MS = 30_000;

/** Returns the SQL that brings a schema at `version` up to date. */
export function getPostgresMigrationSql(schema: string, version: number): string {
  const dialect = createPostgresDialect(schema);
  const createSchemaSql = version === 0 ? `CREATE SCHEMA IF NOT EXISTS "${schema}";\n` : "";
  return `${createSchemaSql}${getPendingMigrationsSql(dialect, version)}\n${getRoutines(dialect).sql}`;
}

/** Throws while a dump is being replayed, which creates the primary keys after it has loaded every table's rows. */
export async function assertRestoreComplete(connection: Pool | PoolClient, schema: string): Promise<void> {
  const { rows } = await runQuery(
    connection,
    `SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = $1 AND relname = ANY ($2)
       AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisunique) LIMIT 1`,
    [schema, ["meta", "tallies", ...Object.keys(TABLES)]],
  );
  if (rows.length === 0) return;
  const message = `The table ${schema}.${rows[0].relname} has no primary key, so a restore is still running or has failed. Complete the restore.`;
  throw new PaidOnceError("unavailable", message, { field: "database" });
}

export async function migrate(pool: Pool, schema: string, mayMigrate: boolean): Promise<void> {
  const dialect = createPostgresDialect(schema);
  const routines = getRoutines(dialect);

  async function readVersion(connection: Pool | PoolClient, hasRoutines: boolean): Promise<number> {
    const meta = dialect.table("meta");
    const { rows } = await runQuery(connection, `SELECT schema_version FROM ${meta}`);
    if (rows.length > 0) return rows[0].schema_version;
    // A schema-only dump has no `meta` row. The routines' names identify the format that it was taken from.
    await assertRestoreComplete(connection, schema);
    if (!hasRoutines) {
      const message = `database: the table ${meta} is empty, so its schema version is unknown. Restore its data, or drop the schema.`;
      throw new PaidOnceError("bad_config", message, { field: "database" });
    }
    await runQuery(
      connection,
      `INSERT INTO ${meta} (one, schema_version, epoch, restore_pending, created_at)
       VALUES (1, ${SCHEMA_VERSION}, 0, 0, 0) ON CONFLICT DO NOTHING`,
    );
    return SCHEMA_VERSION;
  }

  async function getPendingSql(connection: Pool | PoolClient): Promise<string> {
    // Queries the catalog tables, because the catalog caches may not yet show what another replica has just created.
    const { rows } = await runQuery(
      connection,
      `SELECT current_setting('server_encoding') AS encoding, n.oid IS NOT NULL AS has_schema,
         EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = 'meta') AS has_tables,
         EXISTS (SELECT FROM pg_proc WHERE pronamespace = n.oid AND proname = $2) AS has_routines
       FROM (SELECT) one LEFT JOIN pg_namespace n ON n.nspname = $1`,
      [schema, routines.write.split(".")[1]],
    );
    const [catalog] = rows;
    if (catalog.encoding !== "UTF8") {
      const message = `database: its encoding is ${catalog.encoding}, which cannot hold every buyer's text. Use a UTF8 database.`;
      throw new PaidOnceError("bad_config", message, { field: "database" });
    }
    const version = catalog.has_tables ? await readVersion(connection, catalog.has_routines) : 0;
    if (!catalog.has_schema) return getPostgresMigrationSql(schema, 0);
    // A role may own its schema without the right to create one.
    return getPendingMigrationsSql(dialect, version) + (catalog.has_routines ? "" : routines.sql);
  }

  if (!(await getPendingSql(pool))) return;
  if (!mayMigrate) throw createNotMigratedError();
  await runInTransaction(pool, IDLE_TIMEOUT_MS, async (client) => {
    await runQuery(client, `SELECT pg_advisory_xact_lock(${routines.lock})`);
    const sql = await getPendingSql(client);
    if (sql) await client.query(sql);
  });
}
