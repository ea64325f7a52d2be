import { expect, onTestFinished, test } from "vitest";
import { DAY_MS, HOUR_MS, START_TIME } from "../../../support/clock.js";
import { createJsonResponse } from "../../../support/mock-server.js";
import {
  createMercadoPagoPayment,
  ACCOUNT as MP_ACCOUNT,
  startMercadoPagoMock,
  TOKEN,
} from "../../../support/providers/mercadopago/mock.js";
import { createPayment, createRefund, KEY, startMollieMock } from "../../../support/providers/mollie/mock.js";
import { createPaddleAdapter } from "../../../support/providers/paddle/events.js";
import { API_KEY, startPaddleMock } from "../../../support/providers/paddle/mock.js";
import { ACCOUNT, createCapture, createDispute, startPayPalMock } from "../../../support/providers/paypal/mock.js";
import { createCheckout } from "../../../support/providers/stripe/objects.js";
import {
  createGatewayOrder,
  createGatewaySource,
  createMockPayment,
  getRecoveryStatus,
  openPayRequestApp,
  openStripeApp,
  runSweep,
  toIso,
  USDT,
} from "../../../support/recovery.js";
import { describeEachStore, TERMS, type TestApp } from "../../../support/test-app.js";

const NOW = toIso(START_TIME);
const EUR = { amount: "25.99", currency: "EUR" };

/** Sweeps twice, and expects the readable payment to be delivered beside `reviewCount` reviews. */
async function expectSweepContinues(app: TestApp, reviewCount = 1) {
  for (const _ of [1, 2]) await runSweep(app);
  expect(await getRecoveryStatus(app)).toMatchObject({ failing: null, readUntil: toIso(app.clock.now()) });
  expect(await app.getReviewReasons()).toEqual(Array(reviewCount).fill("unreadable_event"));
  expect(app.delivered.map(({ order }) => order.reference)).toEqual(["ord-1"]);
}

describeEachStore("an unreadable row", (open) => {
  async function openSource(source: object, terms: object, mock?: { close(): Promise<void> }) {
    if (mock) onTestFinished(mock.close);
    const app = await open({ sources: { shop: { since: NOW, ...source } as never }, start: false });
    await app.paidonce.orders.put("ord-1", terms as never);
    return app;
  }

  test("PayRequest: opens one review, which closes when the row is readable", async () => {
    const { app, mock } = await openPayRequestApp(open);
    for (const reference of ["ord-1", "ord-10"]) await app.paidonce.orders.put(reference, TERMS);
    mock.add(
      createMockPayment(10, { reference: "ord-10", currency: "?" }),
      createMockPayment(1, { reference: "ord-1" }),
    );
    mock.add(createMockPayment(5, { currency: "?", paidAt: START_TIME - DAY_MS }));
    await expectSweepContinues(app);
    const [{ detail, actions }] = await app.listOpenReviews();
    expect([detail, actions]).toEqual([expect.stringMatching(/payment "10".*currency/), ["dismiss"]]);
    expect((await app.paidonce.payments.sync("shop", "1")).status).toBe("succeeded");

    mock.add(createMockPayment(10, { reference: "ord-10" }));
    await runSweep(app);
    expect([await app.getReviewReasons(), app.delivered.length]).toEqual([[], 2]);
  });

  test("lookup: a row without an id, and one that the domain rejects; a dismissed review stays closed", async () => {
    const rows = [
      { status: "completed" },
      createGatewayOrder("9".repeat(2000), "ord-2"),
      createGatewayOrder("1", "ord-1"),
    ];
    const app = await openSource(
      createGatewaySource(() => rows),
      USDT,
    );
    await expectSweepContinues(app, 2);
    const ids = (await app.listOpenReviews()).map(({ id }) => id);
    await app.paidonce.reviews.resolveMany(ids, { action: "dismiss", note: "Not payments." });
    await runSweep(app);
    expect(await app.getReviewReasons()).toEqual([]);
  });

  test("Mollie: a refund with an unknown status withholds only its own payment", async () => {
    const mock = await startMollieMock();
    const times = { createdAt: NOW, paidAt: NOW };
    mock.put(createPayment("tr_1", times), createPayment("tr_2", { ...times, metadata: { reference: "ord-2" } }));
    mock.put(createRefund("re_1", "tr_2", "25.99", { createdAt: NOW, status: "under_review" }));
    const app = await openSource({ provider: "mollie", api: { key: KEY, url: mock.url } }, EUR, mock);
    await app.paidonce.orders.put("ord-2", EUR);
    await expectSweepContinues(app);
    mock.put(createPayment("tr_3", { ...times, amount: null }));
    await expectSweepContinues(app, 2);
  });

  test("Mercado Pago: also as the last row of a page", async () => {
    const mock = await startMercadoPagoMock();
    const times = { date_approved: NOW, date_last_updated: NOW };
    for (let id = 1; id < 30; id++)
      mock.put(createMercadoPagoPayment(`${id}`, { ...times, status: "rejected", external_reference: null }));
    mock.put(createMercadoPagoPayment("30", { ...times, currency_id: "?" }), createMercadoPagoPayment("31", times));
    const source = {
      provider: "mercadopago",
      secrets: ["secret"],
      account: MP_ACCOUNT,
      api: { key: TOKEN, url: mock.url },
    };
    await expectSweepContinues(await openSource(source, { amount: "2599.5", currency: "MXN" }, mock));
  });

  test("PayPal: a dispute that names no capture, and one that answers 403", async () => {
    const mock = await startPayPalMock();
    mock.putDispute(createDispute("PP-D-1", "", "12.00", { disputed_transactions: [{ buyer_transaction_id: "B1" }] }));
    mock.intercept = ({ url }) => (url.pathname.endsWith("PP-D-2") ? createJsonResponse(403, {}) : undefined);
    for (const dispute_id of ["PP-D-1", "PP-D-2"]) mock.emit("CUSTOMER.DISPUTE.CREATED", { dispute_id }, START_TIME);
    mock.putCapture(createCapture("C1", { create_time: NOW }));
    mock.emit("PAYMENT.CAPTURE.COMPLETED", { id: "C1" }, START_TIME);
    const source = { provider: "paypal", secrets: ["1WEBHOOK"], account: ACCOUNT, api: mock.api };
    await expectSweepContinues(await openSource(source, EUR, mock), 2);
  });

  test("Paddle: a transaction; an adjustment holds its transaction", async () => {
    const mock = await startPaddleMock();
    const addTransaction = (id: string, changes = {}) => {
      const sample = { id, status: "succeeded", ...EUR, paidAt: START_TIME, reference: `ord-${id}` };
      const { data } = JSON.parse(String(createPaddleAdapter().sign(sample as never, START_TIME).body));
      mock.transactions.set(data.id, { ...data, ...changes });
      return data.id;
    };
    addTransaction("1");
    addTransaction("2", { currency_code: null });
    const source = { provider: "paddle", secrets: ["pdl_ntfset_secret"], api: { key: API_KEY, url: mock.url } };
    const app = await openSource(source, EUR, mock);
    await expectSweepContinues(app);

    await app.paidonce.orders.put("ord-3", EUR);
    mock.adjustments.set("adj_1", { id: "adj_1", status: "new", updated_at: NOW, transaction_id: addTransaction("3") });
    await runSweep(app);
    expect(await app.getReviewReasons()).toEqual(["unreadable_event", "unreadable_event", "unverified_payment"]);
    expect(app.delivered).toHaveLength(1);
  });

  test("Stripe: a listed event", async () => {
    const { app, mock } = await openStripeApp(open);
    await app.paidonce.orders.put("ord-1", TERMS);
    mock.add(createCheckout({ n: "1", at: START_TIME, amount: 1990, currency: "eur", reference: "ord-1" }));
    mock.intercept = ({ url }, response) => {
      if (url.pathname !== "/v1/events" || response === "drop") return undefined;
      const page = typeof response.body === "string" ? JSON.parse(response.body) : response.body;
      return createJsonResponse(200, {
        ...page,
        data: [{ id: "evt_bad", type: "invoice.paid", livemode: true }, ...page.data],
      });
    };
    await app.advanceClock(HOUR_MS);
    await expectSweepContinues(app);
  });
});
