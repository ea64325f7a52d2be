// The replicas of a simulation share one real store, because two SQLite connections in one thread would deadlock.
import { randomBytes } from "node:crypto";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import pg from "pg";
import { markRestored, openStore } from "./internals.ts";

/** An empty, migrated database. Migrating takes longer than the rest of a seed. */
let templateBytes: Buffer | undefined;

export async function openSqliteDatabase() {
  // Power loss is not simulated, so fsync to a real disk would only cost time.
  const directory = mkdtempSync(join(existsSync("/dev/shm") ? "/dev/shm" : tmpdir(), "paidonce-simulation-"));
  let path: string;
  let fileCount = 0;
  function withConnection(callback) {
    const connection = new Sqlite(path);
    try {
      return callback(connection);
    } finally {
      connection.close();
    }
  }
  async function openFile(bytes) {
    path = join(directory, `${++fileCount}.db`);
    if (bytes) writeFileSync(path, bytes);
    return openStore({ dialect: "sqlite", path, migrate: true });
  }
  const database = {
    store: await openFile(templateBytes),
    isBusy: () => false,
    insertEffect: (tx, effect) => tx.prepare("INSERT INTO effects VALUES (?)").run(JSON.stringify(effect)),
    listEffects: () => withConnection((db) => db.prepare("SELECT effect FROM effects").pluck().all()).map(JSON.parse),
    createBackup: () => withConnection((db) => db.serialize()),
    async restoreBackup(bytes) {
      await database.store.close();
      database.store = await openFile(bytes);
      await markRestored(database.store);
    },
    async close() {
      await database.store.close();
      rmSync(directory, { recursive: true });
    },
  };
  // Clearing `file_birth_time` keeps a copy of the template from being detected as a restore.
  templateBytes ??= withConnection((db) =>
    db.exec("CREATE TABLE effects (effect text); UPDATE paidonce_meta SET file_birth_time = NULL").serialize(),
  );
  return database;
}

export async function openPostgresDatabase(url) {
  const pool = new pg.Pool({ connectionString: url, max: 12 });
  const schema = `simulation_${randomBytes(6).toString("hex")}`;
  const store = await openStore({ dialect: "postgres", connection: pool, schema, migrate: true });
  await pool.query(`CREATE TABLE ${schema}.effects (effect json)`);
  return {
    store,
    isBusy: () => pool.idleCount < pool.totalCount || pool.waitingCount > 0,
    insertEffect: (tx, effect) => tx.query(`INSERT INTO ${schema}.effects VALUES ($1)`, [JSON.stringify(effect)]),
    listEffects: async () => (await pool.query(`SELECT effect FROM ${schema}.effects`)).rows.map((row) => row.effect),
    async close() {
      await pool.query(`DROP SCHEMA ${schema} CASCADE`);
      await pool.end();
    },
  };
}
