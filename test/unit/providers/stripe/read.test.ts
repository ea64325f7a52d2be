import { describe, expect, test } from "vitest";
import { PayloadParseError } from "../../../../src/providers/provider.js";
import { createStripeAdapter, DAY, NOW, readEvent } from "../../../support/providers/stripe/adapter.js";
import {
  BEFORE_BASIL,
  createBilling,
  createCheckout,
  createDispute,
  createEvent,
  createRefund,
  createThinEvent,
  findEvent,
  omitLineItems,
  type Session,
} from "../../../support/providers/stripe/objects.js";

const now = { at: NOW };
const KEY = { api: { key: "rk_live_unused", url: "http://127.0.0.1:1" } };
const METADATA = { reference: "metadata.order" };
const { session, intent, charge } = createCheckout({ ...now, reference: "ord-1" });
const readCompleted = (changes: Partial<Session>) =>
  readEvent(createEvent("checkout.session.completed", { ...omitLineItems(session), ...changes }, now));

describe("a one-off purchase", () => {
  test("every event names the intent and the same money", () => {
    const purchase = createCheckout({ ...now, amount: 2420, subtotal: 2000, reference: "ord-1", link: "plink_1" });
    const facts = purchase.events.flatMap((each) => readEvent(each).facts);
    const money = {
      id: "pi_1",
      status: "succeeded",
      amount: "24.2",
      currency: "EUR",
      paidAt: NOW,
      mode: "live",
      account: null,
    };
    expect(facts).toMatchObject([
      { ...money, aliases: ["ch_1"], reference: undefined },
      { ...money, aliases: ["ch_1"], reference: undefined },
      { ...money, aliases: ["cs_1"], reference: "ord-1", subtotal: "20", providerKeys: ["plink_1"] },
    ]);
  });

  test("the reference is read from one place only", () => {
    const { events } = createCheckout({ ...now, reference: "from-url", metadata: { order: "ord-2" } });
    expect(events.map((each) => readEvent(each, METADATA).facts[0]?.reference)).toEqual(["ord-2", "ord-2", "ord-2"]);
    expect(events.map((each) => readEvent(each).facts[0]?.reference)).toEqual([undefined, undefined, "from-url"]);
    expect(readEvent(events[2] as object, { reference: "metadata.constructor" }).facts[0]?.reference).toBeUndefined();
  });

  test("completed but unpaid is pending, with no subtotal and no time of payment", () => {
    const [fact] = readCompleted({ payment_status: "unpaid" }).facts;
    expect(fact).toMatchObject({ id: "pi_1", status: "pending", reference: "ord-1" });
    expect([fact?.subtotal, fact?.paidAt]).toEqual([undefined, undefined]);
  });

  test("a delayed method is paid when it succeeds", () => {
    const later = { at: NOW + 4 * DAY };
    expect(readEvent(createEvent("checkout.session.async_payment_succeeded", session, later)).facts).toMatchObject([
      { status: "succeeded", paidAt: later.at },
    ]);
    expect(
      readEvent(createEvent("checkout.session.async_payment_failed", { ...session, payment_status: "unpaid" }, later))
        .facts,
    ).toMatchObject([{ status: "failed" }]);
  });

  test("a free session is a payment of zero under its own id; a setup session is none", () => {
    const free = { payment_intent: null, payment_status: "no_payment_required", amount_total: 0 } as const;
    expect(readCompleted(free).facts).toMatchObject([{ id: "cs_1", status: "succeeded", amount: "0", subtotal: "20" }]);
    expect(readCompleted({ ...free, mode: "setup", amount_total: null, currency: null }).facts).toEqual([]);
  });

  test.each<Partial<Session>>([
    { payment_status: "no_payment_required" },
    { payment_status: "escrowed" as "paid" },
    { payment_intent: null },
  ])("%o is unclear", (changes) => {
    expect(readCompleted(changes).facts).toMatchObject([{ status: "unclear", note: expect.any(String) }]);
  });

  test("a hold is pending, and a partial capture counts what was captured", () => {
    const readStatus = (...args: Parameters<typeof createEvent>) =>
      readEvent(createEvent(...args)).facts.map(({ status, amount }) => [status, amount]);
    expect(readStatus("charge.succeeded", { ...charge, captured: false, amount_captured: 0 }, now)).toEqual([
      ["pending", undefined],
    ]);
    expect(
      readStatus(
        "payment_intent.amount_capturable_updated",
        { ...intent, status: "requires_capture", amount_received: 0 },
        now,
      ),
    ).toEqual([["pending", "20"]]);
    expect(readStatus("charge.captured", { ...charge, amount_captured: 1200 }, now)).toEqual([["succeeded", "12"]]);
    expect(readStatus("payment_intent.succeeded", { ...intent, amount_received: 1200 }, now)).toEqual([
      ["succeeded", "12"],
    ]);
  });

  test("a charge with no intent is its own payment", () => {
    expect(readEvent(createEvent("charge.succeeded", { ...charge, payment_intent: null }, now)).facts).toMatchObject([
      { id: "ch_1", aliases: undefined },
    ]);
  });

  test.each([
    ["jpy", "5000"],
    ["mga", "5000"],
    ["usd", "50"],
    ["isk", "50"],
    ["ugx", "50"],
    ["huf", "50"],
    ["kwd", "5"],
  ])("5000 in %s is %s", (currency, amount) => {
    expect(readCompleted({ currency, amount_total: 5000 }).facts).toMatchObject([
      { amount, currency: currency.toUpperCase() },
    ]);
  });

  test("Adaptive Pricing never makes a session disagree with its intent", () => {
    const presentment_details = { presentment_amount: 3300, presentment_currency: "jpy" };
    expect(readCompleted({ presentment_details }).facts).toMatchObject([{ amount: "20", currency: "EUR" }]);
    const currency_conversion = { source_currency: "usd", amount_total: 2200, amount_subtotal: 2200 };
    expect(readCompleted({ currency_conversion }).facts).toMatchObject([{ amount: "20", currency: "EUR" }]);
  });
});

describe("invoices", () => {
  const paid = (terms: Partial<Parameters<typeof createBilling>[0]>, source = {}) =>
    readEvent(findEvent(createBilling({ ...now, ...terms }), "invoice.paid"), source);

  test("the old shape names its intent", () => {
    expect(
      paid(
        { version: BEFORE_BASIL, reason: "subscription_cycle", metadata: { order: "ord-1" } },
        { ...METADATA, ...KEY },
      ),
    ).toMatchObject({
      pointer: undefined,
      facts: [
        {
          id: "pi_1",
          aliases: ["in_1", "ch_1"],
          status: "succeeded",
          amount: "20",
          reference: "ord-1",
          renewal: true,
          providerKeys: ["price_pro"],
          subscription: "sub_1",
          quantity: 1,
          period: { start: "2027-01-02T10:00:00.000Z", end: "2027-02-01T10:00:00.000Z" },
        },
      ],
    });
  });

  test("the new shape never counts as money under its own id", () => {
    expect(paid({ reason: "subscription_cycle" })).toMatchObject({
      pointer: undefined,
      facts: [{ id: "in_1", status: "unclear", note: expect.stringContaining("API key") }],
    });
    expect(paid({ reason: "subscription_cycle" }, KEY)).toMatchObject({
      pointer: { id: "in_1" },
      facts: [{ id: "in_1", status: "pending" }],
    });
  });

  test.each(["subscription_cycle", "subscription_update", "subscription_threshold", "subscription", "manual"] as const)(
    "%s on a subscription is a renewal",
    (reason) => {
      expect(paid({ reason, metadata: { order: "ord-1" } }, METADATA).facts).toMatchObject([
        { reference: "ord-1", renewal: true },
      ]);
    },
  );

  test("a first invoice omits its price while a session may still bring a reference", () => {
    expect(paid({ version: BEFORE_BASIL }).facts.map(({ id, providerKeys }) => [id, providerKeys])).toEqual([
      ["pi_1", undefined],
      ["sub_1", ["price_pro"]],
    ]);
  });

  test("an upgrade does not buy the price that it credits", () => {
    const lines = [
      { price: "price_basic", amount: -1000, proration: true },
      { price: "price_pro", amount: 2000, proration: true },
    ];
    expect(paid({ reason: "subscription_update", amount: 1000, lines }).facts).toMatchObject([
      { providerKeys: ["price_pro"] },
    ]);
  });

  test("an invoice of zero is a payment of zero, even with a negative subtotal", () => {
    expect(paid({ reason: "subscription_update", amount: 0, subtotal: -500 }).facts).toMatchObject([
      { id: "in_1", status: "succeeded", amount: "0", subtotal: undefined },
    ]);
  });

  test("one marked as paid by hand is unclear", () => {
    const { oldInvoice, invoicePayment } = createBilling({ ...now, reason: "subscription_cycle" });
    expect(
      readEvent(createEvent("invoice.paid", { ...oldInvoice, paid_out_of_band: true, amount_paid: 0 }, now)).facts,
    ).toMatchObject([{ id: "in_1", status: "unclear", amount: "20" }]);
    const payment = { type: "payment_record", payment_record: "pr_1" };
    expect(readEvent(createEvent("invoice_payment.paid", { ...invoicePayment, payment }, now)).facts).toMatchObject([
      { id: "pr_1", status: "unclear" },
    ]);
  });

  test("only an invoice's default intent is aliased to it", () => {
    const { invoicePayment } = createBilling(now);
    expect(readEvent(createEvent("invoice_payment.paid", invoicePayment, now)).facts).toMatchObject([
      { id: "pi_1", aliases: ["in_1"], status: "succeeded", amount: "20" },
    ]);
    const attached = readEvent(
      createEvent("invoice_payment.paid", { ...invoicePayment, is_default: false, amount_paid: 500 }, now),
    );
    expect(attached.facts).toEqual([{ id: "pi_1", currency: "EUR", mode: "live", account: null }]);
  });
});

describe("reversals", () => {
  const readReversals = (...args: Parameters<typeof createEvent>) =>
    readEvent(createEvent(...args)).facts[0]?.reversals;

  test("a charge gives a running total, and a refund its own id", () => {
    expect(readReversals("charge.refunded", { ...charge, amount_refunded: 1500 }, now)).toEqual([
      { kind: "refund", amount: "15", state: "taken", at: NOW },
    ]);
    expect(readReversals("refund.created", createRefund(charge, "re_1", 500), now)).toEqual([
      { kind: "refund", id: "re_1", amount: "5", state: "taken", at: NOW },
    ]);
  });

  test("a refund says nothing of when the payment succeeded", () => {
    expect(
      readEvent(createEvent("charge.refunded", { ...charge, amount_refunded: 1 }, now)).facts[0],
    ).not.toHaveProperty("status");
  });

  test("before basil, a refund object moves no money until its charge confirms it, but can fail", () => {
    const old = { ...now, version: BEFORE_BASIL };
    expect(readReversals("refund.created", createRefund(charge, "re_1", 800), old)).toMatchObject([{ state: "noted" }]);
    const failed = createRefund(charge, "re_1", 800, "failed");
    expect(readReversals("refund.failed", failed, old)).toMatchObject([{ state: "undone" }]);
    const cancelled = { ...charge, captured: false, amount_captured: null, amount_refunded: 2000 };
    expect(readReversals("charge.refunded", cancelled, old)).toEqual([]);
  });

  test("before basil, the uncaptured part of a hold is no refund", () => {
    const old = { ...now, version: BEFORE_BASIL };
    const part = { ...charge, amount_captured: 1200, amount_refunded: 800 };
    expect(readReversals("charge.refunded", part, old)).toEqual([]);
    expect(readReversals("charge.refunded", { ...part, amount_refunded: 1000 }, old)).toMatchObject([{ amount: "2" }]);
    expect(
      readReversals("charge.refunded", { ...charge, captured: false, amount_captured: 0, amount_refunded: 2000 }, old),
    ).toEqual([]);
    expect(readReversals("charge.refunded", part, now)).toMatchObject([{ amount: "8" }]);
  });

  test.each([
    ["pending", "taken"],
    ["requires_action", "noted"],
    ["failed", "undone"],
    ["canceled", "undone"],
  ])("a refund that is %s is %s", (status, state) => {
    expect(readReversals("refund.updated", createRefund(charge, "re_1", 500, status), now)).toMatchObject([{ state }]);
  });

  test.each([
    ["warning_needs_response", "noted"],
    ["warning_closed", "noted"],
    ["prevented", "noted"],
    ["needs_response", "taken"],
    ["lost", "taken"],
    ["won", "undone"],
    ["something_new", "taken"],
  ])("a dispute that is %s is %s", (status, state) => {
    expect(readReversals("charge.dispute.updated", createDispute(charge, status as "won"), now)).toMatchObject([
      { kind: "dispute", state },
    ]);
  });

  test("a dispute that names only the charge is stored under the charge's id", () => {
    expect(
      readEvent(
        createEvent("charge.dispute.created", createDispute(charge, "needs_response", { payment_intent: null }), now),
      ).facts,
    ).toMatchObject([{ id: "ch_1" }]);
  });
});

describe("the envelope", () => {
  test("mode and account are set on the event and on each fact", () => {
    const where = { mode: "test", account: "acct_1" };
    expect(
      readEvent(createEvent("charge.succeeded", charge, { ...now, livemode: false, account: "acct_1" })),
    ).toMatchObject({
      ...where,
      facts: [where],
    });
  });

  test("a thin event is a pointer, with or without a key", () => {
    expect(readEvent(createThinEvent("payment_intent.succeeded", intent, "acct_a/acct_b"))).toMatchObject({
      facts: [],
      account: "acct_b",
      pointer: { kind: "payment_intents", id: "pi_1" },
    });
    expect(readEvent(createThinEvent("charge.dispute.won", createDispute(charge, "won")))).toMatchObject({
      account: null,
      pointer: { kind: "disputes" },
    });
    expect(readEvent(createThinEvent("payment_intent.created", intent)).pointer).toBeUndefined();
  });

  test.each(["customer.created", "constructor", "invoice.payment_failed"])("%s is not about a payment", (type) => {
    expect(readEvent({ id: "evt_1", type, livemode: true })).toMatchObject({
      key: "evt_1",
      type,
      facts: [],
      pointer: undefined,
    });
  });

  test("what cannot be read names the field, and not the value", () => {
    expect(() => readCompleted({ amount_total: 19.99 })).toThrow(
      new PayloadParseError("data.object.amount_total: expected a whole number"),
    );
    expect(() => readCompleted({ amount_total: null })).toThrow(PayloadParseError);
    expect(() => createStripeAdapter().read({ body: Buffer.from("[") })).toThrow(PayloadParseError);
  });
});
