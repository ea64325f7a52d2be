import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { AFTER_LEASE_EXPIRY, describeEachDeployment } from "../support/processes/deployment.js";
import { createClassicRequest } from "../support/providers/mollie/fixture.js";
import { createPayment, KEY, toEuros } from "../support/providers/mollie/mock.js";
import { SHOP, TERMS } from "../support/test-app.js";

const FETCH_CONCURRENCY = 8;
const FOUND_TERMS = { ...TERMS, destinations: ["manual"] };
const repeatValue = (count: number, value: string) => Array(count).fill(value);

describeEachDeployment("interrupted work", (open) => {
  test("resumes after SIGKILL with events in the states received, processing, completed and error", async () => {
    const { startServer, shop, sources, expectValues } = await open();
    sources.mollie = { provider: "mollie", api: { key: KEY, url: shop.url }, since: "2020-01-01T00:00:00Z" };
    // Empty lists, so that only the stored events can lead to a delivery.
    for (const list of ["payments", "refunds", "chargebacks"])
      shop.handlers[`v2/${list}`] = () => ({ _embedded: { [list]: [] }, _links: {} });
    const ids = Array.from({ length: FETCH_CONCURRENCY + 2 }, (_, index) => `tr_${index}`);
    const unblockPayment = (id: string) => {
      const fields = { amount: toEuros(TERMS.amount), metadata: { reference: id }, paidAt: new Date().toISOString() };
      shop.handlers[`v2/payments/${id}`] = () => createPayment(id, fields);
    };
    shop.handlers.manual = () => ({});

    const firstServer = await startServer();
    for (const id of ids) await firstServer.putOrder(id, ["manual"]);
    unblockPayment("tr_0");
    await firstServer.postWebhook("mollie", createClassicRequest("tr_0"));
    await expectValues("SELECT status FROM {tasks}", ["done"]);
    const body = '{"event":"payment.succeeded"}';
    const signature = `sha256=${createHmac("sha256", SHOP.secrets[0]).update(body).digest("hex")}`;
    expect(await firstServer.postWebhook("shop", { headers: { "x-payrequest-signature": signature }, body })).toBe(200);
    for (const id of ids.slice(1)) expect(await firstServer.postWebhook("mollie", createClassicRequest(id))).toBe(200);
    await shop.waitForRequest("v2/payments/tr_", 1 + FETCH_CONCURRENCY);
    await expectValues("SELECT status FROM {events}", [
      "completed",
      "error",
      "received",
      ...repeatValue(FETCH_CONCURRENCY, "processing"),
    ]);
    await firstServer.stop("SIGKILL");

    for (const id of ids) unblockPayment(id);
    const secondServer = await startServer(AFTER_LEASE_EXPIRY);
    await expectValues("SELECT status FROM {orders}", repeatValue(ids.length, "fulfilled"));
    expect(await secondServer.stop("SIGTERM")).toBe(0);
    await expectValues("SELECT status FROM {events}", ["error", ...repeatValue(ids.length, "completed")]);
    await expectValues("SELECT reason FROM {reviews}", ["unreadable_event"]);
    expect(shop.listRequests("v2/payments/tr_0")).toHaveLength(1);
    const delivered = shop.listRequests("manual").map((request) => request.body.order);
    expect(delivered.sort()).toEqual(ids);
  });

  test("resumes after SIGKILL during a findOrder call", async () => {
    const { startServer, shop, expectValues } = await open();
    const firstServer = await startServer();
    expect(await firstServer.sendPayment("1", "kept-by-the-app")).toBe(200);
    await shop.waitForRequest("findOrder");
    await firstServer.stop("SIGKILL");

    shop.handlers.findOrder = ({ body }) => ({ reference: body.reference, terms: FOUND_TERMS });
    shop.handlers.manual = () => ({});
    await startServer(AFTER_LEASE_EXPIRY);
    await expectValues("SELECT reference FROM {orders} WHERE status = 'fulfilled'", ["kept-by-the-app"]);
    await expectValues("SELECT reason FROM {reviews}", []);
    expect(shop.listRequests("manual")).toHaveLength(1);
  });

  test("serverless freeze: runDue() completes the deliveries that were unfinished at the 2xx", async () => {
    const { invokeServerless, shop, signPayment, expectValues } = await open();
    const { headers, body } = signPayment("1", "ord-1");
    const order = { reference: "ord-1", terms: { ...TERMS, destinations: ["manual", "idempotent"] } };
    const invocation = invokeServerless({ order, webhook: { headers, body: body.toString() }, timerSpeedup: 2 });
    const statusOutput = invocation.waitForOutput(/status (\d+)/);
    (await shop.waitForRequest("manual")).respond({}, 503);
    expect((await statusOutput)[1]).toBe("200");
    await invocation.exited;
    await expectValues("SELECT status FROM {orders}", ["paid"]);

    shop.handlers.manual = shop.handlers.idempotent = () => ({});
    await invokeServerless(AFTER_LEASE_EXPIRY).exited;
    await expectValues("SELECT status FROM {orders}", ["fulfilled"]);
    expect(shop.listRequests("manual")).toHaveLength(2);
    const [frozenRequest, ...retries] = shop.listRequests("idempotent");
    expect(retries.map((request) => request.body.key)).toEqual([frozenRequest.body.key]);
  });
});
