import { expect, it } from "vitest";
import { markServed, recordFacts } from "../../../../src/domain/payments/record.js";
import { DAY_MS, HOUR_MS, START_TIME } from "../../../support/clock.js";
import { getWalletBalances } from "../../../support/facts.js";
import { describeEachStore, SHOP, TERMS, type TestApp } from "../../../support/test-app.js";

const SINCE = new Date(START_TIME - HOUR_MS);
const RENAMED = { provider: "payrequest", secrets: ["rotated secret"], since: SINCE };
const PAID = {
  id: "1",
  status: "succeeded",
  amount: "19.9",
  currency: "EUR",
  providerKeys: ["42"],
  paidAt: START_TIME,
};
const REFUND = { kind: "refund", id: "r1", state: "taken" };

const createOffer = (source: string) => ({ ...TERMS, source, providerKey: "42", credit: { wallet: "u7" } });
const renameSource = (app: TestApp) =>
  app.restart({ sources: { store: RENAMED }, offers: { pro: createOffer("store") } });

async function recordFact(app: TestApp, source: string, fact: object, via = "webhook", skipOld = false) {
  await (await app.getContext()).execute(recordFacts(source, [fact as never], via as never, skipOld));
  await app.waitUntilIdle();
}

describeEachStore("a renamed source", (open) => {
  async function deliverThenRename() {
    const before = await open({ offers: { pro: createOffer("shop") } });
    await recordFact(before, "shop", { ...PAID, aliases: ["tr_1"] });
    return renameSource(before);
  }

  it.each([
    ["its id", {}],
    ["no time", { paidAt: undefined }],
    ["a time 2 s off", { paidAt: START_TIME + 2000 }],
    ["its alias as id", { id: "tr_1" }],
    ["its id as alias", { id: "other", aliases: ["1"] }],
  ])("holds a delivered payment that arrives with %s, and refuses to deliver it again", async (_, changes) => {
    const app = await deliverThenRename();
    await recordFact(app, "store", { ...PAID, ...changes });
    const reviews = await app.listOpenReviews();
    expect(reviews).toMatchObject([{ reason: "already_paid", actions: ["dismiss"] }]);
    await app.paidonce.orders.put("o", TERMS);
    for (const resolution of [{ action: "accept" }, { action: "assign", order: "o" }] as const)
      await expect(app.paidonce.reviews.resolve(reviews[0].id, resolution)).rejects.toMatchObject({ code: "conflict" });
    expect(await getWalletBalances(app)).toEqual({ EUR: "19.90" });
  });

  it("delivers another account's payment that has the same id and another time", async () => {
    const app = await deliverThenRename();
    await recordFact(app, "store", { ...PAID, paidAt: START_TIME + HOUR_MS });
    expect([await getWalletBalances(app), await app.getReviewReasons()]).toEqual([{ EUR: "39.80" }, []]);
  });

  it("applies a refund under the new name once, also after the duplicate is dismissed", async () => {
    const app = await deliverThenRename();
    await recordFact(app, "store", PAID);
    await app.paidonce.reviews.resolve((await app.listOpenReviews())[0].id, { action: "dismiss" });
    for (let repeat = 0; repeat < 2; repeat++)
      await recordFact(app, "store", { id: "1", reversals: [{ ...REFUND, amount: "4.9" }] });
    expect([await getWalletBalances(app), await app.getReviewReasons()]).toEqual([{ EUR: "15.00" }, []]);
  });

  it("applies a refund that a sweep lists for a payment from before the new cut-over", async () => {
    const before = await open({ offers: { pro: createOffer("shop") } });
    await recordFact(before, "shop", PAID);
    const app = await before.restart({
      sources: { store: { ...RENAMED, since: new Date(START_TIME + DAY_MS) } },
      offers: {},
    });
    await recordFact(app, "store", { ...PAID, reversals: [REFUND] }, "sweep", true);
    expect([await getWalletBalances(app), await app.getReviewReasons()]).toEqual([{ EUR: "0.00" }, []]);
  });

  it("opens a review for a refund that gives only the id, and applies it once the payment is identified", async () => {
    const app = await deliverThenRename();
    await recordFact(app, "store", { id: "1", reversals: [REFUND] });
    expect([await getWalletBalances(app), await app.getReviewReasons()]).toEqual([
      { EUR: "19.90" },
      ["reversed_after_delivery"],
    ]);
    await recordFact(app, "store", PAID);
    expect([await getWalletBalances(app), await app.getReviewReasons()]).toEqual([{ EUR: "0.00" }, []]);
  });

  it("opens one review for a dispute won under the new name", async () => {
    const app = await deliverThenRename();
    for (const state of ["taken", "undone"])
      await recordFact(app, "store", { ...PAID, reversals: [{ kind: "dispute", id: "d1", state }] });
    const reviews = await app.listOpenReviews();
    expect(reviews).toMatchObject([{ reason: "reversal_undone", payment: { source: "shop" } }]);
    await app.paidonce.reviews.resolve(reviews[0].id, { action: "accept" });
    expect(await getWalletBalances(app)).toEqual({ EUR: "19.90" });
  });

  it("does not deliver a payment that was refunded under the old name", async () => {
    const before = await open();
    await recordFact(before, "shop", { ...PAID, reversals: [REFUND] });
    const app = await renameSource(before);
    await recordFact(app, "store", PAID);
    expect([await getWalletBalances(app), await app.getReviewReasons()]).toEqual([{}, []]);
  });

  it("holds a payment that was imported as served or dismissed under the old name", async () => {
    const before = await open();
    await (await before.getContext()).execute(markServed("shop", "served"));
    await recordFact(before, "shop", PAID);
    await before.paidonce.reviews.resolve((await before.listOpenReviews())[0].id, { action: "dismiss" });
    const app = await renameSource(before);
    for (const id of ["served", "1"]) await recordFact(app, "store", { ...PAID, id });
    const actions = Object.fromEntries(
      (await app.listOpenReviews()).map(({ payment, actions }) => [payment.id, actions]),
    );
    expect(actions).toEqual({ served: ["dismiss"], 1: ["accept", "assign", "reprocess", "dismiss"] });
    expect(await getWalletBalances(app)).toEqual({});
  });

  it("delivers a payment once that is waiting under both names", async () => {
    const before = await open();
    await recordFact(before, "shop", { ...PAID, reference: "o" });
    const app = await before.restart({ sources: { store: RENAMED } });
    await recordFact(app, "store", { ...PAID, reference: "o" });
    await app.paidonce.offers.put("pro", createOffer("store"));
    await app.paidonce.orders.put("spare", TERMS);
    const [stale] = await app.listOpenReviews();
    await expect(app.paidonce.reviews.resolve(stale.id, { action: "assign", order: "spare" })).rejects.toThrow(
      /another source/,
    );
    await app.paidonce.orders.put("o", TERMS);
    await app.waitUntilIdle();
    expect([await getWalletBalances(app), app.delivered, await app.getReviewReasons()]).toEqual([
      { EUR: "19.90" },
      [],
      ["already_paid"],
    ]);
  });

  it("names the old source's offer in the review, and delivers when the offer is moved", async () => {
    const before = await open();
    await before.paidonce.offers.put("pro", createOffer("shop"));
    const app = await before.restart({ sources: { store: RENAMED } });
    await recordFact(app, "store", PAID);
    expect((await app.listOpenReviews())[0].detail).toContain('Offer "pro" has it under the removed source "shop"');
    await app.paidonce.offers.put("pro", createOffer("store"));
    expect([await getWalletBalances(app), await app.getReviewReasons()]).toEqual([{ EUR: "19.90" }, []]);
  });

  it("a replica configured with the old name detects the new source", async () => {
    const old = await open();
    await old.paidonce.offers.put("old", createOffer("shop"));
    const app = await old.openReplica({ sources: { store: RENAMED }, offers: { pro: createOffer("store") } });
    await old.advanceClock(5000);
    await recordFact(app, "store", PAID);
    await recordFact(old, "shop", PAID);
    expect([await getWalletBalances(app), await app.getReviewReasons()]).toEqual([{ EUR: "19.90" }, ["already_paid"]]);
  });

  it("delivers once when two replicas receive a payment through two sources at once", async () => {
    const offers = Object.fromEntries(
      ["shop", "store"].map((source) => [source, { ...TERMS, source, providerKey: "42" }]),
    );
    const app = await open({ sources: { shop: SHOP, store: RENAMED }, offers });
    const replica = await app.openReplica();
    for (let index = 0; index < 15; index++) {
      const fact = { ...PAID, id: `${index}` };
      await Promise.all([recordFact(app, "shop", fact), recordFact(replica, "store", fact)]);
    }
    expect(app.delivered).toHaveLength(15);
    expect(await app.getReviewReasons()).toEqual(Array(15).fill("already_paid"));
  });
});
