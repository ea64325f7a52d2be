import { expect, test } from "vitest";
import { recordFacts } from "../../../../src/domain/payments/record.js";
import { compareListedIds } from "../../../../src/features/recovery/listed-ids.js";
import { DAY_MS, MINUTE_MS, START_TIME } from "../../../support/clock.js";
import {
  createMockPayment,
  getRecoveryStatus,
  openPayRequestApp,
  postPaymentWebhook,
  runSweep,
  toIso,
} from "../../../support/recovery.js";
import { describeEachStore, TERMS, type TestApp } from "../../../support/test-app.js";

async function compareIds(app: TestApp) {
  const context = await app.getContext();
  return compareListedIds(context, context.settings.sources.get("shop"), new AbortController().signal);
}

describeEachStore("a list whose ids are unconfirmed", (open) => {
  test("is trusted once a payment has the same id in the list and in its webhook, and not compared again", async () => {
    const { app, mock } = await openPayRequestApp(open);
    expect((await compareIds(app)).verdict).toBe("unknown");
    mock.add(createMockPayment(1, { providerKey: "42" }));
    await postPaymentWebhook(app, createMockPayment(1, { providerKey: "42" }));
    expect(await compareIds(app)).toMatchObject({ verdict: "same", detail: expect.stringContaining("Payment 1 ") });
    await runSweep(app);
    mock.queries.length = 0;
    await runSweep(app);
    expect(mock.queries).toHaveLength(1);
  });

  test("stops recovery and sync, before anything is recorded, if the ids differ", async () => {
    const { app, mock } = await openPayRequestApp(open);
    await app.paidonce.orders.put("ord-2", TERMS);
    await postPaymentWebhook(app, createMockPayment(1, { providerKey: "42", reference: "a note" }));
    mock.add(
      createMockPayment(901, { providerKey: "42", reference: "a note" }),
      createMockPayment(902, { reference: "ord-2" }),
    );

    await app.advanceClock(5 * MINUTE_MS);
    const reason = expect.stringContaining("lists as 901 the payment that its webhook called 1");
    expect(await getRecoveryStatus(app)).toMatchObject({ failing: { reason }, readUntil: toIso(START_TIME) });
    expect(await app.callApi("POST", "/v1/sources/shop/recover")).toMatchObject({
      status: 502,
      body: { detail: reason },
    });
    expect((await app.callApi("POST", "/v1/payments/shop/901/sync")).status).toBe(502);
    expect((await compareIds(app)).verdict).toBe("differ");
    expect(await app.countRows()).toMatchObject({ payments: 1, tasks: 1 });
  });

  test.each(["sweep", "sync"])("a link payment that a %s cannot link to its late webhook is held", async (channel) => {
    const { app, mock } = await openPayRequestApp(open);
    mock.add(createMockPayment(901, { providerKey: "42", processorId: null }));
    await (channel === "sweep" ? runSweep(app) : app.paidonce.payments.sync("shop", "901"));
    expect([await app.getReviewReasons(), app.delivered]).toEqual([["unverified_payment"], []]);
    await postPaymentWebhook(app, createMockPayment(1, { providerKey: "42" }));
    await app.advanceClock(5 * MINUTE_MS);
    expect(app.delivered).toHaveLength(1);
    expect((await getRecoveryStatus(app)).failing.reason).toContain("lists as 901");
  });

  test("held payments of any age are released once ids match, and a registered order is paid at once", async () => {
    const { app, mock } = await openPayRequestApp(open);
    await app.paidonce.orders.put("ord-1", TERMS);
    const held = Array.from({ length: 25 }, (_, index) =>
      createMockPayment(100 + index, { providerKey: "42", processorId: null }),
    );
    mock.add(...held, createMockPayment(1, { reference: "ord-1", processorId: null }));
    await app.advanceClock(DAY_MS);
    expect(app.delivered).toMatchObject([{ order: { reference: "ord-1" } }]);

    const next = createMockPayment(2, { providerKey: "42", processorId: null, paidAt: app.clock.now() });
    mock.add(next);
    await postPaymentWebhook(app, next);
    await app.advanceClock(5 * MINUTE_MS);
    expect([await app.getReviewReasons(), app.delivered.length]).toEqual([[], 27]);
  });

  test("a late webhook with the same processor reference is held, though it rounds the time", async () => {
    const { app, mock } = await openPayRequestApp(open);
    const same = { providerKey: "42", processorId: "tr_a" };
    mock.add(createMockPayment(901, { ...same, paidAt: START_TIME + 400 }));
    await app.advanceClock(5 * MINUTE_MS);
    await postPaymentWebhook(app, createMockPayment(1, same));
    expect([await app.getReviewReasons(), app.delivered.length]).toEqual([["conflicting_facts"], 1]);
  });

  test("a listed payment is held if its webhook came after the sweep had compared ids", async () => {
    const { app } = await openPayRequestApp(open);
    await postPaymentWebhook(app, createMockPayment(1, { providerKey: "42", processorId: "tr_a" }));
    const money = { status: "succeeded", amount: "19.9", currency: "EUR", paidAt: START_TIME };
    const listed = { id: "901", aliases: ["tr_a"], providerKeys: ["42"], ...money };
    await (await app.getContext()).execute(recordFacts("shop", [listed], "sweep"));
    await app.waitUntilIdle();
    expect([await app.getReviewReasons(), app.delivered.length]).toEqual([["conflicting_facts"], 1]);
  });

  test("reports no mismatch for a second purchase in the same second, or for an unlisted test event", async () => {
    const { app, mock } = await openPayRequestApp(open);
    const sharedFields = { providerKey: "42", reference: "a note" };
    await postPaymentWebhook(app, createMockPayment(7, { providerKey: "42" }));
    mock.add(createMockPayment(2, sharedFields), createMockPayment(3, { providerKey: "42" }));
    expect((await compareIds(app)).verdict).toBe("unknown");
    mock.add(createMockPayment(1, sharedFields));
    await postPaymentWebhook(app, createMockPayment(1, sharedFields));
    expect(await runSweep(app)).toMatchObject({ recovered: 2 });
    expect(app.delivered).toHaveLength(4);
  });
});
