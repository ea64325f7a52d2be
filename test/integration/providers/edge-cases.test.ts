import { expect, onTestFinished, test } from "vitest";
import { mollie } from "../../../src/providers/mollie/index.js";
import { START_TIME } from "../../support/clock.js";
import { createJsonResponse } from "../../support/mock-server.js";
import { createAdapter, toIsoTime } from "../../support/providers/adapter.js";
import * as adyen from "../../support/providers/adyen/events.js";
import { createClassicRequest, signMollieEvent as signMollie } from "../../support/providers/mollie/fixture.js";
import { createPayment, KEY, startMollieMock } from "../../support/providers/mollie/mock.js";
import { signPayPalEvent as signPayPal } from "../../support/providers/paypal/fixture.js";
import { ACCOUNT, CERTIFICATE_PATH, createCapture, startPayPalMock } from "../../support/providers/paypal/mock.js";
import { describeEachStore } from "../../support/test-app.js";

const EUR = { amount: "25.99", currency: "EUR" };
const WEBHOOK_ID = "1WEBHOOK";

test("Mollie refuses an access token in test mode, where it would find no payment", () => {
  expect(() => createAdapter(mollie, { mode: "test", api: { key: "access_example" } })).toThrow("Use a test_");
});

describeEachStore("webhook intake", (open) => {
  async function openMollie(start = true) {
    const mock = await startMollieMock();
    onTestFinished(mock.close);
    const app = await open({ sources: { shop: { provider: "mollie", api: { key: KEY, url: mock.url } } }, start });
    await app.paidonce.orders.put("ord-1", EUR);
    return { mock, app };
  }

  async function openPayPal(options = {}) {
    const mock = await startPayPalMock();
    onTestFinished(mock.close);
    const shop = { provider: "paypal", secrets: [WEBHOOK_ID], account: ACCOUNT, api: mock.api };
    return { mock, app: await open({ sources: { shop }, ...options }) };
  }

  test("unsigned flood: a real payment is delivered without a sweep, and one list request serves all", async () => {
    const { mock, app } = await openMollie();
    // These ids use up the rate limit and need no fetch, which keeps the test quick.
    await Promise.all(Array.from({ length: 600 }, (_, index) => app.postWebhook(createClassicRequest(`pl_${index}`))));
    await app.waitUntilIdle();
    mock.put(createPayment("tr_real", { paidAt: toIsoTime(START_TIME) }));
    mock.calls.length = 0;
    const ids = [...Array.from({ length: 80 }, (_, index) => `tr_${index}`), "tr_real", "tr_real"];
    const statuses = (await Promise.all(ids.map((id) => app.postWebhook(createClassicRequest(id))))).map(
      ({ status }) => status,
    );
    await app.waitUntilIdle();
    expect(statuses).toEqual([...Array(80).fill(503), 200, 503]);
    expect(app.delivered).toHaveLength(1);
    expect(mock.getPaths()).toEqual(["/v2/payments", "/v2/payments/tr_real"]);
  });

  test("the fetch backoff counts failures, not earlier successes", async () => {
    const { mock, app } = await openMollie();
    mock.put(createPayment("tr_1", { status: "open", paidAt: null }));
    const postNotification = () => app.postWebhook(createClassicRequest("tr_1")).then(app.waitUntilIdle);
    for (let count = 0; count < 4; count++) await postNotification();
    mock.put(createPayment("tr_1", { paidAt: toIsoTime(START_TIME) }));
    mock.queuedResponses.push({ status: 400 }, { status: 400 });
    await postNotification();
    await app.advanceClock(1000);
    await app.advanceClock(1000);
    expect(app.delivered).toHaveLength(0);
    await app.advanceClock(1000);
    expect(app.delivered).toHaveLength(1);
  });

  test("a Mollie order opens a review only if Mollie knows it and it may be paid", async () => {
    const { mock, app } = await openMollie();
    const statuses = { ord_k3v9qw: "paid", "ord_1.x7m2rt": "authorized", ord_expired: "expired" };
    mock.intercept = ({ url }) => {
      const status = statuses[url.pathname.replace("/v2/orders/", "")];
      return status && createJsonResponse(200, { status });
    };
    for (const id of [...Object.keys(statuses), "ord_invented"])
      expect((await app.postWebhook(createClassicRequest(id))).status).toBe(200);
    await app.waitUntilIdle();
    expect(await app.getReviewReasons()).toEqual(["lookup_failed", "lookup_failed"]);
  });

  test("a paid Mollie link opens a review on a source that has no sweep", async () => {
    const app = await open({ sources: { shop: { provider: "mollie", secrets: ["secret"] } } });
    await app.postWebhook(signMollie({ id: "event_1", type: "payment-link.paid", entityId: "pl_1" }, "secret"));
    expect(await app.getReviewReasons()).toEqual(["unverified_payment"]);
  });

  test("a PayPal sale opens one review, by webhook and by sweep, and still reaches `event.other`", async () => {
    const forwarded = [];
    const handler = (delivery) => void forwarded.push(delivery.event?.type);
    const destination = { guarantee: "idempotent", types: ["order.paid", "event.other"], handler };
    const { mock, app } = await openPayPal({ destinations: { default: destination } });
    await app.postWebhook(signPayPal(mock.emit("PAYMENT.SALE.COMPLETED", { id: "SALE1" }, START_TIME), WEBHOOK_ID));
    await app.paidonce.sources.recover("shop");
    await app.waitUntilIdle();
    expect([await app.getReviewReasons(), forwarded]).toEqual([["unverified_payment"], ["PAYMENT.SALE.COMPLETED"]]);
  });

  test("forged certificate URLs do not block the download for an event that PayPal lists", async () => {
    const { mock, app } = await openPayPal();
    await app.paidonce.orders.put("ord-1", EUR);
    const postWithCertificate = async (event: object, path: string) => {
      const request = signPayPal(event, WEBHOOK_ID);
      request.headers["paypal-cert-url"] = `https://api.paypal.com${path}`;
      return (await app.postWebhook(request)).status;
    };
    const statuses = [];
    for (let index = 0; index < 12; index++)
      statuses.push(await postWithCertificate({ id: `WH-X${index}` }, `${CERTIFICATE_PATH}-${index}`));
    expect(statuses).toEqual([...Array(10).fill(401), 503, 503]);

    const leaked = mock.emit("CATALOG.PRODUCT.CREATED", {}, START_TIME);
    expect(await postWithCertificate(leaked, `${CERTIFICATE_PATH}-a`)).toBe(401);
    expect(await postWithCertificate(leaked, `${CERTIFICATE_PATH}-b`)).toBe(503);

    mock.putCapture(createCapture("C1", { create_time: toIsoTime(START_TIME) }));
    expect(
      await postWithCertificate(mock.emit("PAYMENT.CAPTURE.COMPLETED", { id: "C1" }, START_TIME), CERTIFICATE_PATH),
    ).toBe(200);
    await app.waitUntilIdle();
    expect(app.delivered).toHaveLength(1);
    expect(mock.getPaths().filter((path) => path.includes("/certs/"))).toHaveLength(12);
  });

  test("a second Adyen capture of the same amount opens a review, and a repeat of the first does not", async () => {
    const shop = { provider: "adyen", secrets: [adyen.KEY], account: adyen.ACCOUNT, capture: "manual" };
    const app = await open({ sources: { shop } });
    await app.paidonce.orders.put("ord-1", EUR);
    const postItem = (item) => app.postWebhook(adyen.createNotification(item)).then(app.waitUntilIdle);
    const postCapture = (id: string) =>
      postItem(adyen.createModification("CAPTURE", id, 2599, { originalReference: "P1" }));
    await postItem(adyen.createItem({ pspReference: "P1", merchantReference: "ord-1" }));
    for (const id of ["C1", "C1"]) await postCapture(id);
    expect(await app.getReviewReasons()).toEqual([]);
    await postCapture("C2");
    expect([await app.getReviewReasons(), app.delivered.length]).toEqual([["conflicting_facts"], 1]);
  });

  test("a test event on a live source logs a throttled warning", async () => {
    const app = await open({ sources: { shop: { provider: "mollie", secrets: ["secret"] } } });
    const postTestEvent = (id: string) => {
      const _embedded = { entity: createPayment(id, { mode: "test" }) };
      return app.postWebhook(
        signMollie({ id: `event_${id}`, type: "payment.paid", entityId: id, _embedded }, "secret"),
      );
    };
    const getWarnings = () => app.logEntries.filter(({ message }) => message === "event ignored");
    for (const id of ["tr_1", "tr_2"]) await postTestEvent(id);
    expect(getWarnings()).toMatchObject([
      { level: "warn", source: "shop", why: expect.stringContaining("test event") },
    ]);
    await app.advanceClock(10_000);
    await postTestEvent("tr_3");
    expect(getWarnings()).toHaveLength(2);
  });
});
