import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { getPermutations } from "../../../support/permutations.js";
import { DAY, NOW } from "../../../support/providers/stripe/adapter.js";
import { createInMemoryApp, http, type InMemoryApp } from "../../../support/providers/stripe/in-memory-app.js";
import { type StripeMock, startStripeMock } from "../../../support/providers/stripe/mock.js";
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
  type Purchase,
} from "../../../support/providers/stripe/objects.js";

const at = NOW - 60_000;
const now = { at };
const named = { at, reference: "ord-1", metadata: { order: "ord-1" } };
const PAID = { payments: ["pi_1"], delivers: ["ord-1"], reviews: [] };
const ON_OFFER = { ...PAID, delivers: ["~cards:pi_1"] };
let mock: StripeMock;

beforeEach(async () => {
  mock = await startStripeMock(() => NOW);
});
afterEach(async () => {
  await http.close();
  await mock.close();
});

/** Sends the events in every order, each time to a new application. */
async function checkEveryOrder(
  events: object[],
  source: Record<string, unknown>,
  prepare: (app: InMemoryApp) => unknown,
  check: (app: InMemoryApp) => void,
) {
  for (const order of getPermutations(events)) {
    const app = createInMemoryApp(source);
    prepare(app);
    await app.receive(order);
    check(app);
  }
}

const withOrder = (app: InMemoryApp) => app.order("ord-1");
const withOffer = (app: InMemoryApp) => app.offer("price_pro");
const withBoth = (app: InMemoryApp) => [withOrder(app), withOffer(app)];
const expectOutcome = (outcome: object) => (app: InMemoryApp) => expect(app.outcome()).toEqual(outcome);

const CONFIGURATIONS = [BASIL, BEFORE_BASIL].flatMap((version) =>
  ["client_reference_id", "metadata.order"].flatMap((reference) =>
    [false, true].map((key) => ({ version, reference, key })),
  ),
);

describe.each(CONFIGURATIONS)(
  "in every order: $version, $reference, API key $key",
  { timeout: 30_000 },
  ({ version, reference, key }) => {
    const source = () => ({ reference, api: key ? mock.api : undefined });
    function selectEvents(purchase: Purchase): object[] {
      mock.add(purchase);
      // With a key each order costs several requests, and the charge's event says what the intent's does.
      return purchase.events.filter(({ type }) => !key || type !== "charge.succeeded");
    }

    test("a one-off purchase pays its order, not the offer for its price", () =>
      checkEveryOrder(selectEvents(createCheckout({ ...named, version })), source(), withBoth, expectOutcome(PAID)));

    test("a Payment Link pays its offer", () =>
      checkEveryOrder(
        selectEvents(createCheckout({ at, version, link: "plink_1" })),
        source(),
        (app) => app.offer("plink_1"),
        expectOutcome(ON_OFFER),
      ));

    test("a first invoice pays its order, not the offer that is there for renewals", () =>
      checkEveryOrder(selectEvents(createBilling({ ...named, version })), source(), withBoth, (app) => {
        expect(app.outcome()).toEqual(PAID);
        expect(["cs_1", "in_1", "ch_1"].map((id) => app.payment(id)?.id)).toEqual(["pi_1", "pi_1", "pi_1"]);
      }));

    test("a first invoice with no order pays the offer for its price", () =>
      checkEveryOrder(selectEvents(createBilling({ at, version })), source(), withOffer, expectOutcome(ON_OFFER)));

    test("a trial pays its order once, under the invoice's id", () =>
      checkEveryOrder(
        selectEvents(createBilling({ ...named, version, amount: 0 })),
        source(),
        (app) => app.order("ord-1", { amount: "0", allowFree: true }),
        expectOutcome({ ...PAID, payments: ["in_1"] }),
      ));

    test("a renewal pays the offer, even while the first order is open", () => {
      mock.add({ objects: createBilling({ ...named, n: "0" }).objects });
      return checkEveryOrder(
        selectEvents(createBilling({ ...named, version, reason: "subscription_cycle" })),
        source(),
        withBoth,
        expectOutcome(ON_OFFER),
      );
    });

    test("a proration is held", () => {
      const lines = [
        { price: "price_basic", amount: -500, proration: true },
        { price: "price_pro", amount: 1000, proration: true },
      ];
      const purchase = createBilling({ ...named, version, reason: "subscription_update", amount: 500, lines });
      return checkEveryOrder(
        selectEvents(purchase),
        source(),
        withBoth,
        expectOutcome({ ...PAID, delivers: [], reviews: ["amount_mismatch"] }),
      );
    });
  },
);

describe("with a key", () => {
  test("a price's offer credits the session's reference, for a one-off and for each renewal", async () => {
    const app = createInMemoryApp({ api: mock.api });
    app.offer("price_pro", { destinations: [], credit: { amount: "100", unit: "credits" } });
    const purchases = [
      createCheckout({ at, n: "1", reference: "ada" }),
      createBilling({ at, n: "2", reference: "bob" }),
      createBilling({ at, n: "3", reason: "subscription_cycle", version: BEFORE_BASIL }),
    ];
    for (const purchase of purchases) mock.add(purchase);
    await app.receive(purchases.flatMap(({ events }) => events));
    expect(app.balances()).toEqual({ ada: "100", bob: "200" });
    expect(app.outcome().reviews).toEqual([]);
  });

  test("thin events alone deliver, and reverse", async () => {
    const purchase = createBilling(named);
    const { session, intent, charge, invoice, invoicePayment } = purchase;
    const refunded = createRefund(charge, "re_1", 2000);
    mock.add({ objects: [...purchase.objects, refunded] });
    const thin = {
      "checkout.session.completed": session,
      "payment_intent.succeeded": intent,
      "charge.succeeded": charge,
      "invoice.paid": invoice,
      "invoice_payment.paid": invoicePayment,
    };
    for (const [type, object] of Object.entries(thin)) {
      const app = createInMemoryApp({ api: mock.api });
      withBoth(app);
      await app.receive([createThinEvent(type, object)]);
      expect(app.outcome()).toEqual(PAID);
      await app.receive([createThinEvent("refund.succeeded", refunded)]);
      expect(app.status("ord-1")).toBe("refunded");
    }
  });

  test.each([1, 40])("sync, a sweep and the webhooks agree on purchases made %i days ago", async (days) => {
    const purchaseTime = NOW - days * DAY;
    const purchases = [
      createCheckout({ at: purchaseTime, n: "1", reference: "ord-1" }),
      createBilling({ at: purchaseTime, n: "2", reference: "ord-2" }),
      createBilling({ at: purchaseTime, n: "3", reason: "subscription_cycle" }),
    ];
    for (const purchase of purchases) mock.add(purchase);
    mock.pageSize = 2;
    const steps = [
      (app: InMemoryApp) => Promise.all(["cs_1", "cs_2", "in_3"].map(app.sync)),
      (app: InMemoryApp) => app.recover(purchaseTime),
      (app: InMemoryApp) => app.receive(purchases.flatMap(({ events }) => events)),
    ];
    for (const order of getPermutations(steps)) {
      const app = createInMemoryApp({ api: mock.api });
      withBoth(app);
      app.order("ord-2");
      for (const step of order) {
        await step(app);
        expect(app.outcome()).toEqual({
          payments: ["pi_1", "pi_2", "pi_3"],
          delivers: ["ord-1", "ord-2", "~cards:pi_3"],
          reviews: [],
        });
      }
    }
  });
});

describe("with no key", () => {
  const purchase = createCheckout(named);
  const { session, charge } = purchase;
  const paid = findEvent(purchase, "checkout.session.completed");
  const withCredits = (amount: string) => (app: InMemoryApp) =>
    app.order("ord-1", { destinations: [], credit: { wallet: "ada", amount, unit: "credits" } });
  const after = async (events: object[], prepare: (app: InMemoryApp) => unknown = withOrder, source = {}) => {
    const app = createInMemoryApp(source);
    prepare(app);
    await app.receive(events);
    return app;
  };

  test("a new-shape invoice that no event ties to its intent is in review", async () => {
    const app = await after(
      [findEvent(createBilling({ at, reason: "subscription_cycle" }), "invoice.paid")],
      withOffer,
    );
    expect(app.outcome()).toEqual({ payments: ["in_1"], delivers: [], reviews: ["unverified_payment"] });
  });

  test("completed but unpaid delivers only when the debit succeeds", async () => {
    const unpaid = (n: string) => ({
      ...omitLineItems(createCheckout({ at, n, reference: `ord-${n}` }).session),
      payment_status: "unpaid",
    });
    const app = await after(
      ["1", "2"].map((n) => createEvent("checkout.session.completed", unpaid(n), now)),
      (app) => [app.order("ord-1"), app.order("ord-2")],
    );
    expect(app.outcome().delivers).toEqual([]);
    const later = { at: at + 4 * DAY };
    await app.receive([
      createEvent("checkout.session.async_payment_succeeded", omitLineItems(session), later),
      createEvent("checkout.session.async_payment_failed", unpaid("2"), later),
    ]);
    expect(app.outcome()).toEqual({ ...PAID, payments: ["pi_1", "pi_2"] });
  });

  test("an abandoned attempt that expires late leaves the order paid", async () => {
    const abandoned = {
      ...omitLineItems(session),
      id: "cs_0",
      status: "expired",
      payment_status: "unpaid",
      payment_intent: null,
    };
    const app = await after([paid, createEvent("checkout.session.expired", abandoned, now)]);
    expect(app.outcome()).toEqual({ ...PAID, payments: ["cs_0", "pi_1"] });
  });

  test("a full refund leaves nothing to deliver, in every order", () =>
    checkEveryOrder(
      [...purchase.events, createEvent("charge.refunded", { ...charge, amount_refunded: 2000, refunded: true }, now)],
      {},
      withOrder,
      expectOutcome({ ...PAID, delivers: [] }),
    ));

  test("partial refunds by id and as totals count once, in every order", () => {
    const refunds = [
      createEvent("refund.created", createRefund(charge, "re_1", 400), now),
      createEvent("refund.created", createRefund(charge, "re_2", 600), now),
      createEvent("charge.refunded", { ...charge, amount_refunded: 400 }, now),
      createEvent("charge.refunded", { ...charge, amount_refunded: 1000 }, now),
    ];
    return checkEveryOrder([paid, ...refunds], {}, withCredits("500"), (app) =>
      expect(app.balances()).toEqual({ ada: "250" }),
    );
  });

  test("a dispute that names only the charge reverses once, in every order", () => {
    const disputed = createEvent(
      "charge.dispute.created",
      createDispute(charge, "needs_response", { payment_intent: null, amount: 1000 }),
      now,
    );
    return checkEveryOrder([...purchase.events, disputed], {}, withCredits("100"), (app) => {
      expect(app.balances()).toEqual({ ada: "50" });
      expect(app.outcome()).toMatchObject({ payments: ["pi_1"], reviews: [] });
    });
  });

  test("a dispute won opens a review, in every order", () => {
    const opened = createEvent("charge.dispute.created", createDispute(charge, "needs_response"), now);
    const won = createEvent("charge.dispute.closed", createDispute(charge, "won"), { at: at + 30 * DAY });
    return checkEveryOrder([paid, opened, won], {}, withOrder, (app) => {
      expect(app.outcome()).toEqual({ ...PAID, delivers: [], reviews: ["reversal_undone"] });
    });
  });

  test.each([
    ["jpy", "5000"],
    ["usd", "50"],
    ["kwd", "5"],
  ])("5000 in %s fits only an order of %s", async (currency, fitting) => {
    for (const amount of ["5000", "50", "5"]) {
      const app = await after(createCheckout({ ...named, amount: 5000, currency }).events, (app) =>
        app.order("ord-1", { amount, currency: currency.toUpperCase() }),
      );
      expect(app.outcome().reviews).toEqual(amount === fitting ? [] : ["amount_mismatch"]);
    }
  });

  test.each([3200, 4840, 0])("40.00 paid as %i is held unless the terms allow it", async (amount) => {
    const { events } = createCheckout({ ...named, amount, subtotal: 4000 });
    const source = { reference: "metadata.order" };
    const outcome = (terms: object, expected: object) =>
      checkEveryOrder(
        events,
        source,
        (app) => app.order("ord-1", { amount: "40", ...terms }),
        (app) => expect(app.outcome()).toMatchObject(expected),
      );
    await outcome({}, { delivers: [], reviews: ["amount_mismatch"] });
    await outcome({ compare: "subtotal", allowFree: true }, { delivers: ["ord-1"], reviews: [] });
  });

  test("a test event changes nothing on a live source", async () => {
    expect((await after(createCheckout({ ...named, livemode: false }).events)).outcome()).toEqual({
      payments: [],
      delivers: [],
      reviews: [],
    });
  });

  test.each([
    [undefined, "acct_1", []],
    ["acct_1", undefined, []],
    ["acct_1", "acct_2", []],
    ["acct_1", "acct_1", ["ord-1"]],
  ])("a source for %s, given an event of %s, delivers %j", async (own, account, delivers) => {
    expect(
      (await after(createCheckout({ ...named, account }).events, withOrder, { account: own })).outcome(),
    ).toMatchObject({
      delivers,
      reviews: [],
    });
  });

  test.each([createCheckout, createBilling])(
    "another shop's purchase delivers nothing and leaves no review, in every order",
    (buy) =>
      checkEveryOrder(
        buy({ at, reference: "south-88" }).events,
        { referencePrefix: "north-" },
        (app) => [app.order("north-88"), app.offer("price_north")],
        (app) => expect(app.outcome()).toMatchObject({ delivers: [], reviews: [] }),
      ),
  );

  test("one intent pays one order across two sources", async () => {
    const app = await after([paid], (app) => [app.order("ord-1"), app.order("ord-2")]);
    await app.receive(createCheckout({ at, reference: "ord-2" }).events, "sibling");
    expect(app.outcome()).toMatchObject({ delivers: ["ord-1"], reviews: ["already_paid"] });
  });
});

describe("recovery from the object lists", () => {
  const since = NOW - 90 * DAY;

  test.each([
    ["sepa_debit", "automatic", ["unverified_payment"]],
    ["card", "manual", ["unverified_payment"]],
    ["card", "automatic", []],
  ])("%s with %s capture, begun before `since`, opens %j", async (type, capture_method, reviews) => {
    const { objects, intent, charge } = createCheckout({ at: since - 2 * DAY, reference: "ord-1" });
    mock.add({ objects: [...objects, { ...intent, capture_method }, { ...charge, payment_method_details: { type } }] });
    const app = createInMemoryApp({ api: mock.api });
    app.order("ord-1");
    await app.recover(since);
    expect(app.outcome()).toMatchObject({ delivers: [], reviews });
  });

  test.each([
    ["may be the release opens a review", 1200, false, "open", ["conflicting_facts"]],
    ["completes the charge's refund is counted", 1000, true, "open", []],
  ])("a refund that equals the uncaptured amount and %s", async (_, captured, refunded, status, reviews) => {
    const { objects, intent, charge } = createCheckout({ at: NOW - 40 * DAY, reference: "ord-1" });
    const released = 2000 - captured;
    const held = { ...charge, amount_captured: captured, amount_refunded: released, refunded };
    mock.add({
      objects: [...objects, { ...intent, amount_received: captured }, held, createRefund(charge, "re_1", released)],
    });
    const app = createInMemoryApp({ api: mock.api });
    app.order("ord-1", { amount: String(captured / 100) });
    await app.recover(NOW - 50 * DAY);
    expect(app.status("ord-1")).toBe(status);
    expect(app.outcome()).toMatchObject({ delivers: [], reviews });
  });
});
