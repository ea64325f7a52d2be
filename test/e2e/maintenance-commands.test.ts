import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { runCliWithConfig } from "../support/cli-runner.js";
import { DAY_MS } from "../support/clock.js";
import { createEmptyDatabase } from "../support/databases.js";
import { SIGNING_SECRET } from "../support/mock-server.js";
import { createMockPayment, startPayRequestSource, toIso } from "../support/recovery.js";
import { describeEachStore, openTestApp, SHOP, TERMS } from "../support/test-app.js";

const UNSET = "${PAIDONCE_TEST_NEVER_SET}";
const CONFIG_WITH_UNSET_SECRET = { sources: { shop: { provider: "payrequest", secrets: [UNSET] } } };

test("recover supports --dry-run, and exits with 1 for a failing source without skipping the others", async () => {
  const [good, bad] = [await startPayRequestSource(), await startPayRequestSource()];
  const now = Date.now();
  const since = toIso(now - DAY_MS);
  const sources = {
    bad: { ...bad.source, since, secrets: ["other"], api: { ...bad.mock.api, key: "lapsed" } },
    shop: { ...good.source, since },
    "no-api": { ...SHOP, secrets: ["third"] },
  };
  const config = { ...createEmptyDatabase("sqlite"), sources };
  const app = await openTestApp({ ...config, start: false });
  await app.paidonce.orders.put("ord-1", TERMS);
  good.mock.add(
    createMockPayment(1, { reference: "ord-1", paidAt: now - 1000 }),
    createMockPayment(2, { paidAt: now - 9 * DAY_MS }),
  );
  const file = {
    ...config,
    destinations: { default: { url: "http://127.0.0.1:9/never-called", secret: SIGNING_SECRET } },
  };

  const dryRun = await runCliWithConfig(
    file,
    "recover",
    "shop",
    "--dry-run",
    "--from",
    toIso(now - 10 * DAY_MS).slice(0, 10),
  );
  expect(dryRun).toMatchObject({ code: 0, stderr: expect.stringContaining("so far 2 listed") });
  expect(dryRun.stdout).toMatch(/2 would be recovered[\s\S]*pays order ord-1[\s\S]*held: before_cutover/);
  expect((await app.countRows()).payments).toBe(0);

  const real = await runCliWithConfig(file, "recover", "--json");
  expect(real).toMatchObject({ code: 1, stderr: expect.stringMatching(/no-api: not swept[\s\S]*bad: FAILED.*401/) });
  expect(JSON.parse(real.stdout)).toMatchObject([
    { source: "bad", error: expect.any(String) },
    { source: "shop", recovered: 1 },
  ]);
  expect((await app.paidonce.orders.get("ord-1")).status).toBe("paid");
  expect(await runCliWithConfig(file, "recover", "--from", "01/02/2026")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("from: must be"),
  });
});

test("erase lists what remains, and exits with 1 if no payment has the address", async () => {
  const config = { ...createEmptyDatabase("sqlite"), sources: { shop: SHOP } };
  const app = await openTestApp(config);
  await app.sendPayment({ id: "1", email: "noor@example.org" });
  await app.paidonce.orders.put("basket", { amount: "1", currency: "EUR", data: { to: "eli@example.org" } });
  const kept = await runCliWithConfig(config, "erase", "eli@example.org");
  expect(kept).toMatchObject({ code: 1, stdout: expect.stringMatching(/Not reached[\s\S]*to deliver: basket/) });
  const erased = await runCliWithConfig(config, "erase", "noor@example.org");
  expect(erased).toMatchObject({ code: 0, stdout: expect.stringMatching(/raw bodies: 1[\s\S]*Not reached/) });
  expect((await app.paidonce.payments.get("shop", "1")).customer).toBeNull();
  expect((await runCliWithConfig(config, "erase", "noor@example.org")).code).toBe(1);
});

test("migrate --sql needs no secrets and no database, and its SQL makes one that opens", async () => {
  const config = { ...CONFIG_WITH_UNSET_SECRET, database: UNSET };
  expect(await runCliWithConfig(config, "migrate", "--sql")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--sql postgres"),
  });
  const { database } = createEmptyDatabase("sqlite");
  new Database(database).exec((await runCliWithConfig(config, "migrate", "--sql", "sqlite")).stdout).close();
  expect((await (await openTestApp({ database, migrate: false })).sendPayment()).status).toBe(200);
  expect((await runCliWithConfig(undefined, "migrate", "--sql", "postgres")).stdout).toContain(
    'CREATE SCHEMA IF NOT EXISTS "paidonce"',
  );
});

describeEachStore("migrate", (open, store) => {
  test("migrates although `migrate` is off", async () => {
    const config = { ...createEmptyDatabase(store), migrate: false };
    await expect(open(config)).rejects.toThrow("paidonce migrate");
    expect(await runCliWithConfig({ ...config, ...CONFIG_WITH_UNSET_SECRET }, "migrate")).toMatchObject({ code: 0 });
    expect((await (await open(config)).sendPayment()).status).toBe(200);
  });
});
