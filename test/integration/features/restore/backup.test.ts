import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "better-sqlite3";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { backUpSqlite } from "../../../../src/store/sqlite/backup.js";
import { runCliWithConfig } from "../../../support/cli-runner.js";
import { MINUTE_MS } from "../../../support/clock.js";
import { createEmptyDatabase, createTempDirectory, queryPostgres, type StoreName } from "../../../support/databases.js";
import { createMockPayment, LINK_OFFERS, openPayRequestApp, postPaymentWebhook } from "../../../support/recovery.js";
import { describeEachStore, openTestApp, TERMS, type TestApp } from "../../../support/test-app.js";

/** A marked copy: by `backup` on SQLite; on PostgreSQL, by copying each table and `migrate --restored`. */
async function createMarkedCopy(app: TestApp, store: StoreName) {
  const { database, schema } = app.options;
  const copy = createEmptyDatabase(store);
  if (store === "sqlite") {
    expect(await runCliWithConfig({ database }, "backup", copy.database)).toMatchObject({ code: 0 });
    return copy;
  }
  await queryPostgres((await runCliWithConfig(copy, "migrate", "--sql")).stdout);
  const tables = await queryPostgres(
    "SELECT tablename FROM pg_tables WHERE schemaname = $1 AND tablename <> 'database_identity'",
    [schema],
  );
  const inserts = tables.map(
    ({ tablename: table }) =>
      `INSERT INTO ${copy.schema}.${table} OVERRIDING SYSTEM VALUE SELECT * FROM ${schema}.${table};`,
  );
  await queryPostgres(`DELETE FROM ${copy.schema}.meta; ${inserts.join("\n")}`);
  expect(await runCliWithConfig(copy, "migrate", "--restored")).toMatchObject({ code: 0 });
  return copy;
}

describeEachStore("restored backup", (open, store) => {
  test("no second effect under any guarantee, and later sales are delivered as usual", async () => {
    const effects = { idempotent: new Set(), verify: [], manual: [] };
    const getTableName = (options) => (store === "sqlite" ? "paidonce_licences" : `${options.schema}.licences`);
    const createDestinations = (options) =>
      ({
        idempotent: { guarantee: "idempotent", handler: ({ key }) => void effects.idempotent.add(key) },
        verify: {
          guarantee: "verify",
          handler: ({ key }) => void effects.verify.push(key),
          verify: ({ key }) => ({ done: effects.verify.includes(key) }),
        },
        manual: { handler: ({ key }) => void effects.manual.push(key) },
        transactional: {
          guarantee: "transactional",
          async handler({ key, tx }) {
            const insert = `INSERT INTO ${getTableName(options)} VALUES ('${key}')`;
            await (store === "sqlite" ? tx.exec(insert) : tx.query(insert));
          },
        },
      }) as const;
    const original = createEmptyDatabase(store);
    const destinations = Object.keys(createDestinations(original));
    const offers = { link: { ...LINK_OFFERS.link, destinations } };
    const { app, mock } = await openPayRequestApp(open, {
      ...original,
      destinations: createDestinations(original),
      offers,
    });
    await app.paidonce.orders.put("ord-1", { ...TERMS, destinations });
    const copy = await createMarkedCopy(app, store);
    for (const options of [original, copy]) {
      const create = `CREATE TABLE ${getTableName(options)} (key text)`;
      await (store === "sqlite" ? new Database(options.database).exec(create).close() : queryPostgres(create));
    }

    await app.advanceClock(MINUTE_MS);
    const paidAt = app.clock.now();
    const sales = [
      createMockPayment(1, { reference: "ord-1", paidAt }),
      createMockPayment(2, { providerKey: "42", paidAt }),
    ];
    mock.add(...sales);
    for (const sale of sales) await postPaymentWebhook(app, sale);
    const countEffects = () => [effects.idempotent.size, effects.verify.length, effects.manual.length];
    expect(countEffects()).toEqual([2, 2, 2]);

    await app.advanceClock(10 * MINUTE_MS);
    const restored = await app.restart({ ...copy, destinations: createDestinations(copy) });
    await restored.waitUntilIdle();
    for (const sale of sales) await postPaymentWebhook(restored, sale);
    expect(await restored.countRows()).toMatchObject({ payments: 2, tasks: 8 });
    expect(countEffects()).toEqual([2, 2, 2]);
    expect((await restored.paidonce.tasks.list({ status: "done" })).data).toHaveLength(6);
    expect(await restored.getReviewReasons()).toEqual(["outcome_unknown", "outcome_unknown"]);
    const { rows } = await sql
      .raw(`SELECT key FROM ${getTableName(copy)}`)
      .execute((await restored.getContext()).store.db);
    expect(rows).toHaveLength(2);

    await restored.advanceClock(MINUTE_MS);
    await postPaymentWebhook(restored, createMockPayment(3, { providerKey: "42", paidAt: app.clock.now() }));
    expect(countEffects()).toEqual([3, 3, 3]);
  });
});

test("a backup made under load is consistent, private and marked, and its source is not", async () => {
  const { database } = createEmptyDatabase("sqlite");
  const app = await openTestApp({ database, offers: LINK_OFFERS });
  const target = join(createTempDirectory(), "copy.db");
  await app.sendPayment({ id: "1", providerKey: "42" });
  let done = false;
  const backup = runCliWithConfig({ database }, "backup", target).finally(() => {
    done = true;
  });
  for (let id = 2; id < 3000 && !done; id++)
    expect((await app.sendPayment({ id: `${id}`, providerKey: "42" })).status).toBe(200);
  expect(await backup).toMatchObject({ code: 0 });
  expect(readdirSync(dirname(target))).toEqual(["copy.db"]);
  expect(statSync(target).mode & 0o777).toBe(0o600);

  const queryValue = (path: string, query: string) => {
    const db = new Database(path);
    const value = db.prepare(query).pluck().get();
    db.close();
    return value;
  };
  expect(queryValue(target, "PRAGMA integrity_check")).toBe("ok");
  expect(queryValue(target, "SELECT count(*) FROM paidonce_payments")).toBeGreaterThan(0);
  expect(queryValue(target, "SELECT count(*) FROM paidonce_tasks")).toBe(
    queryValue(target, "SELECT count(*) FROM paidonce_payments"),
  );
  expect([target, database].map((path) => queryValue(path, "SELECT restore_pending FROM paidonce_meta"))).toEqual([
    1, 0,
  ]);
});

test("a backup overwrites nothing, and a failed one leaves nothing", async () => {
  const { database } = createEmptyDatabase("sqlite");
  const directory = createTempDirectory();
  await expect(backUpSqlite(database, join(directory, "a.db"))).rejects.toThrow("There is no database");
  new Database(database).exec("CREATE TABLE not_ours (x)").close();
  await expect(backUpSqlite(database, join(directory, "a.db"))).rejects.toThrow("paidonce_meta");
  await expect(backUpSqlite(database, join(directory, "absent", "a.db"))).rejects.toThrow(
    "Check that its directory exists",
  );
  expect(readdirSync(directory)).toEqual([]);
  for (const name of ["a.db", "b.db-wal"]) writeFileSync(join(directory, name), "mine");
  for (const name of ["a.db", "b.db"])
    await expect(backUpSqlite(database, join(directory, name))).rejects.toThrow("exists, and is left");
  expect(readFileSync(join(directory, "a.db"), "utf8")).toBe("mine");
});
