// An empty database for each run. PostgreSQL databases share one temporary cluster, which starts on first use.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { type Postgres, startPostgres } from "../../scripts/postgres.ts";
import { createTempDirectory } from "./temp-directory.ts";

export type Store = "sqlite" | "postgres";

/** Disposal drops the database. */
export interface Database extends AsyncDisposable {
  /** A SQLite file's path, or a postgres:// URL. */
  location: string;
  /** PostgreSQL's postmaster process. */
  pid?: number;
}

let cluster: Promise<Postgres> | undefined;
let databaseCount = 0;

export async function createDatabase(store: Store | undefined): Promise<Database> {
  if (store !== "postgres") {
    const directory = createTempDirectory();
    return {
      location: join(directory.path, "bench.db"),
      [Symbol.asyncDispose]: async () => directory[Symbol.dispose](),
    };
  }
  const { url, dataDirectory } = await getCluster();
  const name = `bench_${++databaseCount}`;
  await queryRow(url, `create database ${name}`);
  return {
    location: new URL(name, url).href,
    pid: readPostmasterPid(dataDirectory),
    [Symbol.asyncDispose]: async () => void (await queryRow(url, `drop database ${name} with (force)`)),
  };
}

export function getCluster(): Promise<Postgres> {
  cluster ??= startPostgres();
  return cluster;
}

export const readPostmasterPid = (dataDirectory: string): number =>
  Number.parseInt(readFileSync(join(dataDirectory, "postmaster.pid"), "utf8"), 10);

/** Returns undefined if no run has started the cluster. */
export async function getPostgresVersion(): Promise<string | undefined> {
  return cluster && (await queryRow((await cluster).url, "show server_version")).server_version.split(" ")[0];
}

export const replacePort = (url: string, port: number): string => Object.assign(new URL(url), { port }).href;

/** Runs `sql` on a new connection, and returns the first row. */
export async function queryRow(url: string, sql: string): Promise<pg.QueryResultRow> {
  const client = new pg.Client(url);
  await client.connect();
  const { rows } = await client.query(sql).finally(() => client.end());
  return rows[0];
}
