import { describe, expect, onTestFinished, test } from "vitest";
import { parseAmount } from "../../../../src/domain/money/amount.js";
import type { Sample } from "../../../../src/providers/provider.js";
import { HOUR_MS, START_TIME } from "../../../support/clock.js";
import { providerFixtures as mercadopago } from "../../../support/providers/mercadopago/fixture.js";
import { providerFixtures as mollie } from "../../../support/providers/mollie/fixture.js";
import { providerFixtures as paddle } from "../../../support/providers/paddle/fixture.js";
import { providerFixtures as paypal } from "../../../support/providers/paypal/fixture.js";
import { providerFixtures as payrequest } from "../../../support/providers/payrequest/fixture.js";
import type { ProviderFixture } from "../../../support/providers/provider-fixture.js";
import { providerFixtures as uugate } from "../../../support/providers/uugate/fixture.js";
import { abortAfterPages, getRecoveryStatus, type OpenTestApp, runSweep, toIso } from "../../../support/recovery.js";
import { describeEachStore } from "../../../support/test-app.js";

async function openProviderApp(open: OpenTestApp, fixture: ProviderFixture, start = true) {
  const opened = await fixture.open();
  onTestFinished(() => opened.close?.());
  const [secret] = opened.secrets;
  const app = await open({
    sources: { shop: { ...opened.createSource([secret]), since: toIso(START_TIME) } as never },
    start,
  });
  await app.waitUntilIdle();
  const { currency = "EUR", network } = opened.sample ?? {};
  /** Creates the payment at the mock provider, and returns its unsent webhook. */
  const createPayment = (id: number, overrides: Partial<Sample> = {}) => {
    const now = app.clock.now();
    const sample = {
      id: `${id}`,
      amount: parseAmount("19.90"),
      currency,
      network,
      paidAt: now,
      reference: `ord-${id}`,
    };
    return opened.sign({ status: "succeeded", ...sample, ...overrides }, secret, now);
  };
  const putOrder = (id: number) => app.paidonce.orders.put(`ord-${id}`, { amount: "19.90", currency, network });
  return { app, createPayment, putOrder };
}

/** Each with enough payments for three of its pages. */
const LISTING_PROVIDERS: [ProviderFixture, number][] = [
  [payrequest[0], 210],
  [mollie[0], 510],
  [mercadopago[0], 70],
  [paypal[0], 210],
  [paddle[0], 70],
  [uugate[0], 0],
];

describeEachStore("recovery", (open, store) => {
  describe.each(LISTING_PROVIDERS.map(([fixture, paymentCount]) => [fixture.name, fixture, paymentCount] as const))(
    "%s",
    (_, fixture, paymentCount) => {
      test("missed webhook: one delivery, the same as by webhook", async () => {
        const { app, createPayment, putOrder } = await openProviderApp(open, fixture);
        await putOrder(1);
        const late = createPayment(1);
        await app.advanceClock(HOUR_MS);
        expect(await getRecoveryStatus(app)).toMatchObject({
          recovered: 1,
          failing: null,
          readUntil: toIso(START_TIME + HOUR_MS),
        });
        expect(app.delivered).toHaveLength(1);
        expect((await app.postWebhook(createPayment(1, { paidAt: START_TIME }))).status).toBe(200);
        await app.waitUntilIdle();
        expect(await app.countRows()).toMatchObject({ payments: 1, tasks: 1, reviews: 0 });

        const other = await openProviderApp(open, fixture);
        await other.putOrder(1);
        await other.app.postWebhook(other.createPayment(1));
        await other.app.waitUntilIdle();
        const getContent = ({ key, order, payment }) => ({ key, order, payment });
        expect(app.delivered.map(getContent)).toEqual(other.app.delivered.map(getContent));
        expect(app.delivered[0].payment.id).toBe(late.paymentId);
      });

      test("success page races the webhook: one delivery", async () => {
        const { app, createPayment, putOrder } = await openProviderApp(open, fixture);
        await putOrder(1);
        const request = createPayment(1);
        const sync = () => app.callApi("POST", `/v1/payments/shop/${request.paymentId}/sync`);
        const replies = await Promise.all([
          sync(),
          app.postWebhook(request),
          sync(),
          app.callApi("POST", "/v1/sources/shop/recover"),
        ]);
        await app.waitUntilIdle();
        expect(replies.map(({ status }) => status)).toEqual([200, 200, 200, 200]);
        expect((await sync()).body).toMatchObject({ status: "succeeded", order: "ord-1", orderStatus: "fulfilled" });
        expect(await app.countRows()).toMatchObject({ payments: 1, tasks: 1, reviews: 0 });
        expect(app.delivered).toHaveLength(1);
      });

      // The bookmark is the adapter's, so one store is enough. A lookup returns a single page, and has none.
      if (paymentCount === 0 || store !== "sqlite") return;
      test("an aborted pass resumes from its bookmark after a restart", async () => {
        const { app, createPayment } = await openProviderApp(open, fixture, false);
        for (let id = 1000; id < 1000 + paymentCount; id++) {
          app.clock.advanceBy(1000);
          createPayment(id, { reference: undefined });
        }
        // So that the follow-up from the end of the interrupted window lists none of them again.
        app.clock.advanceBy(2 * HOUR_MS);
        await expect(runSweep(app, abortAfterPages(2))).rejects.toThrow("stopped");
        expect((await getRecoveryStatus(app)).readUntil).toBeNull();
        const restarted = await app.restart({ start: false });
        const { listed } = await runSweep(restarted);
        expect(listed).toBeGreaterThan(0);
        expect(listed).toBeLessThan(paymentCount);
        expect((await restarted.countRows()).payments).toBe(paymentCount);
        expect((await getRecoveryStatus(restarted)).readUntil).toBe(toIso(app.clock.now()));
      });
    },
  );
});
