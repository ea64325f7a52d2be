import { Paddle } from "@paddle/paddle-node-sdk";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { PayloadParseError, UnsupportedSampleError } from "../../../../src/providers/provider.js";
import {
  createAdjustment,
  createId,
  createPaddleAdapter,
  createTransaction,
  PAID_AT,
  SECRET,
  signEvent,
} from "../../../support/providers/paddle/events.js";

const NOW = Date.parse(PAID_AT);
const adapter = createPaddleAdapter();
const readTransaction = (changes, type = "transaction.updated", by = adapter) =>
  by.read(signEvent(type, createTransaction(changes))).facts[0];
const readAdjustment = (changes, at?) =>
  adapter.read(signEvent("adjustment.updated", createAdjustment(changes, at))).facts[0]?.reversals[0];
const withHeader = (request, header) => ({ ...request, headers: { "paddle-signature": header } });
const sample = { id: "7", status: "succeeded", amount: "25.99", currency: "EUR", paidAt: NOW, providerKey: "pri_1" };

describe("signatures", () => {
  const request = signEvent("transaction.paid", createTransaction());

  test("a fixed vector verifies", () => {
    const header = "ts=1773480600;h1=4e603e309ae55ecb72cd3b34027fa40140399de0cfead37690826d80c668b059";
    const vector = withHeader({ body: Buffer.from('{"event_id":"evt_demo1"}') }, header);
    expect(createPaddleAdapter({ secrets: ["demo-secret"] }).verify(vector, NOW)).toEqual({ ok: true, secret: 0 });
    expect(adapter.verify(vector, NOW)).toMatchObject({ reason: "signature_wrong" });
  });

  test("Paddle's SDK accepts what we sign, and reads from it what we do", async () => {
    const { webhooks } = new Paddle("unused", { environment: "http://127.0.0.1:1" });
    await fc.assert(
      fc.asyncProperty(fc.string({ unit: "binary", minLength: 1 }), async (reference) => {
        const signed = adapter.sign({ ...sample, reference }, Date.now());
        const { data } = await webhooks.unmarshal(String(signed.body), SECRET, signed.headers["paddle-signature"]);
        expect(data).toMatchObject({ customData: { reference }, details: { totals: { total: "2599" } } });
        expect(adapter.verify(signed, Date.now()).ok).toBe(true);
        expect(adapter.read(signed).facts).toMatchObject([
          { id: data.id, reference, amount: "25.99", providerKeys: [data.items[0].price.id], paidAt: NOW },
        ]);
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  test("while secrets rotate, any h1 may match", () => {
    const [ts, h1] = request.headers["paddle-signature"].split(";");
    const other = `h1=${"0".repeat(64)}`;
    expect(adapter.verify(withHeader(request, [ts, h1, other].join(";")), NOW).ok).toBe(true);
    expect(adapter.verify(withHeader(request, [ts, other, h1].join(";")), NOW).ok).toBe(true);
    expect(adapter.verify(withHeader(request, ["ts=1", ts, h1].join(";")), NOW).ok).toBe(false);
  });

  test.each([480, -480])("a clock %i s off is refused, unless the tolerance allows it", (skewSeconds) => {
    const now = NOW + skewSeconds * 1000;
    expect(adapter.verify(request, now)).toEqual({ ok: false, reason: "clock_skew", skewSeconds });
    expect(createPaddleAdapter({ tolerance: "10m" }).verify(request, now).ok).toBe(true);
  });
});

describe("transactions", () => {
  test("a payment with tax", () => {
    expect(readTransaction({})).toEqual({
      id: createId("txn", 1),
      status: "succeeded",
      amount: "24.2",
      subtotal: "20",
      currency: "EUR",
      reference: "ord-1042",
      providerKeys: ["pri_pro"],
      quantity: 1,
      paidAt: NOW,
    });
  });

  test("paid, updated and completed are three events about one payment", () => {
    const parsedEvents = ["paid", "updated", "completed"].map((name) =>
      adapter.read(signEvent(`transaction.${name}`, createTransaction())),
    );
    expect(new Set(parsedEvents.map(({ key }) => key)).size).toBe(3);
    expect(new Set(parsedEvents.map(({ facts }) => facts[0].id)).size).toBe(1);
  });

  test.each([
    ["draft", "pending"],
    ["ready", "pending"],
    ["billed", "pending"],
    ["past_due", "pending"],
    ["canceled", "failed"],
    ["paid", "succeeded"],
    ["something_new", "unclear"],
  ])("%s is %s", (status, expectedStatus) => expect(readTransaction({ status }).status).toBe(expectedStatus));

  test("a failed attempt leaves the payment pending, and its items may still change", () => {
    const fact = readTransaction({ status: "ready" }, "transaction.payment_failed");
    expect(fact.status).toBe("pending");
    expect(fact.providerKeys).toBeUndefined();
  });

  test("totals may be missing from a draft but not from a payment", () => {
    expect(readTransaction({ status: "draft", details: null }).amount).toBeUndefined();
    expect(() => readTransaction({ details: null })).toThrow(PayloadParseError);
    expect(() => readTransaction({ details: { totals: { total: "24.20" } } })).toThrow(PayloadParseError);
  });

  test.each([
    ["metadata.orderId", { orderId: 1042, reference: "no" }, "1042"],
    ["custom_data.a.b", { "a.b": "x" }, "x"],
    ["metadata.reference", null, undefined],
    ["metadata.reference", { reference: { nested: 1 } }, undefined],
    ["metadata.constructor", {}, undefined],
  ])("%s in %j is %j", (reference, custom_data, expected) => {
    expect(readTransaction({ custom_data }, "transaction.paid", createPaddleAdapter({ reference })).reference).toBe(
      expected,
    );
  });

  test("a renewal is marked, since it repeats the first reference", () => {
    const billing_period = { starts_at: "2026-04-14T09:30:00Z", ends_at: "2026-05-14T09:30:00Z" };
    expect(
      readTransaction({ origin: "subscription_recurring", subscription_id: "sub_1", billing_period }),
    ).toMatchObject({
      renewal: true,
      subscription: "sub_1",
      period: { start: "2026-04-14T09:30:00.000Z", end: "2026-05-14T09:30:00.000Z" },
    });
    expect(readTransaction({ subscription_id: "sub_1" }).renewal).toBeUndefined();
  });

  test("a proration names no price", () => {
    const items = [{ price: { id: "pri_pro" }, quantity: 1, proration: { rate: "0.5" } }];
    expect(readTransaction({ origin: "subscription_update", items })).toMatchObject({
      renewal: true,
      providerKeys: undefined,
    });
  });

  test("a change of card and a downgrade are not payments, but a free checkout is", () => {
    const free = { details: { totals: { subtotal: "0", total: "0" } }, payments: [], billed_at: PAID_AT };
    expect(readTransaction({ ...free, origin: "subscription_payment_method_change" })).toBeUndefined();
    expect(readTransaction({ origin: "subscription_update", details: { totals: { total: "-500" } } })).toBeUndefined();
    expect(readTransaction(free)).toMatchObject({ status: "succeeded", amount: "0", paidAt: NOW });
  });

  test.each(["JPY", "KRW", "CLP", "VND"])("%s has no decimals", (currency_code) => {
    expect(readTransaction({ currency_code }).amount).toBe("2420");
  });

  test.each([{ currency: "USDT" }, { amount: "0.001" }, { id: "1".repeat(27) }])("%j cannot be signed", (changes) => {
    expect(() => adapter.sign({ ...sample, ...changes }, NOW)).toThrow(UnsupportedSampleError);
  });
});

describe("adjustments", () => {
  test.each([
    ["pending_approval", "noted"],
    ["rejected", "noted"],
    ["approved", "taken"],
    ["reversed", "undone"],
  ])("a refund that is %s is %s", (status, state) => {
    expect(readAdjustment({ status })).toEqual({ kind: "refund", id: createId("adj", 1), amount: "6.05", state });
  });

  test.each(["credit", "credit_reverse"])("%s is not a reversal", (action) => {
    expect(readAdjustment({ action })).toBeUndefined();
  });

  test.each(["chargeback", "chargeback_warning"])(
    "both forms of a %s won undo it, and a later one supersedes them",
    (action) => {
      const taken = readAdjustment({ action });
      const won = [
        readAdjustment({ action, status: "reversed", updated_at: "2026-04-01T00:00:00Z" }),
        readAdjustment({ action: `${action}_reverse`, id: createId("adj", 2) }, "2026-04-01T00:00:01Z"),
      ];
      const again = readAdjustment({ action, id: createId("adj", 3) }, "2026-05-01T00:00:00Z");
      expect([taken, again]).toMatchObject([
        { kind: "dispute", state: "taken" },
        { id: taken.id, state: "taken" },
      ]);
      for (const undoing of won) {
        expect(undoing).toMatchObject({ id: taken.id, state: "undone" });
        expect(undoing.step).toBeGreaterThan(taken.step);
        expect(undoing.step).toBeLessThan(again.step);
      }
    },
  );

  test.each([{ action: "something_new" }, { status: "something_new" }])("%j is unreadable", (changes) => {
    expect(() => readAdjustment(changes)).toThrow(PayloadParseError);
  });
});
