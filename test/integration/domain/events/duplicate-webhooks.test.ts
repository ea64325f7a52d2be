import { expect, it } from "vitest";
import { MINUTE_MS } from "../../../support/clock.js";
import { describeEachStore, SHOP, TERMS } from "../../../support/test-app.js";

describeEachStore("the duplicate-webhook matrix", (open) => {
  it("repeat: one transaction twice, with a new dispatch time, is one payment and one task", async () => {
    const app = await open();
    await app.paidonce.orders.put("ord-1", TERMS);
    const payment = { id: "80417", reference: "ord-1", paidAt: new Date(app.clock.now()) };
    expect((await app.sendPayment(payment)).status).toBe(200);
    await app.advanceClock(MINUTE_MS);
    expect((await app.sendPayment(payment)).status).toBe(200);
    expect(await app.countRows()).toMatchObject({ events: 2, payments: 1, tasks: 1, reviews: 0 });
    expect(app.delivered).toHaveLength(1);
    expect(await app.paidonce.orders.get("ord-1")).toMatchObject({
      status: "fulfilled",
      amount: "19.90",
      received: "19.90",
    });
  });

  it("concurrency: many copies at once on two replicas make one task, each acknowledged after the commit", async () => {
    const app = await open();
    const other = await app.openReplica();
    await app.paidonce.orders.put("ord-1", TERMS);
    const webhook = app.signWebhook({ id: "7", reference: "ord-1" });
    const copies = Array.from({ length: 40 }, async (_, index) => {
      const [receiver, observer] = index % 2 ? [app, other] : [other, app];
      const { status } = await receiver.postWebhook(webhook);
      return [status, (await observer.paidonce.payments.get("shop", "7")).order];
    });
    expect(await Promise.all(copies)).toEqual(Array(40).fill([200, "ord-1"]));
    await Promise.all([app.waitUntilIdle(), other.waitUntilIdle()]);
    expect(await app.countRows()).toMatchObject({ events: 1, payments: 1, tasks: 1 });
    expect((await app.paidonce.events.list()).data[0].repeats).toBe(39);
    expect(app.delivered).toHaveLength(1);
  });

  it("second purchase: the same link, buyer and amount with a new id is delivered again", async () => {
    const app = await open({ offers: { pro: { source: "shop", providerKey: "42", ...TERMS } } });
    for (const id of ["1", "2", "1"])
      await app.sendPayment({ id, providerKey: "42", email: "noor@example.org", reference: "Pro" });
    expect(await app.countRows()).toMatchObject({ payments: 2, orders: 2, tasks: 2, reviews: 0 });
    expect(app.delivered.map(({ order }) => [order.reference, order.offer])).toEqual([
      ["~shop:1", "pro"],
      ["~shop:2", "pro"],
    ]);
  });

  it("tampering: a changed body under the old signature is 401 and stores nothing", async () => {
    const app = await open();
    const webhook = app.signWebhook({ reference: "ord-1" });
    expect((await app.postWebhook({ ...webhook, body: String(webhook.body).replace("19.90", "1.99") })).status).toBe(
      401,
    );
    expect(await app.countRows()).toMatchObject({ events: 0, payments: 0 });
    expect((await app.paidonce.status()).sources[0].rejections).toMatchObject([
      { reason: "signature_wrong", count: 1 },
    ]);
  });

  it("unknown reference: kept, in review, not delivered", async () => {
    const app = await open();
    expect((await app.sendPayment({ reference: "nobody" })).status).toBe(200);
    expect(await app.countRows()).toMatchObject({ payments: 1, tasks: 0 });
    expect(await app.getReviewReasons()).toEqual(["unknown_reference"]);
    expect(app.delivered).toEqual([]);
  });

  it("wrong terms: amount, currency or network", async () => {
    const app = await open();
    await app.paidonce.orders.put("a", TERMS);
    await app.paidonce.orders.put("b", TERMS);
    await app.paidonce.orders.put("c", { ...TERMS, network: "TRON" });
    await app.sendPayment({ reference: "a", amount: "19.89" });
    await app.sendPayment({ reference: "b", currency: "USD" });
    await app.sendPayment({ reference: "c" });
    expect(await app.getReviewReasons()).toEqual(["amount_mismatch", "currency_mismatch", "network_mismatch"]);
    expect(await app.countRows()).toMatchObject({ payments: 3, tasks: 0 });
    expect(app.delivered).toEqual([]);
  });

  it("lost response: the provider resends after the commit, and the wallet is credited once", async () => {
    const app = await open();
    await app.paidonce.orders.put("top-up", { ...TERMS, credit: { wallet: "u7" } });
    const webhook = app.signWebhook({ reference: "top-up" });
    await app.postWebhook(webhook);
    const restarted = await app.restart();
    expect((await restarted.postWebhook(webhook)).status).toBe(200);
    expect(await restarted.countRows()).toMatchObject({ payments: 1, entries: 1, tasks: 0 });
    expect((await restarted.paidonce.wallets.get("u7")).balances).toEqual({ EUR: "19.90" });
  });

  it("rotation: either secret is accepted, and each shows when it last matched", async () => {
    const app = await open({ sources: { shop: { ...SHOP, secrets: ["old"] } } });
    const signedWithOld = app.signWebhook({ id: "1" });
    const rotating = await app.restart({ sources: { shop: { ...SHOP, secrets: ["new", "old", "unused"] } } });
    expect((await rotating.postWebhook(signedWithOld)).status).toBe(200);
    await rotating.advanceClock(MINUTE_MS);
    expect((await rotating.sendPayment({ id: "2" })).status).toBe(200);
    expect((await rotating.paidonce.status()).sources[0].secrets.map(({ lastMatchedAt }) => lastMatchedAt)).toEqual([
      "2027-01-02T10:01:00.000Z",
      "2027-01-02T10:00:00.000Z",
      null,
    ]);
  });
});
