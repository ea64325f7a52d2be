import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { adyen } from "../../../../src/providers/adyen/index.js";
import { InvalidOptionError, PayloadParseError, UnsupportedSampleError } from "../../../../src/providers/provider.js";
import {
  ACCOUNT,
  createAdyenAdapter,
  createItem,
  createModification,
  createNotification,
  getItems,
  KEY,
  PAYMENT,
  sdkValidator,
} from "../../../support/providers/adyen/events.js";

const adapter = createAdyenAdapter();
const manual = createAdyenAdapter({ capture: "manual" });
const verifyItems = (...items) => adapter.verify(createNotification(...items), 0);
const readItemFact = (firstItem, byAdapter = adapter) => byAdapter.read(createNotification(firstItem)).facts[0];
const sample = { id: "7", status: "succeeded", amount: "25.99", currency: "EUR", paidAt: 1773480600000 };

describe("signatures", () => {
  test("Adyen's published vector verifies", () => {
    const published = {
      pspReference: "7914073381342284",
      merchantAccountCode: "TestMerchant",
      merchantReference: "TestPayment-1407325143704",
      amount: { value: 1130, currency: "EUR" },
      eventCode: "AUTHORISATION",
      success: "true",
      additionalData: { hmacSignature: "coqCmt/IZ4E3CzPvMY8zTjQVL5hYJUiBRg8UU+iCWo0=" },
    };
    const secrets = [KEY, "44782DEF547AAA06C910C43932B1EB0C71FC68D9D0C057550C48EC2ACF6BA056"];
    expect(createAdyenAdapter({ secrets }).verify(createNotification(published), 0)).toEqual({ ok: true, secret: 1 });
    expect(verifyItems(published)).toMatchObject({ reason: "signature_wrong" });
  });

  test("signatures match Adyen's library in both directions, with colons and backslashes unescaped", () => {
    fc.assert(
      fc.property(fc.string({ unit: "binary" }), (text) => {
        const reference = `shop:\\${text}`;
        expect(verifyItems(createItem({ merchantReference: reference })).ok).toBe(true);
        expect(readItemFact(createItem({ merchantReference: reference })).reference).toBe(reference);
        const ownRequest = getItems(manual.sign({ ...sample, reference }, 0));
        expect(ownRequest.map((signed) => sdkValidator.validateHMAC(signed, KEY))).toEqual([true, true]);
      }),
      { seed: 1 },
    );
  });

  test("text cannot move across a colon into another field", () => {
    const moved = { ...createItem(), merchantAccountCode: `${ACCOUNT}:shop`, merchantReference: "1042" };
    expect(sdkValidator.validateHMAC(moved, KEY)).toBe(true);
    expect(verifyItems(moved)).toMatchObject({ reason: "signature_malformed" });
  });

  test.each([{ success: true }, { pspReference: [PAYMENT] }, { amount: { value: [2599], currency: "EUR" } }])(
    "%j joins to the signed text but has the wrong type",
    (changes) => {
      expect(sdkValidator.validateHMAC({ ...createItem(), ...changes }, KEY)).toBe(true);
      expect(verifyItems({ ...createItem(), ...changes })).toMatchObject({ reason: "signature_malformed" });
    },
  );

  test("every item of a batch must verify", () => {
    const changed = { ...createItem(), merchantReference: "other" };
    expect(verifyItems(createItem(), createModification("REFUND", "R1")).ok).toBe(true);
    expect([verifyItems(createItem(), changed).ok, verifyItems(changed, createItem()).ok, verifyItems().ok]).toEqual([
      false,
      false,
      false,
    ]);
  });

  test("the whole-body signature of Adyen's other webhooks is not accepted", () => {
    const request = createNotification({ ...createItem(), additionalData: {} });
    const headers = { hmacsignature: sdkValidator.calculateHmac(String(request.body), KEY) };
    expect(adapter.verify({ ...request, headers }, 0)).toMatchObject({ reason: "signature_missing" });
  });

  test("no body makes it throw", () => {
    fc.assert(
      fc.property(fc.jsonValue(), fc.uint8Array(), (value, bytes) => {
        expect(verifyItems(value).ok).toBe(false);
        expect(adapter.verify({ headers: {}, query: "", body: Buffer.from(bytes) }, 0).ok).toBe(false);
      }),
      { seed: 2 },
    );
  });
});

describe("configuration", () => {
  test.each(["not hex", KEY.slice(1), KEY.slice(2), `${KEY.slice(2)}zz`])("refuses the key %j", (key) => {
    expect(() => createAdyenAdapter({ secrets: [KEY, key] })).toThrow(InvalidOptionError);
  });

  test("capture has no default", () => {
    expect(adyen.options.safeParse({}).error?.message).toMatch(/capture delay/);
  });
});

describe("reading", () => {
  test("reads a successful authorisation", () => {
    const paid = { status: "succeeded", amount: "25.99", currency: "EUR" };
    expect(readItemFact(createItem())).toEqual({ id: PAYMENT, account: ACCOUNT, reference: "shop:1042", ...paid });
  });

  test("nothing unsigned changes the facts or the event's key", () => {
    const signed = createItem();
    const additionalData = { ...signed.additionalData, shopperEmail: "x@example.org", "metadata.reference": "other" };
    const altered = { ...signed, eventDate: "2020-01-01T00:00:00Z", paymentMethod: "ideal", additionalData };
    const body = Buffer.from(
      String(createNotification(altered, altered).body).replace('"live":"true"', '"live":"false"'),
    );
    expect(adapter.verify({ headers: {}, query: "", body }, 0).ok).toBe(true);
    expect(adapter.read({ body })).toEqual(adapter.read(createNotification(signed)));
  });

  test("a batch has one key in any order, and a changed outcome has another", () => {
    const getEventKey = (...items) => adapter.read(createNotification(...items)).key;
    expect(getEventKey(createItem(), createModification("REFUND", "R1"))).toBe(
      getEventKey(createModification("REFUND", "R1"), createItem()),
    );
    expect(getEventKey(createItem())).not.toBe(getEventKey(createItem({ success: "false" })));
  });

  test('success "false" is a failure, and any other value is unreadable', () => {
    expect(readItemFact(createItem({ success: "false" })).status).toBe("failed");
    expect(() => readItemFact(createItem({ success: "yes" }))).toThrow(PayloadParseError);
  });

  test.each(["CAPTURE", "REFUND", "CANCELLATION", "CANCEL_OR_REFUND"])("an unsuccessful %s gives no fact", (code) => {
    expect(readItemFact(createModification(code, "M1", 2599, { success: "false" }), manual)).toBeUndefined();
  });

  test("with manual capture the authorisation gives the reference and the capture the amount", () => {
    expect(readItemFact(createItem(), manual)).toMatchObject({ status: "pending", reference: "shop:1042" });
    const capture = readItemFact(createModification("CAPTURE", "C1", 2000), manual);
    expect(capture).toMatchObject({ id: PAYMENT, status: "succeeded", amount: "20" });
    expect(capture.reference).toBeUndefined();
  });

  test.each([
    ["REFUND", "refund", "taken"],
    ["CAPTURE_FAILED", "refund", "taken"],
    ["REFUND_FAILED", "refund", "undone"],
    ["REFUNDED_REVERSED", "refund", "undone"],
    ["REQUEST_FOR_INFORMATION", "dispute", "noted"],
    ["NOTIFICATION_OF_CHARGEBACK", "dispute", "noted"],
    ["DISPUTE_OPENED_WITH_CHARGEBACK", "dispute", "taken"],
    ["CHARGEBACK", "dispute", "taken"],
    ["DISPUTE_DEFENSE_PERIOD_ENDED", "dispute", "taken"],
    ["CHARGEBACK_REVERSED", "dispute", "undone"],
    ["SECOND_CHARGEBACK", "dispute", "taken"],
    ["PREARBITRATION_WON", "dispute", "undone"],
    ["PREARBITRATION_LOST", "dispute", "taken"],
    ["SCHEME_ARBITRATION_WON", "dispute", "undone"],
    ["SCHEME_ARBITRATION_LOST", "dispute", "taken"],
  ])('%s with success "true" is a %s, %s', (code, kind, state) => {
    const fact = readItemFact(createModification(code, "M1", 500));
    expect(fact).toMatchObject({ id: PAYMENT, aliases: ["M1"], reversals: [{ kind, id: "M1", amount: "5", state }] });
    expect(fact.status).toBeUndefined();
  });

  test.each(["CANCELLATION", "TECHNICAL_CANCEL", "EXPIRE"])(
    "%s takes money back only if it counted as paid",
    (code) => {
      expect(readItemFact(createModification(code, "M1"))).toMatchObject({
        status: "failed",
        reversals: [{ state: "taken" }],
      });
      expect(readItemFact(createModification(code, "M1"), manual)).toMatchObject({
        status: "failed",
        reversals: undefined,
      });
    },
  );

  test("CANCEL_OR_REFUND reverses the whole payment", () => {
    const { reversals } = readItemFact(createModification("CANCEL_OR_REFUND", "M1", 0), manual);
    expect(reversals).toEqual([{ kind: "refund", id: "M1", state: "taken" }]);
  });

  test("a dispute event with no original reference uses its own id", () => {
    const fact = readItemFact(createModification("CHARGEBACK_REVERSED", "D1", 2599, { originalReference: undefined }));
    expect(fact).toMatchObject({ id: "D1", aliases: undefined, reversals: [{ id: "D1" }] });
  });

  test.each(["REPORT_AVAILABLE", "NOTIFICATION_OF_FRAUD", "SOMETHING_NEW"])(
    "%s is accepted, with no facts",
    (eventCode) => {
      const other = createItem({ eventCode, amount: {} });
      expect(verifyItems(other).ok).toBe(true);
      expect(adapter.read(createNotification(other))).toMatchObject({ type: eventCode, facts: [] });
      expect(adapter.reply?.body).toBe("[accepted]");
    },
  );

  test.each([
    ["EUR", "123.45"],
    ["JPY", "12345"],
    ["KWD", "12.345"],
    ["CLP", "123.45"],
    ["ISK", "123.45"],
    ["CVE", "12345"],
    ["IDR", "12345"],
  ])("12345 minor units of %s are %s", (currency, amount) => {
    expect(readItemFact(createItem({ amount: { value: 12345, currency } })).amount).toBe(amount);
    expect(getItems(adapter.sign({ ...sample, amount, currency }, 0))[0].amount.value).toBe(12345);
  });

  test("an amount past 2^53 stays exact", () => {
    const request = adapter.sign({ ...sample, amount: "90071992547409.93" }, 0);
    expect(adapter.verify(request, 0).ok).toBe(true);
    expect(adapter.read(request).facts[0].amount).toBe("90071992547409.93");
  });

  test.each([{ status: "pending" }, { currency: "USDT" }, { amount: "0.001" }])("%j cannot be signed", (changes) => {
    expect(() => adapter.sign({ ...sample, ...changes }, 0)).toThrow(UnsupportedSampleError);
  });
});
