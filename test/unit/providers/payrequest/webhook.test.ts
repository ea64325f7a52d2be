import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { type Amount, parseAmount } from "../../../../src/domain/money/amount.js";
import { payrequest } from "../../../../src/providers/payrequest/index.js";
import { PayloadParseError, UnsupportedSampleError } from "../../../../src/providers/provider.js";
import { createAdapter, NOW, readFact } from "../../../support/providers/adapter.js";

const SECRET = "payrequest-fixture-secret";
const BODY =
  '{"event":"payment.succeeded","timestamp":"2026-11-03T09:15:07+01:00","data":{"id":80417,"amount":19.90,"currency":"EUR","description":"ord-7K2M9Q","payment_link_id":3051,"payment_method":"ideal","reference":"tr_Zx81QmLp4d","paid_at":"2026-11-03T09:15:02+01:00","customer":{"id":612,"name":"Noor Visser","email":"noor@example.org"}}}';
const DIGEST = "f451107414f227b9785bdbf36de4f40885bec23e9539db9d95d3786132d0fc7b";

const adapter = createAdapter(payrequest, { secrets: ["retired", SECRET] });
const verifyHeader = (header: string | undefined, body = BODY, now = NOW) =>
  adapter.verify({ headers: { "x-payrequest-signature": header }, query: "", body: Buffer.from(body) }, now);
const readWithReplacement = (from: string | RegExp, to: string) => readFact(adapter, BODY.replace(from, to));

describe("signature", () => {
  test("accepts the fixture and says which secret matched", () => {
    expect(Buffer.byteLength(BODY)).toBe(332);
    expect(verifyHeader(`sha256=${DIGEST}`)).toEqual({ ok: true, secret: 1 });
  });

  test("covers the raw bytes, so the same JSON written again fails", () => {
    expect(verifyHeader(`sha256=${DIGEST}`, JSON.stringify(JSON.parse(BODY)))).toMatchObject({
      reason: "signature_wrong",
    });
  });

  test.each([DIGEST, "sha256=", `sha256=${DIGEST.slice(2)}`, `sha256=${DIGEST}00`, `sha256=${"z".repeat(64)}`])(
    "refuses %s without throwing",
    (header) => expect(verifyHeader(header)).toMatchObject({ reason: "signature_malformed" }),
  );

  test("distinguishes a missing header from a wrong one", () => {
    expect(verifyHeader(undefined)).toMatchObject({ reason: "signature_missing" });
  });

  test("does not check the age of the body's timestamp", () => {
    expect(verifyHeader(`sha256=${DIGEST}`, BODY, NOW + 1000 * 86_400_000)).toMatchObject({ ok: true });
  });
});

describe("payment.succeeded", () => {
  test("is keyed on data.id, and its reference is the description", () => {
    expect(adapter.read({ body: Buffer.from(BODY) })).toEqual({
      type: "payment.succeeded",
      facts: [
        {
          id: "80417",
          aliases: ["tr_Zx81QmLp4d"],
          status: "succeeded",
          amount: "19.9",
          currency: "EUR",
          reference: "ord-7K2M9Q",
          providerKeys: ["3051"],
          paidAt: Date.parse("2026-11-03T08:15:02Z"),
          customer: { name: "Noor Visser", email: "noor@example.org" },
        },
      ],
    });
  });

  test("a new dispatch time is the same payment; a new id on the same link is another", () => {
    expect(readWithReplacement("09:15:07", "09:16:07")).toEqual(readFact(adapter, BODY));
    expect(readWithReplacement("80417", "80418")?.id).toBe("80418");
  });

  test("ids keep every digit", () => {
    expect(readWithReplacement("80417", "9007199254740993")?.id).toBe("9007199254740993");
    expect(readWithReplacement("80417", '"80417"')?.id).toBe("80417");
  });

  test.each([
    ["19.9", "19.9"],
    ["19.900", "19.9"],
    ["20", "20"],
    ["19.989", "19.989"],
    ["90071992547409.93", "90071992547409.93"],
  ])("reads the amount %s as %s", (wire, amount) => expect(readWithReplacement("19.90", wire)?.amount).toBe(amount));

  test("needs no link and no customer", () => {
    expect(readWithReplacement("3051", "null")?.providerKeys).toBeUndefined();
    expect(readWithReplacement(/\{"id":612.*?\}/, "null")).toMatchObject({ status: "succeeded", customer: undefined });
  });

  test.each([
    ['"id":80417,', "", "data.id"],
    ["19.90", "-19.90", "data.amount"],
    ["19.90", '"19,90"', "data.amount"],
    ['"EUR"', "null", "data.currency"],
    ["02+01:00", "02", "data.paid_at"],
  ])("is unreadable with %s as %s", (from, to, field) => {
    expect(() => readWithReplacement(from, to)).toThrow(PayloadParseError);
    expect(() => readWithReplacement(from, to)).toThrow(field);
  });
});

test("any other event, such as one for a deposit hold, is no payment and no error", () => {
  const body = Buffer.from(BODY.replace("payment.succeeded", "deposit.anything"));
  expect(adapter.read({ body })).toEqual({ type: "deposit.anything", facts: [] });
});

test("what we sign verifies and reads back, with any text and amount", () => {
  const amounts = fc.bigInt(0n, 10n ** 24n).map((digits) => parseAmount(`${digits}e-4`) as Amount);
  fc.assert(
    fc.property(
      fc.bigInt(1n, 10n ** 20n),
      amounts,
      fc.string({ unit: "binary", minLength: 1 }),
      (id, amount, reference) => {
        const sample = {
          id: String(id),
          status: "succeeded",
          amount,
          currency: "EUR",
          reference,
          paidAt: NOW,
        } as const;
        const request = adapter.sign(sample, NOW);
        expect(adapter.verify(request, NOW)).toEqual({ ok: true, secret: 0 });
        expect(adapter.read(request).facts).toMatchObject([sample]);
      },
    ),
    { seed: 1 },
  );
});

test("there is no webhook for a pending payment to sign", () => {
  const sample = {
    id: "1",
    status: "pending",
    amount: parseAmount("1") as Amount,
    currency: "EUR",
    paidAt: NOW,
  } as const;
  expect(() => adapter.sign(sample, NOW)).toThrow(UnsupportedSampleError);
});
