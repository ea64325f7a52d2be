import { expect, test } from "vitest";
import { MINUTE_MS } from "../../../support/clock.js";
import { createCallbackHeaders } from "../../../support/providers/uugate/headers.js";
import { describeEachStore, type TestApp } from "../../../support/test-app.js";

const SECRET = "uugate-fixture-secret";
const ADDRESS = "0x52908400098527886E0F7030069857D2E4169EE7";
const SOURCE = {
  provider: "uugate",
  secrets: [SECRET],
  paidStatuses: ["completed"],
  unpaidStatuses: ["waiting", "confirming"],
};
const ASSET = { currency: "USDT", network: "BSC" };
const CALLBACK = { orderNo: "PI-1", chainCode: "BSC", tokenSymbol: "USDT", amount: "25.50", status: "completed" };
const TOP_UP = { ...CALLBACK, address: ADDRESS };
const ORDER = { ...CALLBACK, merchantOrderNo: "ord-1" };

function signCallback(app: TestApp, callback: object, nonce?: string) {
  const body = JSON.stringify(callback);
  return { body, headers: createCallbackHeaders(body, SECRET, app.clock.now(), nonce) };
}

async function postCallback(app: TestApp, callback: object, nonce?: string) {
  const response = await app.postWebhook(signCallback(app, callback, nonce));
  expect([response.status, await response.text()]).toEqual([200, "success"]);
  await app.waitUntilIdle();
}

const getBalances = async (app: TestApp) => (await app.callApi("GET", "/v1/wallets/member-7")).body.balances;

describeEachStore("UUGate", (open) => {
  async function openShop(source = {}) {
    const app = await open({ sources: { usdt: { ...SOURCE, ...source } } });
    const offer = {
      ...ASSET,
      source: "usdt",
      providerKey: ADDRESS.toLowerCase(),
      minAmount: "1",
      credit: { wallet: "member-7" },
    };
    expect((await app.callApi("PUT", "/v1/offers/member-7", offer)).status).toBeLessThan(300);
    await app.paidonce.orders.put("ord-1", { ...ASSET, amount: "25.5" });
    return app;
  }

  test("two top-ups to one address are two credits, even in one transaction on the chain", async () => {
    const app = await openShop({ fields: { txHash: "hash" } });
    for (const orderNo of ["PI-1", "PI-2"]) await postCallback(app, { ...TOP_UP, orderNo, hash: "0xabc" });
    expect(await getBalances(app)).toEqual({ USDT: "51" });
    expect(await app.countRows()).toMatchObject({ payments: 2, entries: 2, reviews: 0 });
  });

  test("waiting, confirming, completed, confirming is one credit, at completed", async () => {
    const app = await openShop();
    const seen = [];
    for (const [step, status] of ["waiting", "confirming", "completed", "confirming"].entries()) {
      await postCallback(app, { ...TOP_UP, status, step, amount: status === "waiting" ? "0" : "25.50" });
      seen.push((await getBalances(app)).USDT);
    }
    expect(seen).toEqual([undefined, undefined, "25.5", "25.5"]);
    expect(await app.countRows()).toMatchObject({ events: 4, payments: 1, entries: 1, reviews: 0 });
  });

  test.each([
    [{ tokenSymbol: "USDC" }, "currency_mismatch"],
    [{ chainCode: "TRON" }, "network_mismatch"],
    [{ chainCode: "BEP20" }, "network_mismatch"],
    [{ chainCode: null }, "network_mismatch"],
  ])("an order or top-up with %j is kept and held", async (change, reason) => {
    const app = await openShop();
    await postCallback(app, { ...ORDER, ...change });
    await postCallback(app, { ...TOP_UP, orderNo: "PI-2", ...change });
    expect(await app.getReviewReasons()).toEqual([reason, reason]);
    expect(await app.countRows()).toMatchObject({ payments: 2, tasks: 0, entries: 0 });
  });

  test("after a lost reply and a restart, the retry credits nothing more", async () => {
    const before = await openShop();
    await postCallback(before, TOP_UP);
    const app = await before.restart();
    await app.advanceClock(30 * MINUTE_MS);
    await postCallback(app, TOP_UP);
    await postCallback(app, { ...TOP_UP, amount: "25.5" });
    expect(await getBalances(app)).toEqual({ USDT: "25.5" });
    expect(await app.countRows()).toMatchObject({ payments: 1, entries: 1, reviews: 0 });
  });

  test("a repeated nonce is acknowledged on every server, and hides no other payment", async () => {
    const app = await openShop();
    const servers = [app, await app.openReplica()];
    await Promise.all([0, 1, 0, 1, 0, 1].map((index) => postCallback(servers[index], ORDER, "one-nonce")));
    await postCallback(app, { ...TOP_UP, orderNo: "PI-2" }, "one-nonce");
    await servers[1].waitUntilIdle();
    expect(app.delivered).toMatchObject([{ payment: { id: "PI-1", amount: "25.5", ...ASSET } }]);
    expect(await app.countRows()).toMatchObject({ events: 2, payments: 2, tasks: 1, entries: 1 });
  });

  test("18 decimal places are added and compared exactly", async () => {
    const app = await openShop();
    await postCallback(app, { ...TOP_UP, orderNo: "PI-2", amount: "10.000000000000000001" });
    await postCallback(app, { ...TOP_UP, orderNo: "PI-3", amount: "99999999999.999999999999999998" });
    expect(await getBalances(app)).toEqual({ USDT: "100000000009.999999999999999999" });
    await postCallback(app, { ...ORDER, amount: "25.499999999999999999" });
    expect(await app.getReviewReasons()).toEqual(["amount_mismatch"]);
    expect(app.delivered).toEqual([]);
  });

  test("an unknown status is held until a paid one arrives", async () => {
    const app = await openShop();
    await postCallback(app, { ...TOP_UP, status: "risk_check" });
    expect(await app.getReviewReasons()).toEqual(["unverified_payment"]);
    expect(await getBalances(app)).toEqual({});
    await postCallback(app, TOP_UP);
    expect(await app.getReviewReasons()).toEqual([]);
    expect(await getBalances(app)).toEqual({ USDT: "25.5" });
  });

  test("once paidStatuses is corrected, the provider's retry pays", async () => {
    const before = await openShop({ paidStatuses: ["done"] });
    await postCallback(before, ORDER);
    expect(await before.getReviewReasons()).toEqual(["unverified_payment"]);
    const app = await before.restart({ sources: { usdt: SOURCE } });
    await postCallback(app, ORDER);
    expect(app.delivered).toHaveLength(1);
    expect(await app.getReviewReasons()).toEqual([]);
  });

  test("an unreadable callback can be reprocessed under corrected fields", async () => {
    const before = await openShop({ fields: { status: "state" } });
    await postCallback(before, ORDER);
    const app = await before.restart({ sources: { usdt: SOURCE } });
    const [{ id }] = await app.listOpenReviews();
    await app.callApi("POST", `/v1/reviews/${id}/resolve`, { action: "reprocess", note: "Corrected fields.status" });
    await app.waitUntilIdle();
    expect(app.delivered).toHaveLength(1);
    await postCallback(app, ORDER);
    expect(app.delivered).toHaveLength(1);
    expect(await app.getReviewReasons()).toEqual([]);
  });

  test("a callback signed 8 minutes ago is refused and stores nothing", async () => {
    const app = await openShop();
    const request = signCallback(app, TOP_UP);
    await app.advanceClock(8 * MINUTE_MS);
    expect((await app.postWebhook(request)).status).toBe(401);
    expect(await app.countRows()).toMatchObject({ events: 0, payments: 0 });
  });

  test("a refunded status takes the credit back once", async () => {
    const app = await openShop({ refundedStatuses: ["refunded"] });
    for (const [step, status] of ["completed", "refunded", "refunded", "completed"].entries())
      await postCallback(app, { ...TOP_UP, status, step });
    expect(await getBalances(app)).toEqual({ USDT: "0" });
    expect(await app.countRows()).toMatchObject({ entries: 2 });
  });
});
