import { expect, test } from "vitest";
import { recordFacts } from "../../../../src/domain/payments/record.js";
import { MINUTE_MS, START_TIME } from "../../../support/clock.js";
import {
  createMockPayment,
  LINK_OFFERS,
  openPayRequestApp,
  postPaymentWebhook,
  startPayRequestSource,
  toIso,
} from "../../../support/recovery.js";
import { describeEachStore, SHOP } from "../../../support/test-app.js";

const WEBHOOK_PAYMENT = createMockPayment(1, { providerKey: "42", processorId: "tr_a" });
const createListedPayment = (processorId: string) =>
  createMockPayment(901, { providerKey: "42", processorId, paidAt: START_TIME + 2000 });

describeEachStore("listed id differs", (open) => {
  test.each([
    ["tr_a", "webhook"],
    ["tr_a", "sweep"],
    ["tr_b", "webhook"],
    ["tr_b", "sweep"],
    ["tr_b", "sync"],
  ])("listed processor id %s, %s first: one delivery", async (processorId, first) => {
    const { app, mock } = await openPayRequestApp(open);
    mock.add(createListedPayment(processorId));
    if (first === "sweep") await app.advanceClock(5 * MINUTE_MS);
    if (first === "sync") await app.paidonce.payments.sync("shop", "901");
    await postPaymentWebhook(app, WEBHOOK_PAYMENT);
    for (const _ of [1, 2]) await app.advanceClock(5 * MINUTE_MS);
    expect(app.delivered).toHaveLength(1);
    const [{ recovery }] = (await app.paidonce.sources.list()).data;
    expect((await app.getReviewReasons()).length > 0 || recovery.failing !== null).toBe(true);
  });

  test("the webhook was stored before the source had `api`", async () => {
    const { mock, source } = await startPayRequestSource();
    const app = await open({ sources: { shop: { ...SHOP, since: toIso(START_TIME) } }, offers: LINK_OFFERS });
    await postPaymentWebhook(app, WEBHOOK_PAYMENT);
    mock.add(createListedPayment("tr_b"));
    const restarted = await app.restart({ sources: { shop: source } });
    await restarted.advanceClock(5 * MINUTE_MS);
    expect([app.delivered.length, await restarted.getReviewReasons()]).toEqual([1, ["unverified_payment"]]);
  });

  test("the webhook commits between the sweep's query and its write", async () => {
    const { app } = await openPayRequestApp(open);
    await postPaymentWebhook(app, WEBHOOK_PAYMENT);
    const money = { status: "succeeded", amount: "19.9", currency: "EUR", paidAt: START_TIME + 2000 };
    const listed = { id: "901", aliases: ["tr_b"], providerKeys: ["42"], idUnconfirmed: true, ...money };
    await (await app.getContext()).execute(recordFacts("shop", [listed as never], "sweep"));
    await app.waitUntilIdle();
    expect([app.delivered.length, await app.getReviewReasons()]).toEqual([1, ["unverified_payment"]]);
  });

  test("a real second purchase is held, and released by the next sweep", async () => {
    const { app, mock } = await openPayRequestApp(open);
    mock.add(createListedPayment("tr_b"));
    await app.advanceClock(5 * MINUTE_MS);
    await postPaymentWebhook(app, WEBHOOK_PAYMENT);
    expect(await app.getReviewReasons()).toEqual(["unverified_payment"]);
    mock.add(WEBHOOK_PAYMENT);
    await app.advanceClock(5 * MINUTE_MS);
    expect([app.delivered.length, await app.getReviewReasons()]).toEqual([2, []]);
  });
});
