import { expect, test, vi } from "vitest";
import { describeEachStore, SHOP, TERMS } from "../../../support/test-app.js";
import { dumpTables, startShopApi, USDT_SOURCE } from "./fixtures.js";

const ASK = { ask: true };
const WITHOUT_WORKERS = { start: false, delivers: false };

describeEachStore("why with ask: true", (open) => {
  test("shows a payment whose webhook never arrived, and records nothing", async () => {
    const { mock, sources } = await startShopApi();
    const app = await open({ sources, ...WITHOUT_WORKERS });
    await app.paidonce.orders.put("ord-1", TERMS);
    mock.add({ id: "9", amount: "19.90", reference: "ord-1", paidAt: app.clock.now() });
    const before = await dumpTables(app);

    expect((await app.paidonce.why("ord-1")).providers).toEqual([]);
    expect(mock.queries).toEqual([]);
    for (const id of ["ord-1", "9"]) {
      const { body } = await app.callApi("GET", `/v1/why/${id}?ask=true`);
      expect(body.verdict).toMatchObject({
        stage: "never_arrived",
        nextStep: expect.stringMatching(/^Run `paidonce recover`/),
      });
      expect(body.providers).toMatchObject([
        { status: "found", payments: [{ id: "9", status: "succeeded", amount: "19.90" }] },
      ]);
    }
    expect(await dumpTables(app)).toEqual(before);
  });

  test("lists the differences", async () => {
    const { mock, sources } = await startShopApi();
    const app = await open({ sources, start: false });
    await app.paidonce.orders.put("ord-1", TERMS);
    await app.sendPayment({ id: "9", reference: "ord-1" });
    const listed = { id: "9", amount: "19.90", reference: "ord-1", paidAt: app.clock.now() };
    mock.add(listed);
    expect((await app.paidonce.why("9", ASK)).providers).toMatchObject([{ status: "found", differences: [] }]);
    mock.add({ ...listed, amount: "9.90" });
    const why = await app.paidonce.why("9", ASK);
    expect(why.providers[0].differences).toEqual(["Payment 9, amount: 9.90 EUR there, 19.90 EUR here."]);
    expect(why.verdict).toMatchObject({ stage: "delivered", nextStep: expect.stringContaining("differs") });
  });

  test("disregards a rejection when the provider has no such payment", async () => {
    const app = await open({ ...WITHOUT_WORKERS, sources: (await startShopApi()).sources });
    await app.paidonce.orders.put("ord-1", TERMS);
    await app.postWebhook({ ...app.signWebhook(), body: "{}" });
    expect((await app.paidonce.why("ord-1", ASK)).verdict).toMatchObject({
      stage: "never_arrived",
      nextStep: expect.stringContaining("not paid"),
    });
  });

  test("reports a 401, a timeout and a source without an API, and treats none as unpaid", async () => {
    const { mock } = await startShopApi();
    const lookup = vi.fn(() => new Promise(() => {}));
    const sources = {
      shop: { ...SHOP, api: { ...mock.api, key: "expired-token" } },
      usdt: { ...USDT_SOURCE, lookup },
      plain: { ...SHOP, secrets: ["plain-secret"] },
    };
    const app = await open({ sources, ...WITHOUT_WORKERS });
    const rejected = await app.paidonce.why("ord-1", { ...ASK, source: "shop" });
    expect(rejected.providers).toMatchObject([{ status: "failed", detail: expect.stringContaining("401") }]);
    expect(rejected.verdict.nextStep).toContain("dashboard");
    expect((await app.paidonce.why("ord-1", { ...ASK, source: "plain" })).providers[0].status).toBe("cannot_ask");
    const pendingWhy = app.paidonce.why("ord-1", { ...ASK, source: "usdt", timeout: "2s" });
    await vi.waitFor(() => expect(lookup).toHaveBeenCalled());
    app.clock.advanceBy(2000);
    expect((await pendingWhy).providers).toMatchObject([{ status: "failed", detail: "no answer within 2000 ms" }]);
  });

  test("not_found by id is inconclusive for a reference", async () => {
    const app = await open({
      ...WITHOUT_WORKERS,
      sources: { usdt: { ...USDT_SOURCE, lookup: () => [], lookupBy: ["id"] } },
    });
    const why = await app.paidonce.why("ord-1", ASK);
    expect(why.providers).toMatchObject([{ status: "not_found", detail: "UUGate could be asked only by id." }]);
    expect(why.verdict.nextStep).toContain("dashboard");
  });

  test("a buyer's e-mail address is not sent to providers", async () => {
    const { mock, sources } = await startShopApi();
    const app = await open({ sources, ...WITHOUT_WORKERS });
    expect((await app.paidonce.why("ana@example.org", ASK)).providers).toEqual([]);
    expect(mock.queries).toEqual([]);
  });
});
