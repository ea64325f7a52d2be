import { statSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { expect, it, onTestFinished, vi } from "vitest";
import { CHECKPOINT_PAGES } from "../../../../src/store/sqlite/connect.js";
import { WriterThreads } from "../../../../src/store/sqlite/writer-threads.js";
import { createEmptyDatabase } from "../../../support/databases.js";

it("checkpoints the WAL on a second thread while the writer continues, and loses no row", async () => {
  const { database } = createEmptyDatabase("sqlite");
  const db = new Sqlite(database);
  db.exec("PRAGMA journal_mode = WAL; CREATE TABLE blobs (blob blob)");
  const threads = new WriterThreads(database);
  onTestFinished(() => threads.close().finally(() => db.close()));
  const write = await vi.waitUntil(() => threads.getWriter(100), { interval: 10, timeout: 20_000 });
  // Only the checkpoint thread can now make the database file grow.
  await write([["read", "PRAGMA wal_autocheckpoint = 0", [[]]]]);
  let rowCount = 0;
  async function insertBlob(bytes: number) {
    await write([["write", "INSERT INTO blobs VALUES (randomblob(?))", [[bytes]]]]);
    rowCount++;
    return statSync(database).size;
  }

  const walBytes = CHECKPOINT_PAGES * 4096;
  expect(await insertBlob(walBytes / 2)).toBeLessThan(100_000);
  await insertBlob(walBytes / 2);
  await vi.waitUntil(async () => (await insertBlob(100)) >= walBytes, { interval: 1, timeout: 20_000 });
  await insertBlob(100);
  expect(db.prepare("SELECT count(*) FROM blobs").pluck().get()).toBe(rowCount);
  expect(db.pragma("integrity_check", { simple: true })).toBe("ok");
});
