import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { findFreePort } from "../../../../scripts/free-port.ts";
import type { Amount } from "../../../../src/domain/money/amount.js";
import { postOpeningBalance } from "../../../../src/domain/wallets/ledger.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../../support/clock.js";
import { queryPostgres } from "../../../support/databases.js";
import { createWebhook } from "../../../support/providers/payrequest/mock.js";
import { describeEachStore, openTestApp, SHOP, TERMS, type TestApp } from "../../../support/test-app.js";
import { dumpTables, startShopApi } from "./fixtures.js";

const getCheckLines = async (app: TestApp, ...names: string[]) =>
  (await app.paidonce.doctor()).checks
    .filter(({ name }) => names.includes(name))
    .map(({ status, detail }) => `${status}: ${detail}`);
const getInvariantLines = (app: TestApp) => getCheckLines(app, "wallets", "orders", "payments");
const getViolations = async (app: TestApp) => (await getInvariantLines(app)).filter((line) => !line.startsWith("ok"));
const matchEach = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

describeEachStore("doctor", (open, store) => {
  async function openWithPurchases() {
    const handler = ({ order }) => (order.reference === "doubt" ? Promise.reject(new Error("lost")) : undefined);
    const app = await open({ destinations: { default: { handler } } });
    for (const reference of ["sent", "doubt", "open"]) await app.paidonce.orders.put(reference, TERMS);
    await app.paidonce.orders.put("credited", { ...TERMS, credit: { wallet: "w-1" } });
    for (const [id, reference] of ["sent", "doubt", "credited", "nobody"].entries())
      await app.sendPayment({ id: `${id + 1}`, reference });
    await app.paidonce.wallets.debit("w-1", "spend", { amount: "0.9", unit: "EUR" });
    return { app, db: (await app.getContext()).store.db };
  }

  test("reports no finding for consistent records, and writes nothing", async () => {
    const { app } = await openWithPurchases();
    const before = await dumpTables(app);
    expect(await getInvariantLines(app)).toEqual(matchEach(/^ok.*2 read/, /^ok.*4 read/, /^ok.*4 read/));
    expect(await getCheckLines(app, "reviews", "tasks")).toEqual(matchEach(/^ok/, /^note.*2 open/));
    expect(await dumpTables(app)).toEqual(before);
  });

  const credit = JSON.stringify({ credit: { wallet: "w-2", unit: "EUR", amount: "5", left: "5", adjustments: 0 } });
  test.each([
    [
      /"w-1" holds 20.00 EUR, but its entries add up to 19.00/,
      (db) => db.updateTable("balances").set({ amount: "20" }),
    ],
    [/"w-1" has no balance/, (db) => db.deleteFrom("balances")],
    [
      /"w-9" holds 1.00 EUR/,
      (db) => db.insertInto("balances").values({ merchant: "default", wallet: "w-9", unit: "EUR", amount: "1" }),
    ],
    [/"sent" is paid, but has no task/, (db) => db.deleteFrom("tasks").where("subject", "=", "sent")],
    [
      /"sent" is fulfilled, but/,
      (db) => db.updateTable("tasks").set({ status: "cancelled" }).where("subject", "=", "sent"),
    ],
    [
      /"sent" should have credited 5.00 EUR/,
      (db) => db.updateTable("orders").set({ details: credit }).where("reference", "=", "sent"),
    ],
    [/"sent" is paid by payment 1, which is missing/, (db) => db.deleteFrom("payments").where("id", "=", "1")],
    [
      /"1" at shop pays order "sent", which is missing/,
      (db) => db.deleteFrom("orders").where("reference", "=", "sent"),
    ],
    [
      /"doubt" has a task that failed or is in doubt/,
      (db) => db.deleteFrom("reviews").where("reason", "=", "outcome_unknown"),
    ],
    [
      /"4" at shop succeeded, but pays no order/,
      (db) => db.deleteFrom("reviews").where("reason", "=", "unknown_reference"),
    ],
  ])("finds %s", async (expectedDetail, corrupt) => {
    const { app, db } = await openWithPurchases();
    await corrupt(db).execute();
    expect(await getViolations(app)).toEqual(matchEach(expectedDetail));
    expect((await app.paidonce.doctor()).ok).toBe(false);
  });

  test("scans several pages of one wallet during concurrent writes, and reports only the first ten violations", async () => {
    const app = await open();
    const context = await app.getContext();
    const postBalance = (wallet: string, amount: string) =>
      context.execute(postOpeningBalance({ merchant: "default", wallet, unit: "EUR", amount: amount as Amount }));
    const debitWallet = (key: string) => app.paidonce.wallets.debit("hot", key, { amount: "0.01", unit: "EUR" });
    await postBalance("hot", "100");
    await Promise.all(
      Array.from({ length: 1100 }, (_, index) => [postBalance(`w-${index}`, "1"), debitWallet(`${index}`)]).flat(),
    );
    expect(await getCheckLines(app, "wallets")).toEqual(matchEach(/^ok.*2201 read/));
    const concurrentDebits = (async () => {
      for (let index = 0; index < 50; index++) await debitWallet(`late-${index}`);
    })();
    expect(await getViolations(app)).toEqual([]);
    await concurrentDebits;
    await context.store.db.updateTable("balances").set({ amount: "2" }).execute();
    expect((await getViolations(app)).slice(9)).toEqual(matchEach(/^finding: Wallet/, /And 1091 more/));
  });

  test.runIf(store === "sqlite")("reports SQLite's settings, and a world-readable file", async () => {
    const app = await open();
    expect(await getCheckLines(app, "database")).toEqual(matchEach(/^ok: SQLite.*WAL, synchronous=FULL/));
    expect(String(await getCheckLines(app, "database.file"))).not.toContain("chmod");
    chmodSync(app.options.database as string, 0o644);
    expect(String(await getCheckLines(app, "database.file"))).toContain("chmod 600");
  });

  test.runIf(store === "postgres")("reports PostgreSQL's fsync setting, and an unlogged table", async () => {
    const app = await open();
    const [{ fsync }] = await queryPostgres("SHOW fsync");
    expect((await getCheckLines(app, "database"))[0]).toMatch(fsync === "on" ? /^ok/ : /^finding: fsync is off/);
    await queryPostgres(`ALTER TABLE ${app.options.schema}.payments SET UNLOGGED`);
    expect(await getCheckLines(app, "database")).toContainEqual(
      expect.stringMatching(/^finding.*unlogged tables: payments/),
    );
  });

  test("reports restore mode as a finding until it is finished", async () => {
    const app = await open();
    expect(await getCheckLines(app, "restore")).toEqual(matchEach(/^ok: The database is not in restore mode/));
    await (await app.getContext()).store.enterRestoreMode("declared");
    const inspector = await app.restart({ start: false, delivers: false });
    expect(await getCheckLines(inspector, "restore")).toEqual(matchEach(/^finding: .*restore finish/));
    const server = await inspector.restart({ start: true, delivers: true });
    expect(await getCheckLines(server, "restore")).toEqual(matchEach(/^finding: .*restore finish/));
    await server.paidonce.restore.finish();
    expect(await getCheckLines(server, "restore")).toEqual(matchEach(/^ok/));
  });

  test("reports an overdue task when no worker runs", async () => {
    const app = await open({ start: false, delivers: false });
    await app.paidonce.orders.put("ord-1", TERMS);
    await app.sendPayment({ reference: "ord-1" });
    await app.advanceClock(HOUR_MS);
    expect(await getCheckLines(app, "tasks")).toEqual(matchEach(/^finding: A task for default has been due since/));
  });

  test("reports a failing destination until it recovers", async () => {
    let isDown = true;
    const handler = () => (isDown ? Promise.reject(new Error("down")) : undefined);
    const app = await open({ destinations: { default: { guarantee: "idempotent", handler } } });
    await app.paidonce.orders.put("ord-1", TERMS);
    await app.sendPayment({ reference: "ord-1" });
    expect(await getCheckLines(app, "tasks")).toEqual(matchEach(/^finding: A task for default has been failing since/));
    isDown = false;
    await app.advanceClock(MINUTE_MS);
    expect(await getCheckLines(app, "tasks")).toEqual(matchEach(/^ok/));
  });

  test("reports each secret's last match, and rejections since the last accepted webhook", async () => {
    const app = await open({ sources: { shop: { ...SHOP, secrets: ["old-secret", "new-secret"] } } });
    const createSignedWebhook = (secret: string) =>
      createWebhook({ id: "1", amount: "1", paidAt: app.clock.now() }, secret, app.clock.now());
    const getSecretLines = () =>
      getCheckLines(app, "sources.shop.secrets[0]", "sources.shop.secrets[1]", "sources.shop.webhooks");
    await app.postWebhook(createSignedWebhook("new-secret"));
    expect(await getSecretLines()).toEqual(matchEach(/^note.*never/, /^ok.*2027-01-02T10:00/));
    await app.advanceClock(MINUTE_MS);
    await app.postWebhook(createSignedWebhook("newest-secret"));
    expect((await getSecretLines())[2]).toMatch(/^finding.*matches none of its secrets/);
    await app.advanceClock(MINUTE_MS);
    await app.postWebhook(createSignedWebhook("old-secret"));
    expect(await getSecretLines()).toEqual(matchEach(/^ok.*T10:02/, /^ok.*T10:00/, /^note/));
  });

  test("tests the API token, and reports the sweeps", async () => {
    const { mock, sources } = await startShopApi();
    const getRecoveryLines = (app: TestApp) =>
      getCheckLines(app, "sources.shop.recovery", "sources.shop.api", "sources.shop.sweeps");
    expect(await getRecoveryLines(await open())).toEqual(matchEach(/^note.*cannot ask its provider/));
    const app = await open({ sources, start: false });
    expect(await getRecoveryLines(app)).toEqual(matchEach(/^ok/, /^note: No sweep has completed/));
    await app.paidonce.runDue();
    expect(await getRecoveryLines(app)).toEqual(matchEach(/^ok/, /^ok: The last sweep completed/));
    await app.advanceClock(DAY_MS);
    expect((await getRecoveryLines(app))[1]).toMatch(/^finding: The last sweep completed/);
    const expired = await app.restart({
      start: false,
      sources: { shop: { ...SHOP, api: { ...mock.api, key: "expired-token" } } },
    });
    await expired.paidonce.runDue().catch(() => {});
    expect(await getRecoveryLines(expired)).toEqual(matchEach(/^finding.*401/, /^finding: Sweeps have failed once/));
    expect(JSON.stringify(await expired.paidonce.doctor())).not.toContain("expired-token");
  });

  test("compares a listed payment with one that came by webhook", async () => {
    const { mock, sources } = await startShopApi();
    const app = await open({ sources, start: false });
    expect(await getCheckLines(app, "sources.shop.ids")).toEqual(matchEach(/^note/));
    await app.sendPayment({ id: "9", reference: "ord-1" });
    const listed = { amount: "19.90", reference: "ord-1", paidAt: app.clock.now() };
    mock.add({ id: "5009", ...listed });
    expect(await getCheckLines(app, "sources.shop.ids")).toEqual(matchEach(/^finding.*lists as 5009/));
    mock.payments.clear();
    mock.add({ id: "9", ...listed });
    expect(await getCheckLines(app, "sources.shop.ids")).toEqual(matchEach(/^ok.*same id/));
  });
});

test("doctor reports a database that cannot be reached, without its password", async () => {
  const database = `postgres://shop:database-password@127.0.0.1:${await findFreePort()}/shop`;
  const report = await (await openTestApp({ database, start: false })).paidonce.doctor();
  expect(report).toMatchObject({
    ok: false,
    checks: [{ name: "database", detail: expect.stringContaining("ECONNREFUSED") }],
  });
  expect(JSON.stringify(report)).not.toContain("database-password");
});
