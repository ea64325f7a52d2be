import Sqlite from "better-sqlite3";
import { expect, it, onTestFinished } from "vitest";
import { MINUTE_MS } from "../../../support/clock.js";
import { createEmptyDatabase } from "../../../support/databases.js";
import { openTestApp, TERMS } from "../../../support/test-app.js";

const REFERENCES = Array.from({ length: 40 }, (_, index) => `o${index}`);
const FAULTY_REFERENCE = "o30";
const OTHER_REFERENCES = REFERENCES.filter((reference) => reference !== FAULTY_REFERENCE);

/**
 * Pays 40 orders concurrently. Each handler inserts a licence, and that of `FAULTY_REFERENCE` then calls `runFault`.
 */
async function payConcurrently(runFault: (tx, attempt: number) => unknown) {
  const { database } = createEmptyDatabase("sqlite");
  const appConnection = new Sqlite(database);
  onTestFinished(() => void appConnection.close());
  appConnection.exec(`PRAGMA journal_mode = WAL; CREATE TABLE users (id text PRIMARY KEY);
    CREATE TABLE licences (reference text, user text REFERENCES users DEFERRABLE INITIALLY DEFERRED)`);
  const listLicences = (db = appConnection) => db.prepare("SELECT reference FROM licences").pluck().all();
  const faultyOrder = { attempts: 0, uncommittedRowCount: 0 };
  const faultyCall = Promise.withResolvers<void>();
  function handler({ tx, order: { reference } }) {
    if (reference === FAULTY_REFERENCE && ++faultyOrder.attempts === 1)
      faultyOrder.uncommittedRowCount = listLicences(tx).length - listLicences().length;
    tx.prepare("INSERT INTO licences (reference) VALUES (?)").run(reference);
    if (reference !== FAULTY_REFERENCE) return;
    faultyCall.resolve();
    return runFault(tx, faultyOrder.attempts);
  }
  const app = await openTestApp({ database, destinations: { default: { guarantee: "transactional", handler } } });
  await Promise.all(REFERENCES.map((reference) => app.paidonce.orders.put(reference, TERMS)));
  await Promise.all(REFERENCES.map((reference) => app.postWebhook(app.signWebhook({ reference }))));
  await faultyCall.promise;
  expect(faultyOrder.uncommittedRowCount).toBeGreaterThan(0);
  const listFulfilledReferences = async () =>
    (await app.paidonce.orders.list({ status: "fulfilled", limit: 100 })).data.map(({ reference }) => reference);
  const expectDelivered = async (references: string[], licensed = references) =>
    expect([(await listFulfilledReferences()).sort(), listLicences().sort()]).toEqual([
      references.toSorted(),
      licensed.toSorted(),
    ]);
  return { app, expectDelivered };
}

it("a handler that throws rolls back only its own part of a group commit", async () => {
  const { app, expectDelivered } = await payConcurrently((_tx, attempt) =>
    attempt === 1 ? Promise.reject(new Error("no")) : 0,
  );
  await app.waitUntilIdle();
  await expectDelivered(OTHER_REFERENCES);
  await app.advanceClock(MINUTE_MS);
  await expectDelivered(REFERENCES);
});

it("a deferred constraint that one handler violates does not block the others", async () => {
  const { app, expectDelivered } = await payConcurrently((tx) =>
    tx.exec("INSERT INTO licences VALUES ('stray', 'nobody')"),
  );
  await app.waitUntilIdle();
  await expectDelivered(OTHER_REFERENCES);
});

it.each([
  ["COMMIT", REFERENCES],
  ["COMMIT; BEGIN", REFERENCES],
  ["ROLLBACK", OTHER_REFERENCES],
  ["ROLLBACK; BEGIN", OTHER_REFERENCES],
])("a handler that runs %s goes to review, and the others are delivered once", async (sql, licensed) => {
  const { app, expectDelivered } = await payConcurrently((tx) => tx.exec(sql));
  await app.advanceClock(MINUTE_MS);
  await expectDelivered(OTHER_REFERENCES, licensed);
  expect(await app.getReviewReasons()).toEqual(["delivery_failed"]);
});

it("a handler that hangs while iterating over a query has its `tx` revoked, and nothing is delivered twice", async () => {
  let revokedTx: Sqlite.Database;
  const { app, expectDelivered } = await payConcurrently(async (tx, attempt) => {
    if (attempt > 1) return;
    revokedTx = tx;
    for (const _row of tx.prepare("SELECT * FROM licences").iterate()) await new Promise(() => {});
  });
  app.clock.advanceBy(15_000);
  await app.advanceClock(MINUTE_MS);
  expect(() => revokedTx.exec("INSERT INTO licences (reference) VALUES ('late')")).toThrow(
    "attempt to write a readonly database",
  );
  await expectDelivered(REFERENCES);
});
