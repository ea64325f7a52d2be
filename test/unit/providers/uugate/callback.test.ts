import { describe, expect, test } from "vitest";
import { uugate } from "../../../../src/providers/uugate/index.js";
import { createAdapter, readFact } from "../../../support/providers/adapter.js";
import { createCallbackHeaders } from "../../../support/providers/uugate/headers.js";

/** When the fixture was signed. */
const NOW = Date.parse("2026-11-03T08:15:07Z");
const SECRET = "uugate-fixture-secret";
const FIXTURE =
  '{"orderNo":"PI-20261103-000481","merchantOrderNo":"ord-7K2M9Q","chainCode":"TRON","tokenSymbol":"USDT","amount":"25.50"}';
const DIGEST = "3877eb12387f913b9bb41208955bf1772f65e98a6ae667be464adfa74b5ced94";
const HEADERS = {
  "x-callback-timestamp": "1793693707000",
  "x-callback-nonce": "n-5f1c9a7e",
  "x-callback-signature": DIGEST,
};

const createTestAdapter = (options = {}) =>
  createAdapter(uugate, { secrets: [SECRET], paidStatuses: ["completed"], unpaidStatuses: ["confirming"], ...options });
const verifyHeaders = (
  headers: Record<string, string | undefined>,
  body = FIXTURE,
  now = NOW,
  adapter = createTestAdapter(),
) => adapter.verify({ headers, query: "", body: Buffer.from(body) }, now);
const readCallback = (change = {}, adapter = createTestAdapter()) =>
  readFact(adapter, { ...JSON.parse(FIXTURE), status: "completed", ...change });

describe("signature", () => {
  test("accepts the fixture, in either case of hex", () => {
    expect(verifyHeaders(HEADERS)).toEqual({ ok: true, secret: 0 });
    expect(verifyHeaders({ ...HEADERS, "x-callback-signature": DIGEST.toUpperCase() })).toMatchObject({ ok: true });
  });

  test("accepts the inputs of UUGate's own sample, under the second of two secrets", () => {
    const headers = {
      "x-callback-timestamp": "1801000000000",
      "x-callback-nonce": "example-nonce-not-for-production",
      "x-callback-signature": "9b0f998b2bcec0fe1c044b11cfb312f800db6a2c05d3995f3f203bfc99c6e2e1",
    };
    const adapter = createTestAdapter({ secrets: [SECRET, "example_key_for_offline_test_only"] });
    const body = '{"orderNo":"EXAMPLE-ORDER-001","amount":"10.00"}';
    expect(verifyHeaders(headers, body, 1801000000000, adapter)).toEqual({ ok: true, secret: 1 });
  });

  test("covers the timestamp as it was written, the nonce and the body", () => {
    const wrong = { ok: false, reason: "signature_wrong" };
    expect(verifyHeaders({ ...HEADERS, "x-callback-timestamp": "01793693707000" })).toEqual(wrong);
    expect(verifyHeaders({ ...HEADERS, "x-callback-nonce": "n-5f1c9a7f" })).toEqual(wrong);
    expect(verifyHeaders(HEADERS, FIXTURE.replace("25.50", "25.5"))).toEqual(wrong);
  });

  test.each(Object.keys(HEADERS))("needs %s", (name) => {
    expect(verifyHeaders({ ...HEADERS, [name]: undefined })).toMatchObject({ reason: "signature_missing" });
  });

  test("the start of the body cannot be moved into the nonce", () => {
    const [start, rest] = FIXTURE.split(".");
    expect(verifyHeaders({ ...HEADERS, "x-callback-nonce": `n-5f1c9a7e.${start}` }, rest)).toMatchObject({ ok: false });
  });

  test("a nonce may repeat, and may hold dots", () => {
    const adapter = createTestAdapter();
    const headers = createCallbackHeaders(FIXTURE, SECRET, NOW, "1.2.3");
    for (const _ of [1, 2]) expect(verifyHeaders(headers, FIXTURE, NOW, adapter)).toMatchObject({ ok: true });
  });

  test("the window is five minutes each way, unless set", () => {
    expect(verifyHeaders(HEADERS, FIXTURE, NOW + 300_000)).toMatchObject({ ok: true });
    expect(verifyHeaders(HEADERS, FIXTURE, NOW + 480_000)).toEqual({
      ok: false,
      reason: "clock_skew",
      skewSeconds: 480,
    });
    expect(verifyHeaders(HEADERS, FIXTURE, NOW - 480_000)).toMatchObject({ skewSeconds: -480 });
    expect(verifyHeaders(HEADERS, FIXTURE, NOW + 480_000, createTestAdapter({ tolerance: "10m" }))).toMatchObject({
      ok: true,
    });
  });

  test("the timestamp is in milliseconds, unless set", () => {
    const headers = createCallbackHeaders(FIXTURE, SECRET, NOW / 1000);
    expect(verifyHeaders(headers)).toMatchObject({ reason: "clock_skew" });
    expect(verifyHeaders(headers, FIXTURE, NOW, createTestAdapter({ timestampUnit: "s" }))).toMatchObject({ ok: true });
  });

  test("a correctly signed callback of the legacy generation is refused", () => {
    const data =
      '{"Amount":"2","Blockchain":"TRC20","CustomerOrderNo":"TEST127","EffectiveDuration":300,"JumpURL":"111"}';
    const body = JSON.stringify({
      uid: "136994",
      timestamp: "1716700031",
      data,
      sign: "2a81cd6c131f4c1ac88c2f9408000470",
    });
    const adapter = createTestAdapter({ secrets: ["c6e86d12aa021a3a94ea45235ca5d9aa"] });
    expect(verifyHeaders({}, body, 1716700031000, adapter)).toMatchObject({ reason: "signature_missing" });
  });
});

describe("body", () => {
  test("a paid status gives a payment with asset and network", () => {
    expect(readCallback()).toEqual({
      id: "PI-20261103-000481",
      status: "succeeded",
      amount: "25.5",
      currency: "USDT",
      network: "TRON",
      reference: "ord-7K2M9Q",
    });
  });

  test("a signature alone is not a payment", () => {
    expect(() => readFact(createTestAdapter(), FIXTURE)).toThrow("fields.status");
    expect(readCallback({ status: "confirming" })?.status).toBe("pending");
    expect(readCallback({ status: "COMPLETED" })).toMatchObject({
      status: "unclear",
      note: expect.stringContaining("COMPLETED"),
    });
  });

  test.each([undefined, []])("refuses to start with paidStatuses as %j", (paidStatuses) => {
    expect(() => createTestAdapter({ paidStatuses })).toThrow("mean the money has arrived");
  });

  test.each(["orderNo", "amount", "tokenSymbol", "chainCode"])("a missing %s is named in the error", (name) => {
    expect(() => readCallback({ [name]: undefined })).toThrow(`${name} (fields.`);
  });

  test("a network is not translated", () => expect(readCallback({ chainCode: "TRC20" })?.network).toBe("TRC20"));

  test("keeps 18 decimal places, from a string or a JSON number", () => {
    const amount = "10.000000000000000001";
    expect(readCallback({ amount })?.amount).toBe(amount);
    expect(readFact(createTestAdapter(), FIXTURE.replace('"25.50"', `${amount},"status":"completed"`))?.amount).toBe(
      amount,
    );
    expect(() => readCallback({ amount: `${amount}1` })).toThrow("at most 18 decimal places");
  });

  test("one field can be pointed elsewhere, such as at the amount received", () => {
    const adapter = createTestAdapter({ fields: { amount: "received", txHash: "tx.hash" } });
    const fact = readCallback({ received: "25", tx: { hash: "0xabc" } }, adapter);
    expect(fact).toMatchObject({ id: "PI-20261103-000481", amount: "25", txHash: "0xabc" });
    expect(fact?.aliases).toBeUndefined();
  });

  test("a top-up is found by its address but not keyed on it", () => {
    const address = "TQn9Y2khEsLJW1ChVWFMSMeRDow5KcbLSE";
    const fact = readCallback({ orderNo: "PI-2", merchantOrderNo: "", address });
    expect(fact).toMatchObject({ id: "PI-2", reference: undefined, providerKeys: [address] });
  });

  test("an EVM address is also found without its checksum capitals", () => {
    const address = "0x52908400098527886E0F7030069857D2E4169EE7";
    expect(readCallback({ address })?.providerKeys).toEqual([address, address.toLowerCase()]);
  });
});

test("replies with plain success", () =>
  expect(createTestAdapter().reply).toEqual({ type: "text/plain", body: "success" }));

test("never calls UUGate itself, whose request signature is unpublished", () => {
  expect(createTestAdapter().api).toBeUndefined();
  expect(() => createTestAdapter({ api: { key: "key" } })).toThrow("api");
});
