import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { paypal } from "../../../../src/providers/paypal/index.js";
import { PayloadParseError, ProviderApiError } from "../../../../src/providers/provider.js";
import { DAY_MS } from "../../../support/clock.js";
import { createJsonResponse } from "../../../support/mock-server.js";
import {
  createAdapter,
  createSkippingClock,
  fetchPointer,
  listAll,
  NOW,
  signal,
} from "../../../support/providers/adapter.js";
import {
  ACCOUNT,
  createCapture,
  createDispute,
  createRefund,
  createResolution,
  startPayPalMock,
  toEuros,
} from "../../../support/providers/paypal/mock.js";

let mock: Awaited<ReturnType<typeof startPayPalMock>>;
beforeEach(async () => {
  mock = await startPayPalMock();
  mock.putCapture(createCapture("C1"));
});
afterEach(() => mock.close());

const createTestAdapter = (source = {}, tools = {}) =>
  createAdapter(paypal, { secrets: ["8PT597110X687430L"], account: ACCOUNT, api: mock.api, ...source }, tools);
const readEvent = (event: object) => createTestAdapter().read({ body: Buffer.from(JSON.stringify(event)) });

async function fetchEventFacts(type: string, resource: object, source = {}) {
  const { pointer } = readEvent(mock.emit(type, resource));
  return pointer && createTestAdapter(source).api?.fetch?.(pointer, signal);
}

describe("captures", () => {
  test.each([
    ["COMPLETED", "succeeded", []],
    ["PARTIALLY_REFUNDED", "succeeded", []],
    ["REFUNDED", "succeeded", [{ kind: "refund", state: "taken" }]],
    ["PENDING", "pending", []],
    ["DECLINED", "failed", []],
    ["FAILED", "failed", []],
    ["BRAND_NEW", "unclear", []],
  ])("the API's %s is %s, whatever the event claims", async (status, expected, reversals) => {
    mock.putCapture(createCapture("C1", { status }));
    const claim = createCapture("C1", { amount: toEuros("999.00"), custom_id: "ord-9" });
    expect(await fetchEventFacts("PAYMENT.CAPTURE.COMPLETED", claim)).toMatchObject([
      { id: "C1", status: expected, amount: "25.99", currency: "EUR", reference: "ord-1", account: ACCOUNT, reversals },
    ]);
  });

  test.each(["DENIED", "DECLINED", "PENDING"])("PAYMENT.CAPTURE.%s points at the capture", (name) => {
    expect(readEvent(mock.emit(`PAYMENT.CAPTURE.${name}`, createCapture("C1"))).pointer).toEqual({
      kind: "capture",
      id: "C1",
    });
  });

  test.each(["CHECKOUT.ORDER.APPROVED", "PAYMENT.SALE.PENDING"])("%s is no payment", (type) => {
    expect(readEvent(mock.emit(type, createCapture("C1")))).toEqual({ type, facts: [] });
  });

  test("a capture that names no payee has no account", async () => {
    mock.putCapture(createCapture("C1", { payee: undefined }));
    expect(await fetchPointer(createTestAdapter(), "capture", "C1")).toMatchObject([{ account: undefined }]);
  });

  test("the reference can be the invoice id, and forints have no decimals", async () => {
    mock.putCapture(createCapture("C1", { invoice_id: "inv-1", amount: { currency_code: "HUF", value: "1500" } }));
    const facts = await fetchPointer(createTestAdapter({ reference: "invoice_id" }), "capture", "C1");
    expect(facts).toMatchObject([{ reference: "inv-1", amount: "1500", currency: "HUF" }]);
  });

  test("an order's id gives each of its captures, and none while it is only approved", async () => {
    mock.putCapture(createCapture("C2"));
    mock.objects.set("/v2/checkout/orders/O1", {
      purchase_units: [{ payments: { captures: [{ id: "C1" }, { id: "C2" }] } }],
    });
    mock.objects.set("/v2/checkout/orders/O2", { status: "APPROVED", purchase_units: [{}] });
    const fetchById = (id: string) => createTestAdapter().api?.byId?.(id, {}, signal);
    expect(await fetchById("O1")).toMatchObject([{ id: "C1" }, { id: "C2" }]);
    expect([await fetchById("O2"), await fetchById("O3")]).toEqual([[], []]);
  });

  test.each(["../orders/O1", "C1?a=b", "..", ""])("the id %j is never requested", async (id) => {
    expect(() => readEvent(mock.emit("PAYMENT.CAPTURE.COMPLETED", { id }))).toThrow(PayloadParseError);
    expect(await createTestAdapter().api?.byId?.(id, {}, signal)).toEqual([]);
    expect(mock.calls).toEqual([]);
  });
});

describe("reversals", () => {
  test.each([
    ["COMPLETED", "taken"],
    ["PENDING", "taken"],
    ["FAILED", "undone"],
    ["CANCELLED", "undone"],
  ])("a %s refund is %s from the capture that PayPal links it to", async (status, state) => {
    mock.putRefund(createRefund("R1", "C1", "5.00", { status }));
    expect(await fetchEventFacts("PAYMENT.CAPTURE.REFUNDED", createRefund("R1", "C9", "25.99"))).toMatchObject([
      { id: "C1", status: "succeeded", reversals: [{ kind: "refund", id: "R1", amount: "5", state }] },
    ]);
  });

  test("a reversal that is no refund to the API is read from PayPal's copy of the event", async () => {
    expect(await fetchEventFacts("PAYMENT.CAPTURE.REVERSED", createRefund("V1", "C1", "-5.00"))).toMatchObject([
      { id: "C1", reversals: [{ kind: "dispute", incrementId: "V1", amount: "5", state: "taken" }] },
    ]);
  });

  test("a reversal that PayPal never made is unknown, even under a real event's id", async () => {
    const { id } = mock.emit("PAYMENT.CAPTURE.REFUNDED", createRefund("R1", "C1", "5.00"));
    for (const event of [id, "WH-MADE-UP"])
      expect(
        await createTestAdapter().api?.fetch?.({ kind: "reversal", id: "V1", context: { event } }, signal),
      ).toBeNull();
  });

  test.each([
    [{ dispute_life_cycle_stage: "INQUIRY" }, { state: "noted" }],
    [{ dispute_life_cycle_stage: "INQUIRY", ...createResolution("CANCELED_BY_BUYER") }, { state: "noted" }],
    [{}, { state: "taken", amount: "20" }],
    [{ dispute_amount: { currency_code: "USD", value: "3.00" } }, { state: "taken", amount: undefined }],
    [createResolution("RESOLVED_BUYER_FAVOUR"), { state: "taken" }],
    [createResolution("ACCEPTED"), { state: "taken" }],
    [createResolution("RESOLVED_SELLER_FAVOUR"), { state: "undone" }],
    [createResolution("CANCELED_BY_BUYER"), { state: "undone" }],
    [createResolution("DENIED"), { state: "undone" }],
    [createResolution("RESOLVED_WITH_PAYOUT"), { state: "undone", note: expect.stringContaining("PAYOUT") }],
    [createResolution("NONE"), { state: "undone", note: expect.stringContaining("NONE") }],
  ])("a dispute with %j", async (fields, expected) => {
    mock.putDispute(createDispute("PP-D-1", "C1", "20.00", fields));
    expect(await fetchEventFacts("CUSTOMER.DISPUTE.UPDATED", { dispute_id: "PP-D-1" })).toMatchObject([
      { id: "C1", reversals: [{ kind: "dispute", id: "PP-D-1", ...expected }] },
    ]);
  });

  test("an appeal comes after the win that it contests", async () => {
    const steps = [];
    for (const fields of [
      {},
      createResolution("RESOLVED_SELLER_FAVOUR"),
      { dispute_life_cycle_stage: "PRE_ARBITRATION" },
    ]) {
      mock.putDispute(createDispute("PP-D-1", "C1", "20.00", fields));
      steps.push((await fetchPointer(createTestAdapter(), "dispute", "PP-D-1"))?.[0]?.reversals?.[0]?.step ?? 0);
    }
    expect(steps).toEqual([...new Set(steps)].sort((a, b) => a - b));
  });
});

describe("token", () => {
  const countTokenCalls = () => mock.getPaths().filter((path) => path === "/v1/oauth2/token").length;

  test("is shared, and renewed when it expires or is revoked", async () => {
    const clock = createSkippingClock();
    const shop = createTestAdapter({}, { clock });
    const fetchConcurrently = async () => {
      const results = await Promise.all([1, 2, 3].map(() => fetchPointer(shop, "capture", "C1")));
      expect(results.flat()).toMatchObject([{ id: "C1" }, { id: "C1" }, { id: "C1" }]);
      return countTokenCalls();
    };
    expect([await fetchConcurrently(), await fetchConcurrently()]).toEqual([1, 1]);
    clock.time += DAY_MS;
    expect(await fetchConcurrently()).toBe(2);
    mock.tokens.clear();
    expect(await fetchConcurrently()).toBe(3);
  });

  test.each([401, 404])("a %i for it is a failure, not an unknown capture", async (status) => {
    const shop = createTestAdapter();
    mock.intercept = () => createJsonResponse(status, {});
    await expect(fetchPointer(shop, "capture", "C1")).rejects.toThrow(ProviderApiError);
    mock.intercept = undefined;
    expect(await fetchPointer(shop, "capture", "C1")).toHaveLength(1);
  });
});

describe("recovery", () => {
  const addCaptures = (count: number) => {
    for (let n = 0; n < count; n++) {
      mock.putCapture(createCapture(`N${n}`));
      mock.emit("PAYMENT.CAPTURE.COMPLETED", createCapture(`N${n}`));
    }
  };

  test("follows the window's events to the captures as they are now", async () => {
    mock.emit("PAYMENT.CAPTURE.COMPLETED", createCapture("C0"), NOW - 2 * DAY_MS);
    mock.emit("CHECKOUT.ORDER.APPROVED", { id: "O1" });
    mock.emit("PAYMENT.CAPTURE.COMPLETED", createCapture("C1"));
    mock.putCapture(createCapture("C1", { status: "REFUNDED" }));
    expect(await listAll(createTestAdapter(), NOW - DAY_MS)).toMatchObject([
      { id: "C1", reversals: [{ kind: "refund" }] },
    ]);
  });

  test("reads every page, and the token never follows a link to another origin", async () => {
    const other = await startPayPalMock();
    mock.linkOrigin = other.url;
    addCaptures(101);
    expect(await listAll(createTestAdapter(), NOW - DAY_MS)).toHaveLength(101);
    expect(other.calls).toEqual([]);
    await other.close();
  });

  test("a page that fails, or leads back to itself, fails the sweep", async () => {
    addCaptures(101);
    mock.intercept = ({ url }) => (url.searchParams.has("index") ? createJsonResponse(500, {}) : undefined);
    await expect(listAll(createTestAdapter(), NOW - DAY_MS)).rejects.toThrow(/answered 500/);
    mock.intercept = ({ url }) =>
      url.search ? createJsonResponse(200, { events: [], links: [{ rel: "next", href: url.href }] }) : undefined;
    await expect(listAll(createTestAdapter(), NOW - DAY_MS)).rejects.toThrow(/leads back/);
  });
});
