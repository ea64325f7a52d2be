import { sql } from "kysely";
import { expect, it } from "vitest";
import { markServed, recordFacts } from "../../../../src/domain/payments/record.js";
import { getUpgradeBacklogSql } from "../../../../src/store/migrations/002-format-2.js";
import { createPostgresDialect } from "../../../../src/store/postgres/dialect.js";
import { sqliteDialect } from "../../../../src/store/sqlite/dialect.js";
import { START_TIME } from "../../../support/clock.js";
import { recordPaymentFact } from "../../../support/facts.js";
import { describeEachStore, SHOP, TERMS, type TestApp } from "../../../support/test-app.js";

const PAID = { status: "succeeded", amount: "19.9", currency: "EUR", paidAt: START_TIME };
const OFFER = { ...TERMS, source: "shop", providerKey: "42" };

async function resolveReview(app: TestApp, action: "dismiss" | "reprocess") {
  await app.paidonce.reviews.resolve((await app.listOpenReviews())[0].id, { action });
  await app.waitUntilIdle();
}

describeEachStore("a payment dismissed before it succeeds", (open) => {
  async function dismissUnverified() {
    const app = await open({ offers: { pro: OFFER } });
    await recordPaymentFact(app, { ...PAID, status: "unclear", providerKeys: ["42"] });
    await resolveReview(app, "dismiss");
    return app;
  }

  it.each([
    ["its id", {}],
    ["another id", { id: "p2", aliases: ["p1"] }],
  ])("is delivered when it succeeds under %s, and stays dismissed until then", async (_, ids) => {
    const app = await dismissUnverified();
    await recordPaymentFact(app, { status: "unclear", txHash: "0x1" });
    expect([app.delivered.length, await app.getReviewReasons()]).toEqual([0, []]);
    await recordPaymentFact(app, { ...PAID, ...ids });
    expect([app.delivered.length, await app.getReviewReasons()]).toEqual([1, []]);
  });

  it("does not dismiss the held payment that it is merged into", async () => {
    const app = await dismissUnverified();
    await recordPaymentFact(app, { ...PAID, id: "p2" });
    await recordPaymentFact(app, { id: "p2", aliases: ["p1"] });
    expect([app.delivered.length, await app.getReviewReasons()]).toEqual([1, []]);
  });

  it.each(["p1", "alias"])("is not delivered if it was imported as served under the id %s", async (id) => {
    const app = await dismissUnverified();
    await (await app.getContext()).execute(markServed("shop", id));
    await recordPaymentFact(app, { ...PAID, aliases: ["alias"] });
    expect([app.delivered, (await app.paidonce.payments.get("shop", "p1")).setAside]).toEqual([[], "served"]);
  });
});

describeEachStore("referencePrefix and offers", (open) => {
  const sources = { shop: { ...SHOP, referencePrefix: "north-" } };
  const payment = { reference: "thank you", providerKey: "42", email: "buyer@example.org" };

  it("delivers a payment on the source's own offer, and sets aside one on another key", async () => {
    const app = await open({ sources, offers: { pro: OFFER } });
    await app.sendPayment(payment);
    await app.sendPayment({ ...payment, providerKey: "43" });
    expect(app.delivered).toMatchObject([{ payment: { customer: { email: "buyer@example.org" } } }]);
    expect([(await app.paidonce.payments.list()).data.length, await app.getReviewReasons()]).toEqual([1, []]);
  });

  it("delivers when the key arrives in a later fact than the reference", async () => {
    const app = await open({ sources, offers: { pro: OFFER } });
    await recordPaymentFact(app, { ...PAID, reference: "thank you" });
    await recordPaymentFact(app, { providerKeys: ["42"] });
    expect(app.delivered).toHaveLength(1);
  });

  it("sets aside a payment that has the prefix of another source on the account", async () => {
    const south = { provider: "payrequest", secrets: ["south secret"], referencePrefix: "south-" };
    const app = await open({ sources: { ...sources, south }, offers: { pro: OFFER } });
    await app.sendPayment({ ...payment, reference: "south-1" });
    expect([app.delivered, await app.getReviewReasons()]).toEqual([[], []]);
  });

  it("opens a review when the offer comes later, and reprocess delivers with the buyer's data", async () => {
    const app = await open({ sources });
    await app.sendPayment(payment);
    await app.paidonce.offers.put("pro", OFFER);
    expect([app.delivered, await app.getReviewReasons()]).toEqual([[], ["conflicting_facts"]]);
    await resolveReview(app, "reprocess");
    expect(app.delivered).toMatchObject([{ payment: { customer: { email: "buyer@example.org" } } }]);
  });
});

describeEachStore("payments that format 1 set aside without a review", (open, store) => {
  it("the upgrade opens a review for those that were lost, and for no others", async () => {
    const app = await open({ sources: { shop: { ...SHOP, referencePrefix: "north-" } }, offers: { pro: OFFER } });
    await recordPaymentFact(app, { ...PAID, id: "early", status: "unclear", providerKeys: ["42"] });
    await resolveReview(app, "dismiss");
    await recordPaymentFact(app, { ...PAID, id: "deliberate" });
    await resolveReview(app, "dismiss");
    for (const id of ["own", "foreign"]) await recordPaymentFact(app, { ...PAID, id, reference: "thank you" });
    const { db } = (await app.getContext()).store;
    for (const [id, changes] of [
      ["early", { status: "succeeded", dated: "provider" }],
      ["own", { providerKeys: '["42"]' }],
      ["foreign", { providerKeys: '["43"]' }],
    ] as const)
      await db.updateTable("payments").set(changes).where("id", "=", id).execute();
    const dialect = store === "sqlite" ? sqliteDialect : createPostgresDialect(app.options.schema);
    for (const statement of getUpgradeBacklogSql(dialect).split(";\n")) await sql.raw(statement).execute(db);
    await app.advanceClock(1000);
    const reviews = await app.listOpenReviews();
    expect([reviews.map(({ payment }) => payment.id).sort(), app.delivered]).toEqual([["early", "own"], []]);
    await app.paidonce.reviews.resolveMany(
      reviews.map(({ id }) => id),
      { action: "accept" },
    );
    await app.waitUntilIdle();
    expect(app.delivered).toHaveLength(2);
  });
});

describeEachStore("wrong mode", (open) => {
  const stripe = { provider: "stripe", secrets: ["whsec_fixture"], since: new Date(START_TIME) };

  it("a live event on a test source opens one review, which reprocess settles once the source is live", async () => {
    const live = await open({ sources: { shop: { ...stripe, mode: "live" } } });
    const request = live.signWebhook({ reference: "o" });
    const before = await live.restart({ sources: { shop: { ...stripe, mode: "test" } } });
    await before.paidonce.orders.put("o", TERMS);
    for (let repeat = 0; repeat < 2; repeat++) expect((await before.postWebhook(request)).status).toBe(200);
    expect((await before.paidonce.reviews.list()).data).toMatchObject([
      { status: "open", detail: expect.stringContaining("sources.shop.mode") },
    ]);
    await expect(resolveReview(before, "reprocess")).rejects.toThrow(/live event/);
    const app = await before.restart({ sources: { shop: { ...stripe, mode: "live" } } });
    await resolveReview(app, "reprocess");
    expect([app.delivered.length, await app.getReviewReasons()]).toEqual([1, []]);
  });

  it("a live fact from a sweep on a test source opens one review, which reprocess settles", async () => {
    const before = await open({ sources: { shop: { ...stripe, mode: "test" } } });
    await before.paidonce.orders.put("o", TERMS);
    const fact = { ...PAID, id: "pi_1", reference: "o", mode: "live" } as never;
    for (let repeat = 0; repeat < 2; repeat++)
      await (await before.getContext()).execute(recordFacts("shop", [fact], "sweep", true));
    expect(await before.countRows()).toMatchObject({ reviews: 1, payments: 0 });
    const app = await before.restart({ sources: { shop: { ...stripe, mode: "live" } } });
    await resolveReview(app, "reprocess");
    expect([app.delivered.length, await app.getReviewReasons()]).toEqual([1, []]);
  });

  it("a test event on a live source logs a warning and opens no review", async () => {
    const test = await open({ sources: { shop: { ...stripe, mode: "test" } } });
    const request = test.signWebhook({ reference: "o" });
    const app = await test.restart({ sources: { shop: { ...stripe, mode: "live" } } });
    expect((await app.postWebhook(request)).status).toBe(200);
    expect(test.logEntries).toContainEqual(expect.objectContaining({ level: "warn", source: "shop" }));
    expect(await app.countRows()).toMatchObject({ reviews: 0, payments: 0 });
  });
});
