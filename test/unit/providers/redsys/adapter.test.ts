import { createHmac } from "node:crypto";
import * as fc from "fast-check";
import { CURRENCIES, createRedsysAPI, SANDBOX_URLS } from "redsys-easy";
import { describe, expect, test } from "vitest";
import { InvalidOptionError, PayloadParseError, UnsupportedSampleError } from "../../../../src/providers/provider.js";
import { computeSignature } from "../../../../src/providers/redsys/verify.js";
import {
  createFormRequest,
  createNotification,
  createRawRequest,
  createRedsysAdapter,
  deriveSecret,
  getFormFields,
  PAID,
  SECRET,
} from "../../../support/providers/redsys/events.js";

const PUBLIC = "sq7HjrUOBfKmC576ILgskD5srU870gJ7";
const sandbox = createRedsysAdapter({ secrets: [PUBLIC], mode: "test" });
const adapter = createRedsysAdapter();
const library = createRedsysAPI({ secretKey: SECRET, urls: SANDBOX_URLS });
const readFacts = (changes, options?) => createRedsysAdapter(options).read(createNotification(changes)).facts;
const encodeParameters = (alphabet) =>
  Buffer.from(JSON.stringify({ ...PAID, Ds_Date: "14%2F03%2F2026" })).toString(alphabet);
const sample = { id: "7", status: "succeeded", amount: "25.99", currency: "EUR", paidAt: 1773480600000 };

describe("signatures", () => {
  const V1 = "7FAynMvhpFqp2JYYOXi1uu9zKbVhQ_gxLQSAiKLWgS4=";
  const V2 = "0sBS0nBfsqkL4eWVGKu3DpqKfmq5ooPgVlczfrqCXK6eJElxg8a76XOP8vHRVjCi69owaDpykMe4kN6NqBeF_A";

  test.each([
    ["HMAC_SHA256_V1", "base64", V1],
    ["HMAC_SHA512_V2", "base64url", V2],
    ["HMAC_SHA512_V1", "base64url", `${V2}==`],
  ])("%s verifies a fixed vector, and only with its own secret", (version, alphabet, signature) => {
    const request = createFormRequest(version, encodeParameters(alphabet), signature);
    expect(sandbox.verify(request, 0)).toEqual({ ok: true, secret: 0 });
    expect(adapter.verify(request, 0)).toMatchObject({ reason: "signature_wrong" });
  });

  test("the SHA-512 digest gives Redsys's published example", () => {
    const site = "http:\\/\\/www.prueba.com\\/";
    const request =
      '{"DS_MERCHANT_AMOUNT":"999","DS_MERCHANT_ORDER":"1234567890","DS_MERCHANT_MERCHANTCODE":"999008881",' +
      '"DS_MERCHANT_CURRENCY":"978","DS_MERCHANT_TRANSACTIONTYPE":"0","DS_MERCHANT_TERMINAL":"1",' +
      `"DS_MERCHANT_MERCHANTURL":"${site}urlNotificacion.php","DS_MERCHANT_URLOK":"${site}urlOK.php",` +
      `"DS_MERCHANT_URLKO":"${site}urlKO.php"}`;
    const parameters = Buffer.from(request).toString("base64url");
    const published = "Vjo02eSWq249IeZZp3R-ArFnGLhKY0OuzDDlx1BuVtZDC2yhczA7_11uZhsYzLZBCMFAz8u8uzGDX3AErHKmmw";
    expect(computeSignature("HMAC_SHA512_V2", PUBLIC, "1234567890", parameters).toString("base64url")).toBe(published);
    expect(sandbox.verify(createFormRequest("HMAC_SHA512_V2", parameters, published), 0).ok).toBe(false);
  });

  test("redsys-easy accepts what we sign, for orders of every length", () => {
    fc.assert(
      fc.property(fc.stringMatching(/^\d{4}[0-9A-Za-z]{0,8}$/), (reference) => {
        const request = adapter.sign({ ...sample, reference }, 0);
        const checked = library.processDirectRestNotification(getFormFields(request));
        expect(checked).toMatchObject({ Ds_Order: reference, Ds_Amount: "2599", Ds_Currency: "978" });
        expect(adapter.verify(request, 0).ok).toBe(true);
      }),
      { seed: 1 },
    );
  });

  test("the merchant's own payment form, which the buyer sees, is no notification", () => {
    const { body } = library.createRedirectForm({
      DS_MERCHANT_ORDER: "1042AB7",
      DS_MERCHANT_AMOUNT: "2599",
      DS_MERCHANT_MERCHANTCODE: "999008881",
      DS_MERCHANT_TERMINAL: "1",
      DS_MERCHANT_TRANSACTIONTYPE: "0",
    });
    expect(adapter.verify(createRawRequest(String(new URLSearchParams(body))), 0)).toMatchObject({
      reason: "signature_malformed",
    });
  });

  test.each(["", "\0\0\0\0", null, 1042, "1234567890123"])(
    "order %j is refused before a key is derived",
    (Ds_Order) => {
      const parameters = btoa(JSON.stringify({ ...PAID, Ds_Order }));
      const withEmptyKey = createHmac("sha256", "").update(parameters).digest("base64url");
      const verdict = adapter.verify(createFormRequest("HMAC_SHA256_V1", parameters, withEmptyKey), 0);
      expect(verdict).toMatchObject({ reason: "signature_malformed" });
    },
  );

  test("an unsigned error code proves nothing", () => {
    expect(adapter.verify(createRawRequest("errorCode=SIS0051"), 0)).toMatchObject({ reason: "signature_missing" });
  });

  test("the unsigned version cannot choose an algorithm that the source does not allow", () => {
    const strict = createRedsysAdapter({ signatureVersions: ["HMAC_SHA512_V2"] });
    expect(strict.verify(createNotification(), 0).ok).toBe(false);
    expect(strict.verify(createNotification({}, SECRET, "HMAC_SHA512_V2"), 0).ok).toBe(true);
  });

  test("a plus sign left unescaped in the form is restored", () => {
    const fields = getFormFields(createNotification({ Ds_MerchantData: ">>>>>>" }));
    expect(fields.Ds_MerchantParameters).toContain("+");
    const request = createRawRequest(
      Object.entries(fields)
        .map((pair) => pair.join("="))
        .join("&"),
    );
    expect(adapter.verify(request, 0).ok).toBe(true);
  });

  test("a replay is the same event however its form is spelled", () => {
    const replay = createRawRequest(`extra=1&${createNotification().body}%3D`);
    expect(adapter.verify(replay, 0).ok).toBe(true);
    expect(adapter.read(replay)).toEqual(adapter.read(createNotification()));
    expect(adapter.read(createNotification({ Ds_Response: "0190" })).key).not.toBe(adapter.read(replay).key);
  });

  test("says which secret matched", () => {
    expect(createRedsysAdapter({ secrets: [deriveSecret("old"), SECRET] }).verify(createNotification(), 0)).toEqual({
      ok: true,
      secret: 1,
    });
  });

  test("no parameters make it throw", () => {
    fc.assert(
      fc.property(fc.oneof(fc.json(), fc.string()), (text) => {
        const request = createFormRequest("HMAC_SHA256_V1", Buffer.from(text).toString("base64"), "A".repeat(43));
        expect(adapter.verify(request, 0).ok).toBe(false);
      }),
      { seed: 2 },
    );
  });
});

describe("configuration", () => {
  test.each([
    [{ secrets: [PUBLIC] }, /public test key/],
    [{ secrets: [PUBLIC.slice(0, 16)], signatureVersions: ["HMAC_SHA512_V2"] }, /public test key/],
    [{ secrets: ["short"], signatureVersions: ["HMAC_SHA512_V2"] }, /at least 16/],
    [{ secrets: [SECRET.slice(1)] }, /32 Base64/],
    [{ account: "shop" }, /merchant code/],
    [{ terminal: 1 }, /needed with `terminal`/],
  ])("refuses %j", (options, message) => {
    expect(() => createRedsysAdapter(options)).toThrow(InvalidOptionError);
    expect(() => createRedsysAdapter(options)).toThrow(message);
  });
});

describe("reading", () => {
  test("reads an approved payment", () => {
    expect(readFacts({})).toEqual([
      {
        id: "1042AB7",
        reference: "1042AB7",
        status: "succeeded",
        amount: "25.99",
        currency: "EUR",
        account: "999008881",
      },
    ]);
  });

  test.each([
    ["0", "0099", "succeeded"],
    ["38", "0000", "succeeded"],
    ["2", "0900", "succeeded"],
    ["8", "0900", "succeeded"],
    ["1", "0000", "pending"],
    ["7", "0000", "pending"],
    ["0", "9930", "pending"],
    ["0", "8210", "pending"],
    ["0", "0100", "failed"],
    ["0", "0190", "failed"],
    ["0", "9915", "failed"],
    ["2", "0190", "failed"],
    ["9", "0400", "failed"],
    ["0", "0900", "unclear"],
    ["2", "0000", "unclear"],
    ["6", "0000", "unclear"],
  ])("type %s with response %s is %s", (Ds_TransactionType, Ds_Response, status) => {
    const [fact] = readFacts({ Ds_TransactionType, Ds_Response });
    expect(fact.status).toBe(status);
    expect(fact.reversals).toBeUndefined();
  });

  test.each(["", " ", null, undefined, "00000", "0x0", false])("response %j is not read as approved", (Ds_Response) => {
    expect(() => readFacts({ Ds_Response })).toThrow(PayloadParseError);
  });

  test.each([
    ["3", "0900", "taken"],
    ["45", "0400", "taken"],
    ["46", "0400", "undone"],
  ])("type %s with response %s is a refund %s", (Ds_TransactionType, Ds_Response, state) => {
    const [fact] = readFacts({ Ds_TransactionType, Ds_Response, Ds_Amount: "500" });
    expect(fact.status).toBeUndefined();
    expect(fact.reversals).toMatchObject([{ kind: "refund", amount: "5", state }]);
  });

  test("a declined refund says nothing about the payment", () => {
    expect(readFacts({ Ds_TransactionType: "3", Ds_Response: "0950" })).toEqual([]);
  });

  test("equal refunds are distinguished by day, minute and authorisation code", () => {
    const readRefund = (changes) =>
      readFacts({ Ds_TransactionType: "3", Ds_Response: "0900", ...changes })[0].reversals[0].id;
    const others = [{}, { Ds_Date: "15%2F03%2F2026" }, { Ds_Hour: "09%3A31" }, { Ds_AuthorisationCode: "1" }];
    expect(new Set(others.map(readRefund)).size).toBe(4);
    expect(readRefund({ Ds_Date: "03/11/2027", Ds_Hour: "09:30" })).toBe(readRefund({}));
  });

  test.each([
    ["caf%C3%A9+n%C2%BA+1", "café nº 1"],
    ["100%", "100%"],
    ["a%2Bb%", "a+b%"],
    ["", undefined],
  ])("merchant data %j is the reference %j", (Ds_MerchantData, reference) => {
    expect(readFacts({ Ds_MerchantData }, { reference: "Ds_MerchantData" })[0].reference).toBe(reference);
  });

  test("merchant code and terminal are compared as numbers", () => {
    const source = { account: "0999008881", terminal: "1" };
    expect(readFacts({}, source)[0].account).toBe(source.account);
    expect(readFacts({ Ds_Terminal: "002" }, source)[0].account).not.toBe(source.account);
    expect(readFacts({ Ds_MerchantCode: "999008882" }, source)[0].account).not.toBe(source.account);
  });

  test("currency numbers and exponents agree with redsys-easy", () => {
    for (const [currency, { num, decimals }] of Object.entries(CURRENCIES)) {
      const [fact] = readFacts({ Ds_Currency: num, Ds_Amount: "1000" });
      // ISO 4217 reassigned 532 from ANG to XCG, which redsys-easy predates.
      expect(fact).toMatchObject({
        currency: currency === "ANG" ? "XCG" : currency,
        amount: String(10 ** (3 - decimals)),
      });
    }
    expect(() => readFacts({ Ds_Currency: "000" })).toThrow(/Ds_Currency/);
  });
});

describe("signing", () => {
  test("any reference survives in merchant data", () => {
    const byData = createRedsysAdapter({ reference: "Ds_MerchantData" });
    fc.assert(
      fc.property(fc.string({ unit: "binary", minLength: 1 }), fc.stringMatching(/^\d{1,20}$/), (reference, id) => {
        const request = byData.sign({ ...sample, id, reference }, 0);
        expect(byData.verify(request, 0).ok).toBe(true);
        expect(byData.read(request).facts).toMatchObject([{ id: request.paymentId, reference }]);
      }),
      { seed: 3 },
    );
  });

  test.each([{ reference: "much too long for an order" }, { currency: "USDT" }, { amount: "0.001" }])(
    "refuses %j",
    (changes) => expect(() => adapter.sign({ ...sample, ...changes }, 0)).toThrow(UnsupportedSampleError),
  );
});
