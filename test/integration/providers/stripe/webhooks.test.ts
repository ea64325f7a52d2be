import { expect, onTestFinished, test } from "vitest";
import { DAY_MS, START_TIME } from "../../../support/clock.js";
import { getPermutations } from "../../../support/permutations.js";
import { startStripeMock, THROTTLED } from "../../../support/providers/stripe/mock.js";
import {
  BASIL,
  BEFORE_BASIL,
  createBilling,
  createCheckout,
  createDispute,
  createEvent,
  createRefund,
  createThinEvent,
  findEvent,
  omitLineItems,
  SECRET,
  signStripeEvent,
} from "../../../support/providers/stripe/objects.js";
import { describeEachStore, type TestApp } from "../../../support/test-app.js";

const CARDS = { provider: "stripe", secrets: [SECRET] };
const TERMS = { amount: "20.00", currency: "EUR" };
const offers = { pro: { source: "cards", providerKey: "price_pro", ...TERMS } };
const now = { at: START_TIME };
const purchase = createCheckout({ ...now, reference: "ord-1" });
const { session, intent, charge } = purchase;
const paid = findEvent(purchase, "checkout.session.completed");
const getDeliveredReferences = (app: TestApp) => app.delivered.map(({ order }) => order.reference).sort();

/** Posts the events at once, and waits for the work that follows. */
async function postEvents(app: TestApp, events: object[], source = "cards", secret = SECRET) {
  const replies = await Promise.all(
    events.map((each) => app.postWebhook(signStripeEvent(each, app.clock.now(), secret), source)),
  );
  expect(replies.filter(({ ok }) => !ok)).toEqual([]);
  await app.waitUntilIdle();
}

async function startMock() {
  const mock = await startStripeMock();
  onTestFinished(mock.close);
  return mock;
}

describeEachStore("Stripe's webhooks", (open) => {
  async function openShop(source = {}, terms = {}) {
    const app = await open({ sources: { cards: { ...CARDS, ...source } }, offers });
    await app.paidonce.orders.put("ord-1", { ...TERMS, ...terms });
    return app;
  }

  test.each([BASIL, BEFORE_BASIL].flatMap((version) => [false, true].map((key) => ({ version, key }))))(
    "a subscription's events in every order, then renewals and a proration: $version, API key $key",
    async ({ version, key }) => {
      const mock = await startMock();
      const app = await open({ sources: { cards: { ...CARDS, api: key ? mock.api : undefined } }, offers });
      const count = createBilling({ ...now, version }).events.length;
      // With a key, the charge's event is left out to keep the number of requests down.
      const orders = getPermutations([...Array(count).keys()].slice(key ? 1 : 0));
      const names = orders.map((_, n) => `ord-${n}`);
      const purchases = names.map((reference, n) =>
        createBilling({ ...now, version, reference, n: `${n}`, subscription: `sub_${n}` }),
      );
      for (const each of purchases) mock.add(each);
      await Promise.all(names.map((name) => app.paidonce.orders.put(name, TERMS)));
      for (const step of orders[0].keys())
        await postEvents(
          app,
          orders.map((order, n) => purchases[n].events[order[step]]),
        );
      expect(getDeliveredReferences(app)).toEqual(names.toSorted());
      expect(await app.countRows()).toMatchObject({ payments: names.length, tasks: names.length });
      expect(await app.getReviewReasons()).toEqual([]);

      const later = [
        createBilling({ ...now, version, n: "a", reason: "subscription_cycle" }),
        createBilling({ ...now, version, n: "b", reason: "subscription_cycle" }),
        createBilling({
          ...now,
          version,
          n: "c",
          reason: "subscription_update",
          amount: 700,
          lines: [{ price: "price_pro", amount: 700, proration: true }],
        }),
      ];
      for (const each of later) mock.add(each);
      await postEvents(
        app,
        later.flatMap(({ events }) => [...events, ...events]),
      );
      expect(getDeliveredReferences(app).slice(names.length)).toEqual(["~cards:pi_a", "~cards:pi_b"]);
      expect(await app.getReviewReasons()).toEqual(["amount_mismatch"]);
    },
  );

  test("a purchase's events at once are one payment, found by any of its ids", async () => {
    const app = await openShop();
    await postEvents(app, [...purchase.events, ...purchase.events]);
    expect(getDeliveredReferences(app)).toEqual(["ord-1"]);
    expect(await app.getReviewReasons()).toEqual([]);
    for (const id of ["pi_1", "cs_1", "ch_1"])
      expect(await app.paidonce.payments.get("cards", id)).toMatchObject({ id: "pi_1", amount: "20.00" });
  });

  test("a debit is delivered on the day that it succeeds", async () => {
    const app = await openShop();
    await postEvents(app, [
      createEvent("checkout.session.completed", { ...omitLineItems(session), payment_status: "unpaid" }, now),
    ]);
    await app.advanceClock(4 * DAY_MS);
    expect(getDeliveredReferences(app)).toEqual([]);
    await postEvents(app, [
      createEvent("checkout.session.async_payment_succeeded", omitLineItems(session), { at: app.clock.now() }),
    ]);
    expect(getDeliveredReferences(app)).toEqual(["ord-1"]);
  });

  test("a refund that comes first leaves nothing to deliver", async () => {
    const app = await openShop();
    await postEvents(app, [createEvent("refund.created", createRefund(charge, "re_1", 2000), now)]);
    await postEvents(app, purchase.events);
    expect([getDeliveredReferences(app), await app.getReviewReasons()]).toEqual([[], []]);
  });

  test("a chargeback that names only the charge takes spent credit back once", async () => {
    const app = await openShop({}, { credit: { wallet: "ada", amount: "100", unit: "credits" } });
    await postEvents(app, [paid]);
    await app.paidonce.wallets.debit("ada", "use-1", { amount: "80", unit: "credits" });
    const disputed = createDispute(charge, "needs_response", { payment_intent: null });
    await postEvents(app, [
      createEvent("charge.dispute.created", disputed, now),
      createEvent("charge.dispute.funds_withdrawn", disputed, now),
    ]);
    await postEvents(app, purchase.events);
    expect(await app.paidonce.wallets.get("ada")).toMatchObject({ balances: { credits: "-80" } });
  });

  test("a dispute won a month later is delivered once its review is accepted", async () => {
    const app = await openShop();
    await postEvents(app, [createEvent("charge.dispute.created", createDispute(charge, "needs_response"), now)]);
    await postEvents(app, purchase.events);
    await app.advanceClock(30 * DAY_MS);
    await postEvents(app, [
      createEvent("charge.dispute.closed", createDispute(charge, "won"), { at: app.clock.now() }),
    ]);
    expect([getDeliveredReferences(app), await app.getReviewReasons()]).toEqual([[], ["reversal_undone"]]);
    await app.paidonce.reviews.resolve((await app.listOpenReviews())[0].id, { action: "accept", note: "Won." });
    await app.waitUntilIdle();
    expect(getDeliveredReferences(app)).toEqual(["ord-1"]);
  });

  test("a thin event is fetched through throttling", async () => {
    const mock = await startMock();
    const app = await openShop({ api: mock.api });
    mock.add(purchase);
    mock.queuedResponses.push(THROTTLED, THROTTLED);
    await postEvents(app, [createThinEvent("payment_intent.succeeded", intent)]);
    expect([getDeliveredReferences(app), await app.getReviewReasons()]).toEqual([["ord-1"], []]);
  });

  test("a thin event with no API key opens a review that says so", async () => {
    const app = await openShop();
    await postEvents(app, [createThinEvent("payment_intent.succeeded", intent)]);
    expect(await app.listOpenReviews()).toMatchObject([{ detail: expect.stringMatching(/api/i) }]);
  });

  test("test events, other accounts' and other shops' change nothing", async () => {
    const app = await openShop({ referencePrefix: "ord-" });
    const others = [{ livemode: false }, { account: "acct_1" }, { reference: "south-1" }];
    await postEvents(
      app,
      others.flatMap((other, n) => createCheckout({ ...now, n: `${n}`, reference: "ord-1", ...other }).events),
    );
    expect([getDeliveredReferences(app), await app.getReviewReasons()]).toEqual([[], []]);
  });

  test("one intent, sent to two sources at once, pays once", async () => {
    const link = { providerKey: "plink_1", ...TERMS };
    const app = await open({
      sources: { cards: CARDS, sibling: { ...CARDS, secrets: ["whsec_sibling"] } },
      offers: { one: { source: "cards", ...link }, two: { source: "sibling", ...link } },
    });
    const { events } = createCheckout({ ...now, link: "plink_1" });
    await Promise.all([postEvents(app, events), postEvents(app, events, "sibling", "whsec_sibling")]);
    expect(app.delivered).toHaveLength(1);
  });

  test("either secret is accepted while one is rolled, and a signature eight minutes off is not", async () => {
    const app = await openShop({ secrets: ["whsec_old", SECRET] });
    expect((await app.postWebhook(signStripeEvent(paid, START_TIME - 480_000))).status).toBe(401);
    expect(await app.countRows()).toMatchObject({ events: 0 });
    await postEvents(app, [paid], "cards", "whsec_old");
    await postEvents(app, [paid]);
    expect(getDeliveredReferences(app)).toEqual(["ord-1"]);
  });
});
