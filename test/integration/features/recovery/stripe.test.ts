import { expect, test } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS, START_TIME } from "../../../support/clock.js";
import { createErrorReply } from "../../../support/providers/stripe/mock.js";
import {
  createCheckout,
  createEvent,
  createRefund,
  signStripeEvent,
} from "../../../support/providers/stripe/objects.js";
import { abortAfterPages, getRecoveryStatus, openStripeApp, runSweep, toIso } from "../../../support/recovery.js";
import { describeEachStore, TERMS } from "../../../support/test-app.js";

const createSale = (n: number, at = START_TIME) =>
  createCheckout({ n: `${n}`, at, amount: 1990, currency: "eur", reference: `ord-${n}` });

function createUnpaidSale(n: number) {
  const { session, intent } = createSale(n);
  const waiting = { ...intent, status: "processing", amount_received: 0, latest_charge: null } as const;
  return { objects: [{ ...session, payment_status: "unpaid" as const }, waiting] };
}

describeEachStore("recovery from Stripe", (open) => {
  test("missed webhook, then sync, a sweep and every event at once: one delivery", async () => {
    const { app, mock } = await openStripeApp(open);
    for (const n of [1, 2]) await app.paidonce.orders.put(`ord-${n}`, TERMS);
    const [missed, raced] = [createSale(1), createSale(2)];
    mock.add(missed);
    await app.advanceClock(15 * MINUTE_MS);
    expect(app.delivered).toHaveLength(1);

    mock.add(raced);
    const sync = () => app.paidonce.payments.sync("shop", raced.session.id);
    const webhooks = [...missed.events, ...raced.events].map((event) =>
      app.postWebhook(signStripeEvent(event, app.clock.now())),
    );
    const [synced] = await Promise.all([sync(), sync(), runSweep(app), ...webhooks]);
    await app.waitUntilIdle();
    expect(synced).toMatchObject({ id: "pi_2", status: "succeeded", order: "ord-2" });
    expect(app.delivered.map(({ payment }) => payment.id)).toEqual(["pi_1", "pi_2"]);
    expect(await app.getReviewReasons()).toEqual([]);
  });

  test("browser says paid, Stripe says unpaid: nothing is delivered until the schedule finds it paid", async () => {
    const { app, mock } = await openStripeApp(open);
    await app.paidonce.orders.put("ord-1", TERMS);
    mock.add(createUnpaidSale(1));
    const reply = await app.callApi("POST", `/v1/payments/shop/${createSale(1).session.id}/sync`, {
      status: "succeeded",
    });
    expect(reply).toMatchObject({ status: 200, body: { status: "pending", order: null, orderStatus: null } });
    expect(await app.countRows()).toMatchObject({ tasks: 0 });

    // With no event listed, only polling the pending payment can find it.
    mock.add({ objects: createSale(1).objects });
    await app.advanceClock(HOUR_MS);
    expect(app.delivered).toHaveLength(1);
  });

  test("a payment that was refunded before recovery found it is not delivered", async () => {
    const { app, mock } = await openStripeApp(open);
    await app.paidonce.orders.put("ord-1", TERMS);
    const checkout = createSale(1);
    mock.pageSize = 1;
    mock.add(checkout);
    mock.add({
      events: [
        createEvent("refund.created", createRefund(checkout.charge, "re_1", 1990), { at: START_TIME + MINUTE_MS }),
      ],
    });
    await app.advanceClock(HOUR_MS);
    expect(await app.paidonce.payments.get("shop", "pi_1")).toMatchObject({ status: "succeeded", refunded: "19.90" });
    expect(app.delivered).toEqual([]);
  });

  test("a window older than the events list is read across restarts, two pages at a time", async () => {
    let { app, mock } = await openStripeApp(open, { start: false });
    mock.pageSize = 2;
    for (let n = 0; n < 8; n++) {
      await app.paidonce.orders.put(`ord-${n}`, TERMS);
      mock.add(createSale(n, START_TIME + n * 6 * DAY_MS));
    }
    app.clock.advanceBy(50 * DAY_MS);
    let abortCount = 0;
    while (abortCount < 20 && !(await runSweep(app, abortAfterPages(2)).catch(() => false))) {
      abortCount++;
      app = await app.restart({ start: false });
    }
    expect(abortCount).toBeGreaterThan(2);
    expect(await getRecoveryStatus(app)).toMatchObject({ readUntil: toIso(START_TIME + 50 * DAY_MS), recovered: 8 });
    await app.paidonce.runDue();
    expect(app.delivered).toHaveLength(8);
  });

  test("a backlog that takes many budgets is finished by runDue(), which never counts it as failing", async () => {
    const { app, mock } = await openStripeApp(open, { start: false });
    mock.pageSize = 3;
    for (let n = 0; n < 6; n++) {
      await app.paidonce.orders.put(`ord-${n}`, TERMS);
      mock.add(createSale(n, START_TIME + n * MINUTE_MS));
    }
    app.clock.advanceBy(DAY_MS);
    // Each page takes 25 of the budget's 40 seconds.
    mock.intercept = ({ url }) => void (url.pathname === "/v1/events" && app.clock.advanceBy(25_000));
    let calls = 0;
    for (; calls < 20 && (await getRecoveryStatus(app)).readUntil === null; calls++) {
      await app.paidonce.runDue();
      expect((await getRecoveryStatus(app)).failing).toBeNull();
    }
    await app.paidonce.runDue();
    expect(calls).toBe(6);
    expect(app.delivered).toHaveLength(6);
  });

  test("a bookmark that Stripe rejects is dropped", async () => {
    const { app, mock } = await openStripeApp(open, { start: false });
    mock.pageSize = 1;
    for (const n of [1, 2]) mock.add(createSale(n));
    await expect(runSweep(app, abortAfterPages(1))).rejects.toThrow("stopped");
    mock.queuedResponses.push(createErrorReply(400, "resource_missing"));
    await expect(runSweep(app)).rejects.toThrow("answered 400");
    mock.calls.length = 0;
    await runSweep(app);
    expect(mock.calls[0].url.searchParams.has("starting_after")).toBe(false);
    expect((await app.countRows()).payments).toBe(2);
  });

  test("the schedule stays within Stripe's read limit, and polls each pending payment", async () => {
    const { app, mock } = await openStripeApp(open, { start: false });
    for (let n = 0; n < 10; n++) {
      mock.add(createUnpaidSale(n));
      await app.paidonce.payments.sync("shop", `pi_${n}`);
    }
    mock.calls.length = 0;
    const hours = 6;
    for (let elapsed = 0; elapsed < hours * HOUR_MS; elapsed += 5 * MINUTE_MS) {
      await app.paidonce.runDue();
      app.clock.advanceBy(5 * MINUTE_MS);
    }
    const paths = mock.calls.map(({ url }) => url.pathname);
    const polledPaths = paths.filter((path) => path.startsWith("/v1/payment_intents/"));
    expect(paths.filter((path) => path === "/v1/events")).toHaveLength(hours * 4);
    expect(polledPaths).toHaveLength(hours * 2);
    expect(new Set(polledPaths).size).toBe(10);
    expect((paths.length / hours) * 24 * 30).toBeLessThan(10_000);
  });
});
