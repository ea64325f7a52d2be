import { expect, test } from "vitest";
import { createInProcessCli } from "../../support/cli-runner.js";
import { TestClock } from "../../support/clock.js";
import { describeEachStore, SHOP, TERMS } from "../../support/test-app.js";

describeEachStore("the destinations command", (open) => {
  test("pauses, lists and resumes, and status reports the pause", async () => {
    // Commands use the system clock, so the server's clock starts just before it.
    const app = await open({ sources: { shop: { ...SHOP, mode: "test" } }, clock: new TestClock(Date.now() - 1000) });
    const runCli = createInProcessCli(app);
    expect((await runCli("destinations pause default --note Deploying")).out).toMatch(/default +idempotent +paused/);
    await app.paidonce.orders.put("o", TERMS);
    await app.sendPayment({ reference: "o" });
    expect(app.delivered).toEqual([]);
    expect((await runCli("destinations --json")).json().data).toMatchObject([{ backlog: { count: 1 } }]);
    expect((await runCli("status")).out).toContain("paused. Resume it: npx paidonce destinations resume default");
    expect((await runCli("destinations pause other")).error).toMatchObject({ code: "not_found" });
    await runCli("destinations resume default");
    await app.advanceClock(120_000);
    expect(app.delivered).toHaveLength(1);
    expect((await app.paidonce.audit.list()).data).toMatchObject([{ action: "resume" }, { note: "Deploying" }]);
  });
});
