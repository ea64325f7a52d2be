import { readdirSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite from "better-sqlite3";
import { initialSchema } from "../../../../src/store/migrations/001-initial.js";
import { sqliteDialect } from "../../../../src/store/sqlite/dialect.js";
import { createEmptyDatabase } from "../../../support/databases.js";

/** Calls `callback` with a connection that has SQLite's default settings, as another program's has. */
export function useDatabase<T>(path: string, callback: (db: Sqlite.Database) => T): T {
  const db = new Sqlite(path);
  try {
    return callback(db);
  } finally {
    db.close();
  }
}

export const executeSql = (path: string, sql: string) => void useDatabase(path, (db) => db.exec(sql));

export const listCounterFiles = (path: string) => readdirSync(dirname(path)).filter((name) => /-commits-/.test(name));

export function createFormat1Database() {
  const { database } = createEmptyDatabase("sqlite");
  const schema = initialSchema(sqliteDialect);
  executeSql(database, `PRAGMA journal_mode = WAL; ${schema}; UPDATE paidonce_meta SET schema_version = 1`);
  return database;
}
