import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { type Amount, parseAmount } from "../../../../src/domain/money/amount.js";
import { custom } from "../../../../src/providers/custom/index.js";
import { PayloadParseError, UnsupportedSampleError } from "../../../../src/providers/provider.js";
import { uugate } from "../../../../src/providers/uugate/index.js";
import { createAdapter, NOW, readFact } from "../../../support/providers/adapter.js";
import { standardOptions } from "../../../support/providers/custom/fixture.js";

const FIELDS = { id: "id", status: "status", amount: "amount", currency: "currency" };
const PAID = { id: "p1", status: "paid", amount: "1990", currency: "eur" };

const createCustomAdapter = ({ fields, ...options }: Record<string, unknown> = {}) =>
  createAdapter(custom, {
    secrets: ["secret"],
    signature: { header: "sig" },
    fields: { ...FIELDS, ...(fields as object) },
    amountUnit: "minor",
    paidStatuses: ["paid"],
    ...options,
  });
const readPayment = (change: object, options = {}) => readFact(createCustomAdapter(options), { ...PAID, ...change });

describe("amounts", () => {
  test.each([
    ["minor", "EUR", "19.9"],
    ["minor", "JPY", "1990"],
    ["minor", "KWD", "1.99"],
    ["major", "EUR", "1990"],
    [18, "USDT", "0.00000000000000199"],
    [0, "EUR", "1990"],
  ])("1990 in unit %s of %s is %s", (amountUnit, currency, amount) => {
    expect(readPayment({ amount: 1990, currency }, { amountUnit })).toMatchObject({ amount, currency });
  });

  test("amountUnit is required", () => {
    expect(() => createCustomAdapter({ amountUnit: undefined })).toThrow("amountUnit");
    expect(() => readPayment({ currency: "USDT" })).toThrow("no minor unit for USDT");
    expect(() => readPayment({ amount: 19.9 })).toThrow("whole number");
  });

  test("a fixed currency replaces fields.currency", () => {
    expect(readPayment({}, { currency: "jpy", fields: { currency: undefined } })).toMatchObject({
      currency: "JPY",
      amount: "1990",
    });
  });
});

describe("statuses", () => {
  const lists = { unpaidStatuses: ["open"], failedStatuses: ["expired"], refundedStatuses: ["refunded"] };

  test.each([
    ["open", "pending"],
    ["expired", "failed"],
    ["constructor", "unclear"],
  ])("%s is %s, and needs no amount and gives no time of payment", (wire, status) => {
    const fact = readPayment({ status: wire, amount: null, at: NOW }, { ...lists, fields: { paidAt: "at" } });
    expect(fact).toEqual({ id: "p1", status, currency: "EUR", note: fact?.note });
  });

  test("a refunded status reverses the whole payment and pays nothing", () => {
    expect(readPayment({ status: "refunded" }, lists)).toEqual({
      id: "p1",
      reversals: [{ kind: "refund", state: "taken" }],
    });
  });

  test("numbers and booleans are statuses too", () => {
    expect(readPayment({ status: 2 }, { paidStatuses: [2] })?.status).toBe("succeeded");
    expect(readPayment({ status: true }, { paidStatuses: [true] })?.status).toBe("succeeded");
    expect(readPayment({ status: false }, { paidStatuses: [true] })?.status).toBe("unclear");
  });

  test("an event of another type is not a payment, whatever its status", () => {
    const options = { paymentTypes: ["payin"], fields: { type: "kind" } };
    expect(readPayment({ kind: "payout" }, options)).toBeUndefined();
    expect(readPayment({ kind: "payin" }, options)?.status).toBe("succeeded");
    expect(() => readPayment({}, options)).toThrow("fields.type");
  });
});

describe("fields", () => {
  test.each([NOW, NOW / 1000, String(NOW), "2027-11-03T09:15:07+01:00"])("reads the time %j", (at) => {
    expect(readPayment({ at }, { fields: { paidAt: "at" } })?.paidAt).toBe(NOW);
  });

  test.each(["2027-11-03 09:15:07", 20261103091507, 0])("refuses the time %j", (at) => {
    expect(() => readPayment({ at }, { fields: { paidAt: "at" } })).toThrow("fields.paidAt");
  });

  test("an account or mode that is configured must be there", () => {
    const options = { fields: { account: "to", livemode: "live" } };
    expect(readPayment({ to: 42, live: false }, options)).toMatchObject({ account: "42", mode: "test" });
    expect(readPayment({ to: "a", live: true }, options)).toMatchObject({ mode: "live" });
    expect(() => readPayment({ live: true }, options)).toThrow("fields.account");
    expect(() => readPayment({ to: "a" }, options)).toThrow("fields.livemode");
  });

  test("a network that is configured may be null but not absent", () => {
    const options = { fields: { network: "chain.name" } };
    expect(readPayment({ chain: null }, options)).toMatchObject({ status: "succeeded", network: undefined });
    expect(() => readPayment({ chain: {} }, options)).toThrow("fields.network");
  });

  test("a path reaches only what was sent", () => {
    for (const reference of ["constructor.name", "id.length", "n.value"])
      expect(readPayment({ n: 1 }, { fields: { reference } })?.reference).toBeUndefined();
  });

  test("an error names the field and not its value", () => {
    expect(() => readPayment({ amount: "noor@example.org" })).toThrow(
      /^amount \(fields.amount\): expected a whole number$/,
    );
  });

  test("any JSON is read or is unreadable", () => {
    const adapter = createCustomAdapter({ fields: { reference: "x.0", paidAt: "x", network: "x.a" } });
    const body = fc.record({
      id: fc.jsonValue(),
      status: fc.constant("paid"),
      amount: fc.jsonValue(),
      x: fc.jsonValue(),
    });
    const property = fc.property(fc.oneof(fc.jsonValue(), body), (value) => {
      expect(() => readFact(adapter, JSON.stringify(value))).toThrow(PayloadParseError);
    });
    fc.assert(property, { seed: 1 });
  });
});

test.each([
  [{ unpaidStatuses: ["paid"] }, "also in paidStatuses"],
  [{ currency: "EUR" }, "not both"],
  [{ fields: { currency: undefined } }, "fixed `currency`"],
  [{ fields: { currency: undefined }, currency: "USDT" }, "number of places"],
  [{ paymentTypes: ["a"] }, "needs fields.type"],
  [{ account: "42" }, "without fields.account"],
  [{ fields: { id: "data..id" } }, "must be a path"],
  [{ fields: { refrence: "a" } }, "refrence"],
])("refuses the options %j", (options, message) => expect(() => createCustomAdapter(options)).toThrow(message));

test("the reply is text or JSON", () => {
  expect(createCustomAdapter().reply).toBeUndefined();
  expect(createCustomAdapter({ reply: '{"ok":true}' }).reply?.type).toBe("application/json");
  expect(createCustomAdapter({ reply: "[accepted]" }).reply?.type).toBe("text/plain");
});

describe("signing", () => {
  const sample = {
    id: "1",
    status: "succeeded",
    amount: parseAmount("1.5") as Amount,
    currency: "EUR",
    paidAt: NOW,
  } as const;

  test("what we sign reads back, with any text and amount", () => {
    const adapter = createAdapter(custom, { ...standardOptions, secrets: ["A".repeat(32)], amountUnit: 18 });
    const text = fc.string({ unit: "binary", minLength: 1 });
    const property = fc.property(fc.bigInt(0n, 10n ** 38n), text, text, (digits, reference, key) => {
      const signedRequest = { ...sample, amount: parseAmount(`${digits}e-18`) as Amount, reference };
      const request = adapter.sign({ ...signedRequest, providerKey: key }, NOW);
      expect(adapter.verify(request, NOW)).toMatchObject({ ok: true });
      expect(adapter.read(request).facts).toMatchObject([{ ...signedRequest, providerKeys: [key] }]);
    });
    fc.assert(property, { seed: 1 });
  });

  test.each([{ status: "pending" }, { currency: "JPY" }, { reference: "ord-1" }] as const)(
    "throws if the source cannot express %j",
    (change) => expect(() => createCustomAdapter().sign({ ...sample, ...change }, NOW)).toThrow(UnsupportedSampleError),
  );

  test.each([custom, uugate])("the starter lines of $name work as they are", (provider) => {
    const adapter = createAdapter(provider, parse(provider.starter.join("\n")));
    expect(adapter.read(adapter.sign({ ...sample, reference: "ord-1" }, NOW)).facts).toMatchObject([
      { reference: "ord-1" },
    ]);
  });
});
