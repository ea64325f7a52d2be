import { expect, test } from "vitest";
import { systemClock } from "../../../src/util/clock.js";
import { startShopApi } from "../../integration/features/diagnostics/fixtures.js";
import { createSubprocessCli } from "../../support/cli-runner.js";
import { createEmptyDatabase } from "../../support/databases.js";
import { startHttpServer } from "../../support/mock-server.js";
import { openTestApp, SHOP, TERMS } from "../../support/test-app.js";

const TEST_MODE_SOURCE = { ...SHOP, mode: "test" };

test("why and search print the verdict and the provider's view, and escape control characters", async () => {
  const { mock, sources } = await startShopApi();
  const database = createEmptyDatabase("sqlite");
  const app = await openTestApp({ ...database, start: false });
  const reference = "ord-\u001b[2J1";
  await app.paidonce.orders.put(reference, TERMS);
  await app.sendPayment({ id: "9", reference, amount: "9.90", email: "ana@example.org" });
  mock.add({ id: "9", amount: "9.90", reference, paidAt: app.clock.now() });
  const runCli = createSubprocessCli({ ...database, sources });

  const why = await runCli("why", "9");
  expect(why.code).toBe(0);
  expect(why.stdout).toMatch(/^HELD: .*Expected 19.90 EUR; received 9.90 EUR.\nNext: /);
  expect(why.stdout).toMatch(/\nours +9 +succeeded +9.90 EUR.*\ntheirs +9 +succeeded +9.90 EUR/);
  expect(why.stdout).not.toContain("\u001b");
  expect((await runCli("search", "ANA@example.org")).stdout).toMatch(/payment +shop +9 +succeeded/);
  const unknown = await runCli("why", "nothing", "--offline", "--json");
  expect([unknown.code, JSON.parse(unknown.stdout)]).toMatchObject([
    1,
    { verdict: { stage: "never_arrived" }, providers: [] },
  ]);
});

test("doctor exits with 0 without findings, 1 on a finding and 2 on invalid usage", async () => {
  const options = { ...createEmptyDatabase("sqlite"), sources: { shop: TEST_MODE_SOURCE } };
  const server = await openTestApp({ ...options, clock: systemClock });
  const url = await startHttpServer(server.paidonce.nodeHandler);
  const runCli = createSubprocessCli(options);
  expect(await runCli("doctor", "--url", url)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/ok +sources.shop.url.*\n\nNo findings/),
  });
  expect(await runCli("doctor", "--url", `${url}/elsewhere`)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/FINDING +sources.shop.url/),
  });
  expect(await runCli("doctor", "--url", "shop")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("url: must be an http"),
  });
});
