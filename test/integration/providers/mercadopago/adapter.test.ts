import { createHmac } from "node:crypto";
import * as fc from "fast-check";
import { WebhookSignatureValidator } from "mercadopago";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import type { Amount } from "../../../../src/domain/money/amount.js";
import { mercadopago } from "../../../../src/providers/mercadopago/index.js";
import type { Accepted, WebhookRequest } from "../../../../src/providers/provider.js";
import { DAY_MS } from "../../../support/clock.js";
import { createJsonResponse } from "../../../support/mock-server.js";
import {
  createAdapter,
  createSkippingClock,
  fetchPointer,
  listAll,
  NOW,
  signal,
  toIsoTime,
} from "../../../support/providers/adapter.js";
import { createNotification } from "../../../support/providers/mercadopago/fixture.js";
import {
  ACCOUNT,
  createMercadoPagoPayment,
  startMercadoPagoMock,
  TOKEN,
  toJsonNumber,
} from "../../../support/providers/mercadopago/mock.js";

const SECRET = "demo-secret";
let mock: Awaited<ReturnType<typeof startMercadoPagoMock>>;
beforeEach(async () => {
  mock = await startMercadoPagoMock();
});
afterEach(() => mock.close());

const createTestAdapter = (source = {}, tools = {}) =>
  createAdapter(
    mercadopago,
    { secrets: [SECRET], account: ACCOUNT, api: { key: TOKEN, url: mock.url }, ...source },
    tools,
  );
const verifyRequest = (request: WebhookRequest) => createTestAdapter().verify(request, NOW) as Accepted;
const receiveNotification = (request: WebhookRequest) =>
  createTestAdapter().read({ body: request.body, signed: verifyRequest(request).signed });
const computeHmac = (text: string) => createHmac("sha256", SECRET).update(text).digest("hex");

async function fetchPayment(fields: object, source = {}) {
  mock.put(createMercadoPagoPayment("1", fields));
  return (await fetchPointer(createTestAdapter(source), "payment", "1"))?.[0];
}

function isAcceptedBySdk({ headers, query }: WebhookRequest): boolean {
  const dataId = new URLSearchParams(query).get("data.id");
  try {
    WebhookSignatureValidator.validate({
      xSignature: headers["x-signature"],
      xRequestId: headers["x-request-id"],
      dataId,
      secret: SECRET,
    });
    return true;
  } catch {
    return false;
  }
}

describe("signature", () => {
  test("agrees with Mercado Pago's SDK, whichever parts are sent and however old the time", () => {
    const part = fc.stringMatching(/^[A-Za-z0-9-]{0,12}$/);
    const ts = fc.constantFrom("1773480600", "1773480600123", "1");
    const property = fc.property(part, part, ts, fc.boolean(), (id, requestId, ts, intact) => {
      const manifest = [id && `id:${id}`, requestId && `request-id:${requestId}`, `ts:${ts}`].filter(Boolean).join(";");
      const headers = {
        "x-request-id": requestId,
        "x-signature": `ts=${ts}, v1=${computeHmac(manifest + (intact ? ";" : ""))}`,
      };
      const request = { headers, query: `type=payment&data.id=${id}`, body: Buffer.alloc(0) };
      expect([verifyRequest(request).ok, isAcceptedBySdk(request)]).toEqual([intact, intact]);
    });
    fc.assert(property, { seed: 8, numRuns: 200 });
  });

  test("the SDK accepts what we sign", () => {
    const signedRequest = createTestAdapter().sign(
      { id: "7", status: "succeeded", amount: "5" as Amount, currency: "MXN", paidAt: NOW },
      NOW,
    );
    expect(isAcceptedBySdk(signedRequest)).toBe(true);
    expect(receiveNotification(signedRequest).pointer).toEqual({ kind: "payment", id: "7" });
  });

  test("an id with letters may have been signed in lower case", () => {
    expect(verifyRequest({ ...createNotification("ord01", SECRET), query: "data.id=ORD01" }).ok).toBe(true);
  });

  test("the request id cannot be moved into the id", () => {
    const { headers, body } = createNotification("1", SECRET);
    const request = { headers: { "x-signature": headers["x-signature"] }, query: "data.id=1;request-id:req-1", body };
    expect(verifyRequest(request).ok).toBe(false);
  });

  test("legacy IPN and QR calls, which cannot be verified, are refused", () => {
    const ipn = { ...createNotification("1", SECRET), query: "topic=payment&id=1" };
    expect(verifyRequest(ipn)).toMatchObject({ reason: "signature_wrong" });
    expect(verifyRequest({ ...ipn, headers: {} })).toMatchObject({ reason: "signature_missing" });
  });
});

describe("notification", () => {
  test("points at the signed id, whatever the body says", () => {
    const genuine = createNotification("1", SECRET);
    const body = Buffer.from('{"id":5,"type":"payment","live_mode":false,"user_id":9,"data":{"id":"2"}}');
    expect(receiveNotification({ ...genuine, body })).toEqual(receiveNotification(genuine));
    expect(receiveNotification(genuine)).toMatchObject({ facts: [], pointer: { kind: "payment", id: "1" } });
  });

  test("a copy under another topic has another key", () => {
    expect(receiveNotification(createNotification("1", SECRET, "x")).key).not.toBe(
      receiveNotification(createNotification("1", SECRET)).key,
    );
  });

  test("a signature that binds no id gives no pointer", () => {
    const headers = { "x-signature": `ts=1,v1=${computeHmac("ts:1;")}` };
    expect(() => receiveNotification({ ...createNotification("1", SECRET), query: "", headers })).toThrow(
      /no data\.id/,
    );
  });

  test("ids of the Orders API, and other text, never reach /v1/payments", async () => {
    const { pointer, facts } = receiveNotification(createNotification("ORD01", SECRET, "order"));
    expect([pointer, facts]).toMatchObject([undefined, [{ id: "ORD01", status: "unclear" }]]);
    expect(() => receiveNotification(createNotification("ORD01", SECRET))).toThrow(/Orders API/);
    for (const id of ["ORD01", "search", "1/refunds", "../1", ""])
      expect(await createTestAdapter().api?.byId?.(id, {}, signal)).toEqual([]);
    expect(mock.calls).toEqual([]);
  });

  test("an id typed into the simulator is unknown", async () => {
    expect(await fetchPointer(createTestAdapter(), "payment", "123456")).toBeNull();
  });

  test.each([
    ["topic_chargebacks_wh", { payment_id: 1 }],
    ["chargebacks", { payments: [1] }],
  ])("%s leads to the payment", async (topic, chargeback) => {
    mock.put(createMercadoPagoPayment("1", { status: "charged_back", status_detail: "in_process" }));
    mock.chargebacks.set("77", chargeback);
    expect(receiveNotification(createNotification("77", SECRET, topic)).pointer).toEqual({
      kind: "chargeback",
      id: "77",
    });
    expect(await fetchPointer(createTestAdapter(), "chargeback", "77")).toMatchObject([
      { id: "1", reversals: [{ state: "taken" }] },
    ]);
  });
});

describe("payment", () => {
  test.each([
    ["approved", "accredited", "succeeded", []],
    ["pending", "", "pending", []],
    ["in_process", "", "pending", []],
    ["authorized", "", "pending", []],
    ["rejected", "", "failed", []],
    ["cancelled", "expired", "failed", []],
    ["brand_new", "", "unclear", []],
    ["refunded", "", "succeeded", [{ kind: "refund", amount: "2599.5", state: "taken" }]],
    ["in_mediation", "", "succeeded", [{ kind: "dispute", state: "noted" }]],
    ["charged_back", "in_process", "succeeded", [{ kind: "dispute", state: "taken" }]],
    ["charged_back", "settled", "succeeded", [{ state: "undone", note: expect.stringContaining("settled") }]],
    ["charged_back", "reimbursed", "succeeded", [{ state: "undone", note: expect.stringContaining("reimbursed") }]],
  ])("%s %s is %s", async (status, status_detail, expected, reversals) => {
    expect(await fetchPayment({ status, status_detail })).toMatchObject({ status: expected, reversals });
  });

  test("amounts and ids keep their digits", async () => {
    mock.put(createMercadoPagoPayment("9007199254740993", { transaction_amount: toJsonNumber("19.99") }));
    const facts = await fetchPointer(createTestAdapter(), "payment", "9007199254740993");
    expect(facts).toMatchObject([{ id: "9007199254740993", amount: "19.99", currency: "MXN" }]);
    expect(await fetchPayment({ transaction_amount: 15000, currency_id: "CLP" })).toMatchObject({ amount: "15000" });
  });

  test("partial refunds have ids, and a running total is added only if the list is incomplete", async () => {
    const refunds = [
      { id: 11, amount: 10, status: "approved" },
      { id: 12, amount: 15, status: "rejected" },
    ];
    const listed = [
      { id: "11", amount: "10", state: "taken" },
      { id: "12", amount: "15", state: "undone" },
    ];
    expect(await fetchPayment({ refunds, transaction_amount_refunded: 10 })).toMatchObject({ reversals: listed });
    expect(await fetchPayment({ transaction_amount_refunded: 10 })).toMatchObject({ reversals: [{ amount: "10" }] });
  });

  test("mode and payee come from the reply", async () => {
    expect(await fetchPayment({ live_mode: false, collector_id: 9 })).toMatchObject({ mode: "test", account: "9" });
    expect(await fetchPayment({ collector_id: undefined })).toMatchObject({ account: undefined });
  });

  test("the reference is read from one place only", async () => {
    const metadata = { order_id: "ord-2" };
    expect((await fetchPayment({ metadata }, { reference: "metadata.order_id" }))?.reference).toBe("ord-2");
    expect((await fetchPayment({ metadata, external_reference: null }))?.reference).toBeUndefined();
  });

  test("waits for as long as a 429 asks", async () => {
    const clock = createSkippingClock();
    mock.put(createMercadoPagoPayment("1"));
    mock.intercept = () => (mock.calls.length === 1 ? createJsonResponse(429, {}, { "retry-after": "7" }) : undefined);
    expect(await fetchPointer(createTestAdapter({}, { clock }), "payment", "1")).toHaveLength(1);
    expect(clock.time - NOW).toBe(7000);
  });
});

describe("recovery", () => {
  const addPayments = (count: number, timeOf: (n: number) => number) => {
    for (let n = 1; n <= count; n++)
      mock.put(createMercadoPagoPayment(String(n), { date_last_updated: toIsoTime(timeOf(n)) }));
  };
  const listIds = async () => new Set((await listAll(createTestAdapter(), NOW - DAY_MS)).map(({ id }) => id));

  test("one reference can have many payments", async () => {
    addPayments(35, () => NOW);
    mock.put(createMercadoPagoPayment("99", { external_reference: "ord-2" }));
    expect(await createTestAdapter().api?.byReference?.("ord-1", signal)).toHaveLength(35);
  });

  test("reads more than a page of payments that changed at one instant", async () => {
    addPayments(100, (n) => NOW - (n > 20 && n < 95 ? 50 : n) * 1000);
    expect((await listIds()).size).toBe(100);
  });

  test("skips nothing when a payment already read leaves the window", async () => {
    addPayments(70, (n) => NOW - 100_000 + n * 1000);
    mock.intercept = () => {
      if (mock.calls.length === 2)
        mock.put(createMercadoPagoPayment("1", { date_last_updated: toIsoTime(NOW + 1000) }));
      return undefined;
    };
    expect((await listIds()).size).toBe(70);
  });

  test("a page that fails or is empty fails the sweep", async () => {
    addPayments(40, (n) => NOW - n * 1000);
    mock.intercept = () => (mock.calls.length > 1 ? createJsonResponse(403, {}) : undefined);
    await expect(listIds()).rejects.toThrow(/answered 403/);
    mock.intercept = () => createJsonResponse(200, { paging: { total: 40 }, results: [] });
    await expect(listIds()).rejects.toThrow(/stopped after 0 of 40/);
  });
});

test("names each missing or invalid option", () => {
  expect(() => createTestAdapter({ api: undefined })).toThrow(/access token/);
  expect(() => createTestAdapter({ account: "shop@example.org" })).toThrow(/collector_id/);
});
