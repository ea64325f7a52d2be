import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { runCliWithConfig } from "../../../support/cli-runner.js";
import { DAY_MS } from "../../../support/clock.js";
import { createEmptyDatabase } from "../../../support/databases.js";
import { signEvent } from "../../../support/providers/payrequest/mock.js";
import { LINK_OFFERS } from "../../../support/recovery.js";
import { openTestApp, SHOP, type TestApp } from "../../../support/test-app.js";
import { createFormat1Database, executeSql, useDatabase } from "./helpers.js";

const EMAIL = "noor@example.org";

/** Reads in a child process, because closing a descriptor of the database would release this process's locks. */
function countCopies(database: string, text: string) {
  const paths = readdirSync(dirname(database)).map((name) => join(dirname(database), name));
  return execFileSync("cat", paths, { encoding: "latin1", maxBuffer: 2 ** 28 }).split(text).length - 1;
}

const getSchemaCookie = (database: string) =>
  useDatabase(database, (db) => db.pragma("schema_version", { simple: true }));

/** Stores 300 payments, of which every tenth is from `EMAIL`, and an event of several pages that has the address. */
async function storePayments(app: TestApp) {
  const getEmail = (index: number) => (index % 10 === 0 ? EMAIL : `buyer-${index}@example.com`);
  await Promise.all(
    Array.from({ length: 300 }, (_, index) =>
      app.postWebhook(app.signWebhook({ id: `${index + 1}`, providerKey: "42", email: getEmail(index) })),
    ),
  );
  await app.postWebhook(signEvent({ event: "customer.created", data: `${EMAIL} `.repeat(2000) }, SHOP.secrets[0]));
  await app.waitUntilIdle();
}

test("`erase` leaves no copy in any file, and does not rebuild a new database", async () => {
  const { database } = createEmptyDatabase("sqlite");
  const app = await openTestApp({ database, offers: LINK_OFFERS });
  const schemaCookie = getSchemaCookie(database);
  await storePayments(app);
  await app.paidonce.payments.erase({ email: EMAIL }, { preview: true });
  expect(countCopies(database, EMAIL)).toBeGreaterThan(1000);
  await app.paidonce.payments.erase({ email: EMAIL });
  expect(countCopies(database, EMAIL)).toBe(0);
  expect(countCopies(database, "buyer-7@example.com")).toBeGreaterThan(0);
  expect(getSchemaCookie(database)).toBe(schemaCookie);
});

test("the command leaves no copy while another process stores webhooks, nor in bodies that retention cleared", async () => {
  const { database } = createEmptyDatabase("sqlite");
  const app = await openTestApp({ database, offers: LINK_OFFERS, keepBodies: "30d" });
  await storePayments(app);
  await app.advanceClock(31 * DAY_MS);
  let isRunning = true;
  const command = runCliWithConfig({ database, sources: { shop: SHOP } }, "erase", EMAIL).finally(() => {
    isRunning = false;
  });
  for (let id = 1000; id < 3000 && isRunning; id++)
    expect((await app.sendPayment({ id: `${id}`, providerKey: "42" })).status).toBe(200);
  expect(await command).toMatchObject({ code: 0 });
  expect(countCopies(database, EMAIL)).toBe(0);
});

test("the first `erase` on a database from format 1 rebuilds it, which removes what format 1 deleted", async () => {
  const database = createFormat1Database();
  const state = `${EMAIL} `.repeat(20_000);
  executeSql(
    database,
    `INSERT INTO paidonce_sweeps (source, state) VALUES ('old', '${state}'); DELETE FROM paidonce_sweeps`,
  );
  const app = await openTestApp({ database, offers: LINK_OFFERS });
  await app.sendPayment({ id: "1", providerKey: "42", email: EMAIL });
  expect(countCopies(database, EMAIL)).toBeGreaterThan(1000);
  await app.paidonce.payments.erase({ email: EMAIL });
  expect(countCopies(database, EMAIL)).toBe(0);

  const schemaCookie = getSchemaCookie(database);
  await app.paidonce.payments.erase({ email: EMAIL });
  expect(getSchemaCookie(database)).toBe(schemaCookie);
  expect((await app.sendPayment({ id: "2", providerKey: "42" })).status).toBe(200);
  expect((await app.paidonce.restore.status()).active).toBe(false);
});

test("`erase` fails while a reader keeps the WAL from being truncated, and succeeds when repeated", async () => {
  const { database } = createEmptyDatabase("sqlite");
  const app = await openTestApp({ database, offers: LINK_OFFERS });
  await app.sendPayment({ id: "1", providerKey: "42", email: EMAIL });
  const reader = new Sqlite(database);
  reader.exec("BEGIN; SELECT * FROM paidonce_meta");
  const erasure = app.paidonce.payments.erase({ email: EMAIL }).finally(() => reader.close());
  await expect(erasure).rejects.toThrow("another connection has a long transaction open. Erase again");
  await app.paidonce.payments.erase({ email: EMAIL });
  expect(countCopies(database, EMAIL)).toBe(0);
});
