// A direct connection to either store, configured for a bulk load.
import Sqlite from "better-sqlite3";
import pg from "pg";
import type { Store } from "../harness/database.ts";

export interface BulkConnection extends AsyncDisposable {
  /** A SQL expression for 16 random hexadecimal digits. */
  randomTokenSql: string;
  getTableName(name: string): string;
  execute(sql: string): Promise<unknown>;
  listColumns(table: string): Promise<string[]>;
  /** Returns a function that recreates the indexes. */
  dropIndexes(): Promise<() => Promise<unknown>>;
}

export const openBulkConnection = async (store: Store, location: string): Promise<BulkConnection> =>
  store === "postgres" ? connectToPostgres(location) : connectToSqlite(location);

function connectToSqlite(path: string): BulkConnection {
  const db = new Sqlite(path);
  db.exec("PRAGMA journal_mode = DELETE; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000");
  const getTableName = (name: string): string => `paidonce_${name}`;
  return {
    randomTokenSql: "lower(hex(randomblob(8)))",
    getTableName,
    execute: async (sql) => db.exec(sql),
    listColumns: async (table) =>
      db.prepare<[string], string>("SELECT name FROM pragma_table_info(?)").pluck().all(getTableName(table)),
    async dropIndexes() {
      const query = "SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND sql NOT NULL";
      const indexes = db.prepare<[], { name: string; sql: string }>(query).all();
      for (const { name } of indexes) db.exec(`DROP INDEX ${name}`);
      return async () => db.exec(indexes.map(({ sql }) => sql).join(";"));
    },
    [Symbol.asyncDispose]: async () => void db.close(),
  };
}

async function connectToPostgres(url: string): Promise<BulkConnection> {
  const client = new pg.Client(url);
  await client.connect();
  await client.query("SET maintenance_work_mem = '512MB'; SET work_mem = '64MB'; SET jit = off");
  const getTableName = (name: string): string => `paidonce.${name}`;
  return {
    randomTokenSql: "substr(md5(random()::text), 1, 16)",
    getTableName,
    execute: (sql) => client.query(sql),
    listColumns: async (table) =>
      (await client.query(`TABLE ${getTableName(table)} LIMIT 0`)).fields.map(({ name }) => name),
    async dropIndexes() {
      const { rows } = await client.query(`SELECT
          coalesce('ALTER TABLE ' || conrelid::regclass || ' DROP CONSTRAINT ' || conname, 'DROP INDEX paidonce.' || indexname) AS drop_sql,
          coalesce('ALTER TABLE ' || conrelid::regclass || ' ADD CONSTRAINT ' || conname || ' ' || pg_get_constraintdef(c.oid), indexdef) AS create_sql
        FROM pg_indexes LEFT JOIN pg_constraint c ON conname = indexname WHERE schemaname = 'paidonce'`);
      for (const row of rows) await client.query(row.drop_sql);
      return async () => {
        for (const row of rows) await client.query(row.create_sql);
        await client.query("VACUUM ANALYZE");
      };
    },
    [Symbol.asyncDispose]: () => client.end(),
  };
}

/** Resets the planner statistics to their state before the first ANALYZE, as after a restore or with autovacuum off. */
export async function deletePlannerStatistics(url: string): Promise<void> {
  await using connection = await connectToPostgres(url);
  const relationIds = "SELECT oid FROM pg_class WHERE relnamespace = 'paidonce'::regnamespace";
  await connection.execute(`DELETE FROM pg_statistic WHERE starelid IN (${relationIds});
    UPDATE pg_class SET reltuples = -1, relpages = 0, relallvisible = 0 WHERE oid IN (${relationIds})`);
  await connection.execute("ALTER SYSTEM SET autovacuum = off");
  await connection.execute("SELECT pg_reload_conf()");
}
