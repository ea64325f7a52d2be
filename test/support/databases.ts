import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { inject, onTestFinished } from "vitest";

export type StoreName = "sqlite" | "postgres";

/** The URL of the PostgreSQL server that the tests share. Undefined if PostgreSQL is not installed. */
export const postgresUrl: string | undefined = inject("postgresUrl");

/** The directory is removed when the test ends. */
export function createTempDirectory() {
  const directory = mkdtempSync(join(tmpdir(), "paidonce-test-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/** Returns the options for an empty database, which is removed when the test ends. */
export function createEmptyDatabase(store: StoreName): { database: string; schema?: string } {
  if (store === "sqlite") return { database: join(createTempDirectory(), "paidonce.db") };
  const schema = `test_${randomBytes(6).toString("hex")}`;
  onTestFinished(() => queryPostgres(`DROP SCHEMA IF EXISTS ${schema} CASCADE`));
  return { database: postgresUrl, schema };
}

/** Runs `sql` on a new connection to the shared server, bypassing paidonce. */
export async function queryPostgres(sql: string, values?: unknown[]) {
  const client = new pg.Client(postgresUrl);
  await client.connect();
  try {
    return (await client.query(sql, values)).rows;
  } finally {
    await client.end();
  }
}
