import { expect, onTestFinished, test } from "vitest";
import { createPool, runInTransaction, runQuery } from "../../src/store/postgres/connection.js";
import { postgresUrl } from "../support/databases.js";

test.skipIf(!postgresUrl)("a new connection has an error listener as soon as it is acquired", async () => {
  const pool = createPool(postgresUrl);
  onTestFinished(() => pool.end());
  let listenerCount: number;
  // The packet that opens a connection may also terminate it. The driver parses the whole packet before any promise
  // continuation runs, and an unhandled `error` event would crash the process.
  pool.once("acquire", (client) =>
    process.nextTick(() => {
      listenerCount = client.listenerCount("error");
    }),
  );
  await runInTransaction(pool, 1000, (client) => runQuery(client, "SELECT 1"));
  expect(listenerCount).toBe(1);
});
