import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { backUpSqlite } from "../../../../src/store/sqlite/backup.js";
import { getBirthTime } from "../../../../src/store/sqlite/birth-time.js";
import { HOUR_MS, MINUTE_MS, START_TIME } from "../../../support/clock.js";
import { createEmptyDatabase, createTempDirectory } from "../../../support/databases.js";
import {
  createLinkPayments,
  createMockPayment,
  LINK_OFFERS,
  openPayRequestApp,
  postPaymentWebhook,
} from "../../../support/recovery.js";
import { openTestApp, TERMS, type TestApp } from "../../../support/test-app.js";
import { createFormat1Database, executeSql, listCounterFiles, useDatabase } from "./helpers.js";

const PAYMENTS = createLinkPayments(20, START_TIME + MINUTE_MS);
const hasBirthTime = getBirthTime(import.meta.filename) !== undefined;
const getReason = async (app: TestApp) => {
  const { active, reason } = await app.paidonce.restore.status();
  return active ? reason : null;
};

/** Opens a shop on a new database, whose `manual` destination records each delivery in `keys`. */
async function openManualShop(database = createEmptyDatabase("sqlite").database) {
  const keys: string[] = [];
  const destinations = { default: { handler: ({ key }) => void keys.push(key) } };
  const { app, mock } = await openPayRequestApp(openTestApp, { database, destinations });
  return { app, mock, keys, database };
}

async function payOnce(app: TestApp, id: number) {
  expect(
    (await postPaymentWebhook(app, createMockPayment(id, { providerKey: "42", paidAt: app.clock.now() }))).status,
  ).toBe(200);
}

const deleteAllFiles = (database: string) => {
  for (const name of readdirSync(dirname(database))) rmSync(join(dirname(database), name));
};

// Each function gets the path of the database, and of its copy in a copy of its directory.
const RESTORES: [string, string, (database: string, copy: string) => unknown][] = [
  ["cp over the file", "commits_lost", (database, copy) => execFileSync("cp", [copy, database])],
  [
    "cp -a over the directory",
    "commits_lost",
    (database, copy) => execFileSync("cp", ["-a", `${dirname(copy)}/.`, dirname(database)]),
  ],
  ["deleting the database", "commits_lost", (database) => rmSync(database)],
  [
    "deleting every file, then cp",
    "file_replaced",
    (database, copy) => {
      deleteAllFiles(database);
      copyFileSync(copy, database);
    },
  ],
  [
    "tar into an empty directory",
    "file_replaced",
    (database, copy) => {
      deleteAllFiles(database);
      const input = execFileSync("tar", ["-cf", "-", "-C", dirname(copy), "."]);
      execFileSync("tar", ["-xf", "-", "-C", dirname(database)], { input });
    },
  ],
  ["mv over the file", "file_replaced", (database, copy) => renameSync(copy, database)],
];

test.for(RESTORES)("after %s, none of 20 lost deliveries is repeated", async ([, reason, restore], { skip }) => {
  skip(reason === "file_replaced" && !hasBirthTime);
  const { app, mock, keys, database } = await openManualShop();
  await payOnce(app, 1);
  await app.paidonce.stop();
  const copyDirectory = createTempDirectory();
  execFileSync("cp", ["-a", `${dirname(database)}/.`, copyDirectory]);

  const original = await app.openReplica();
  await original.advanceClock(2 * MINUTE_MS);
  mock.add(...PAYMENTS);
  for (const payment of PAYMENTS) await postPaymentWebhook(original, payment);
  expect(keys).toHaveLength(21);
  await original.paidonce.stop();
  restore(database, join(copyDirectory, basename(database)));

  app.clock.advanceBy(MINUTE_MS);
  const restored = await app.openReplica();
  // The sweep and the resent webhooks both find the lost payments.
  for (const payment of PAYMENTS) await postPaymentWebhook(restored, payment);
  await restored.advanceClock(HOUR_MS);
  expect(await getReason(restored)).toBe(reason);
  expect(keys).toHaveLength(21);
  expect(await restored.getReviewReasons()).toEqual(Array(20).fill("outcome_unknown"));
  await payOnce(restored, 2);
  expect(keys).toHaveLength(22);

  await restored.paidonce.restore.finish();
  expect(await getReason(await restored.restart())).toBeNull();
  expect(listCounterFiles(database)).toHaveLength(1);
});

test.for([1, 20])("a restore under an open connection is detected before a batch of %i", async (batchSize) => {
  const { app, keys, database } = await openManualShop();
  await payOnce(app, 1);
  const copy = join(createTempDirectory(), "copy.db");
  executeSql(database, `VACUUM INTO '${copy}'`);
  await app.advanceClock(2 * MINUTE_MS);
  const payments = PAYMENTS.slice(0, batchSize);
  await Promise.all(payments.map((payment) => postPaymentWebhook(app, payment)));

  // The online backup API, which the sqlite3 shell's `.restore` uses. Only process memory has the count.
  const source = new Sqlite(copy);
  await source.backup(database).finally(() => source.close());
  for (const name of listCounterFiles(database)) rmSync(join(dirname(database), name));
  const responses = await Promise.all(payments.map((payment) => postPaymentWebhook(app, payment)));
  expect(responses.map(({ status }) => status)).toEqual(Array(batchSize).fill(200));
  expect(keys).toHaveLength(1 + batchSize);
  expect(await app.getReviewReasons()).toEqual(Array(batchSize).fill("outcome_unknown"));
  expect(await getReason(app)).toBe("commits_lost");
});

test("a process detects the loss of another process's commits", async () => {
  const { app, keys, database } = await openManualShop();
  await payOnce(app, 1);
  const copy = new Sqlite(useDatabase(database, (db) => db.serialize().fill(1, 18, 20)));
  onTestFinished(() => void copy.close());
  const replica = await app.openReplica({ start: false });
  await payOnce(replica, 2);
  await replica.paidonce.stop();
  await copy.backup(database);
  await payOnce(app, 2);
  expect(keys).toHaveLength(2);
  expect(await getReason(app)).toBe("commits_lost");
});

test("restoring the same copy again after `restore finish` is detected again", async () => {
  const { app, database } = await openManualShop();
  await app.paidonce.stop();
  const copy = join(createTempDirectory(), "copy.db");
  copyFileSync(database, copy);
  let current = await app.openReplica();
  await payOnce(current, 1);
  for (let round = 0; round < 2; round++) {
    await current.paidonce.stop();
    copyFileSync(copy, database);
    current = await app.openReplica();
    expect(await getReason(current)).toBe("commits_lost");
    await current.paidonce.restore.finish();
  }
});

test("a restart, VACUUM, chmod, a symbolic link and a stale or missing counter file are not a restore", async () => {
  const { app, keys, database } = await openManualShop();
  const link = join(createTempDirectory(), "link.db");
  symlinkSync(database, link);
  const getCounterPath = () => join(dirname(database), listCounterFiles(database)[0]);
  const changes = [
    () => {},
    () => executeSql(database, "VACUUM"),
    () => execFileSync("chmod", ["640", database]),
    () => renameSync(getCounterPath(), `${database}-commits-1`),
    () => rmSync(getCounterPath()),
  ];
  let current = app;
  for (const [index, change] of changes.entries()) {
    await payOnce(current, index + 1);
    await current.paidonce.stop();
    change();
    current = await app.openReplica({ database: index % 2 ? link : database });
    expect(await getReason(current)).toBeNull();
  }
  expect(keys).toHaveLength(changes.length);
  expect(listCounterFiles(link)).toEqual([]);
});

test("the counter file follows the commits of two processes, the writer thread and transactional handlers", async () => {
  const { database } = createEmptyDatabase("sqlite");
  const destinations = { default: { guarantee: "transactional", handler: () => {} } } as const;
  const app = await openTestApp({ database, destinations, offers: LINK_OFFERS });
  const expectCounterFile = () => {
    const count = useDatabase(database, (db) => db.prepare("SELECT commit_count FROM paidonce_meta").pluck().get());
    expect(listCounterFiles(database)).toEqual([`paidonce.db-commits-${count}`]);
  };
  const replica = await app.openReplica({ start: false });
  let id = 0;
  for (const writer of [app, replica, app]) {
    await writer.sendPayment({ id: `${++id}`, providerKey: "42" });
    expectCounterFile();
  }
  await replica.paidonce.stop();
  const { store } = await app.getContext();
  const putOrders = () => Promise.all(Array.from({ length: 10 }, () => app.paidonce.orders.put(`o${++id}`, TERMS)));
  await vi.waitUntil(() => putOrders().then(() => store.hasAsyncWrites), { interval: 10, timeout: 20_000 });
  await putOrders();
  expectCounterFile();
  expect(await getReason(app)).toBeNull();
});

test("deleting a database that never had a payment is not a restore", async () => {
  const { app, database } = await openManualShop();
  await app.paidonce.orders.put("ord-1", TERMS);
  await app.paidonce.stop();
  rmSync(database);
  expect(await getReason(await app.openReplica())).toBeNull();
});

test("the upgrade from format 1 is not a restore, and going back to a format 1 copy is", async () => {
  const database = createFormat1Database();
  const copy = join(createTempDirectory(), "copy.db");
  copyFileSync(database, copy);
  const { app } = await openManualShop(database);
  expect(await getReason(app)).toBeNull();
  await payOnce(app, 1);
  await app.paidonce.stop();
  copyFileSync(copy, database);
  expect(await getReason(await app.openReplica())).toBe("commits_lost");
});

test("`backup` gives its copy the reason `backup`, and marks a format 1 copy without migrating it", async () => {
  const { app, database } = await openManualShop();
  const [copy, format1Copy] = ["copy.db", "format-1.db"].map((name) => join(createTempDirectory(), name));
  await backUpSqlite(database, copy);
  expect(await getReason(await app.openReplica({ database: copy }))).toBe("backup");
  expect(await getReason(app)).toBeNull();

  await backUpSqlite(createFormat1Database(), format1Copy);
  const meta = useDatabase(format1Copy, (db) => db.prepare("SELECT * FROM paidonce_meta").get());
  expect(meta).toMatchObject({ schema_version: 1, restore_pending: 1 });
  expect((await (await app.openReplica({ database: format1Copy })).paidonce.restore.status()).active).toBe(true);
});

test("no webhook is acknowledged once the open database file has been deleted", async () => {
  const { app, database } = await openManualShop();
  await payOnce(app, 1);
  rmSync(database);
  expect((await postPaymentWebhook(app, createMockPayment(2, { providerKey: "42" }))).status).toBe(503);
  await expect(app.paidonce.restore.status()).rejects.toThrow("was deleted, moved or replaced while it was open");
});

test("nothing is written once another process has migrated the database to a later format", async () => {
  const { app, database } = await openManualShop();
  const { store } = await app.getContext();
  executeSql(database, "UPDATE paidonce_meta SET schema_version = schema_version + 1");
  expect((await postPaymentWebhook(app, createMockPayment(1, { providerKey: "42" }))).status).toBe(503);
  const writes = [
    () =>
      store.runSession((session) => session.write({ changes: [], increments: [], now: START_TIME, exclusive: false })),
    () => store.db.updateTable("sources").set({ since: 0 }).execute(),
    () => store.enterRestoreMode("declared"),
    () => store.purgeDeletedData(),
    () => backUpSqlite(database, join(createTempDirectory(), "copy.db")),
  ];
  for (const write of writes) await expect(write()).rejects.toThrow("Upgrade paidonce");
  expect(await app.countRows()).toMatchObject({ events: 0 });
});
