// A database with many stored payments. A cached one is copied for each run, so every run starts from the same rows.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { startPostgres } from "../../scripts/postgres.ts";
import { loadLibrary } from "../build.ts";
import { type Database, queryRow, readPostmasterPid, type Store } from "../harness/database.ts";
import { formatNumber, logProgress } from "../harness/report.ts";
import { createTempDirectory } from "../harness/temp-directory.ts";
import { createConfig } from "../targets/paidonce/api.ts";
import { copySeedRows } from "./copy-rows.ts";
import { seedPurchases } from "./seed.ts";

interface PopulateOptions {
  build: string;
  store: Store;
  paymentCount: number;
  cacheDirectory?: string;
}

/** A database with a data directory of its own, which can be copied. */
interface StandaloneDatabase extends Database {
  dataDirectory: string;
  getSizeInBytes(): Promise<number>;
  listDataFiles(): string[];
  runWhileStopped(callback: () => unknown): Promise<void>;
}

export async function createPopulatedDatabase(options: PopulateOptions): Promise<StandaloneDatabase> {
  const { build, store, paymentCount, cacheDirectory } = options;
  const database = store === "postgres" ? await createPostgresCluster() : createSqliteFile();
  const cachePath = cacheDirectory && join(cacheDirectory, `${store}-${paymentCount}`);
  if (cachePath && existsSync(cachePath)) {
    logProgress(`${store}: copying ${cachePath}`);
    await database.runWhileStopped(() => {
      for (const name of database.listDataFiles()) rmSync(join(database.dataDirectory, name), { recursive: true });
      copyFiles(cachePath, readdirSync(cachePath), database.dataDirectory);
    });
    if (store === "sqlite") clearFileBirthTime(database.location);
    await finishRestoreMode(build, database.location);
    return database;
  }

  logProgress(`${store}: storing ${formatNumber(paymentCount)} payments`);
  await copySeedRows(store, database.location, await seedPurchases(build, database.location), paymentCount);
  await database.runWhileStopped(() => (cachePath ? saveToCache(database, cachePath) : execFileSync("sync")));
  return database;
}

/** A copied file has a new birth time, which paidonce would detect as a restore. */
function clearFileBirthTime(path: string): void {
  new Sqlite(path).exec("UPDATE paidonce_meta SET file_birth_time = NULL").close();
}

/** Another restore signal may detect the copy, and restore mode changes how tasks are delivered. */
async function finishRestoreMode(build: string, database: string): Promise<void> {
  const { createPaidOnce } = await loadLibrary(build);
  const paidonce = createPaidOnce({ ...createConfig(database, { handler() {} }), log: "silent" });
  try {
    await paidonce.start();
    await paidonce.restore.finish();
  } finally {
    await paidonce.stop();
  }
}

function saveToCache(database: StandaloneDatabase, cachePath: string): void {
  const partialPath = `${cachePath}.partial`;
  rmSync(partialPath, { recursive: true, force: true });
  mkdirSync(partialPath, { recursive: true });
  copyFiles(database.dataDirectory, database.listDataFiles(), partialPath);
  renameSync(partialPath, cachePath);
}

/** `cp -a` preserves the owner, which PostgreSQL checks. Without `sync`, write-back would compete with the run's fsyncs. */
function copyFiles(sourceDirectory: string, names: string[], destinationDirectory: string): void {
  execFileSync("cp", ["-a", ...names.map((name) => join(sourceDirectory, name)), destinationDirectory]);
  execFileSync("sync");
}

function createSqliteFile(): StandaloneDatabase {
  const directory = createTempDirectory();
  const location = join(directory.path, "bench.db");
  return {
    dataDirectory: directory.path,
    location,
    getSizeInBytes: async () => statSync(location).size,
    listDataFiles: () => readdirSync(directory.path),
    runWhileStopped: async (callback) => void callback(),
    [Symbol.asyncDispose]: async () => directory[Symbol.dispose](),
  };
}

async function createPostgresCluster(): Promise<StandaloneDatabase> {
  const { dataDirectory, url, runPgCtl, stop } = await startPostgres();
  return {
    dataDirectory,
    location: url,
    get pid() {
      return readPostmasterPid(dataDirectory);
    },
    getSizeInBytes: async () => Number((await queryRow(url, "select pg_database_size('postgres') as bytes")).bytes),
    // postgresql.conf is excluded, because it sets this cluster's port.
    listDataFiles: () => readdirSync(dataDirectory).filter((name) => !["postgresql.conf", "server.log"].includes(name)),
    async runWhileStopped(callback) {
      await runPgCtl("stop", "-t", "600");
      callback();
      await runPgCtl("start");
    },
    [Symbol.asyncDispose]: stop,
  };
}
