import { randomBytes } from "node:crypto";
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import pg from "pg";

export type Dialect = "sqlite" | "postgres";

/** Stands for the schema name in the PostgreSQL fixtures. */
export const SCHEMA_PLACEHOLDER = "__schema__";

export const createTemporaryDirectory = () => mkdtempDisposableSync(join(tmpdir(), "paidonce-compatibility-"));

/** Creates an empty SQLite file or PostgreSQL schema name, with a connection of its own. Disposal deletes it. */
export async function createDatabase(dialect: Dialect, postgresUrl: string) {
  const directory = createTemporaryDirectory();
  const path = join(directory.path, "paidonce.db");
  const schema = `compatibility_${randomBytes(6).toString("hex")}`;
  const sqlite = dialect === "sqlite" ? new Database(path) : undefined;
  const postgres = sqlite ? undefined : new pg.Client(postgresUrl);
  await postgres?.connect();
  const insertSchema = (sql: string) => sql.replaceAll(SCHEMA_PLACEHOLDER, schema);

  return {
    dialect,
    sqlite,
    directory: directory.path,
    options: sqlite ? { database: path } : { database: postgresUrl, schema },
    getTableName: (name: string) => (sqlite ? `paidonce_${name}` : `"${schema}".${name}`),
    async executeScript(sql: string) {
      await (sqlite ? sqlite.exec(sql) : postgres.query(insertSchema(sql)));
    },
    async queryRows(sql: string, values: unknown[] = []) {
      return sqlite ? sqlite.prepare(sql).all(values) : (await postgres.query(insertSchema(sql), values)).rows;
    },
    async [Symbol.asyncDispose]() {
      sqlite?.close();
      await postgres?.query(`DROP SCHEMA IF EXISTS "${schema}" CASCADE`);
      await postgres?.end();
      directory.remove();
    },
  };
}

export type TestDatabase = Awaited<ReturnType<typeof createDatabase>>;
