import { expect, onTestFinished, test } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../../support/clock.js";
import { startPayRequestMock } from "../../../support/providers/payrequest/mock.js";
import { describeEachStore, SHOP, TERMS } from "../../../support/test-app.js";
import { openAppWithPager } from "./fixtures.js";

describeEachStore("alerts about recovery", (open) => {
  async function openShop() {
    const provider = await startPayRequestMock();
    onTestFinished(provider.close);
    const shop = { ...SHOP, api: provider.api };
    const app = await openAppWithPager(open, {
      sources: { shop },
      offers: { pro: { source: "shop", providerKey: "42", ...TERMS } },
    });
    /** Adds payments to the provider's list only. */
    const addPaymentsWithoutWebhooks = (count: number) => {
      for (let index = 0; index < count; index++) {
        const id = String(1000 + provider.payments.size);
        provider.add({ id, amount: TERMS.amount, providerKey: "42", paidAt: app.clock.now() + MINUTE_MS });
      }
    };
    return { ...app, shop, addPaymentsWithoutWebhooks };
  }

  test("endpoint disabled: 140 payments in ten days are delivered, and one alert says that webhooks stopped", async () => {
    const { sendPayment, advanceClock, addPaymentsWithoutWebhooks, delivered, alerts, callApi } = await openShop();
    await sendPayment({ providerKey: "42" });
    for (let day = 0; day < 10; day++) {
      addPaymentsWithoutWebhooks(14);
      await advanceClock(DAY_MS);
    }
    expect([delivered.length, new Set(delivered).size]).toEqual([141, 141]);
    expect(alerts).toMatchObject([{ kind: "webhooks_silent", source: "shop" }]);
    expect(alerts[0].summary).toContain("no webhook since 2027-01-02T10:00:00");
    expect((await callApi("GET", "/metrics")).body).toMatch(/^paidonce_payments_recovered_total\S+ 140$/m);

    await sendPayment({ providerKey: "42" });
    await advanceClock(DAY_MS);
    expect((await callApi("GET", "/metrics")).body).toMatch(/kind="webhooks_silent",source="shop"} 0$/m);
    addPaymentsWithoutWebhooks(3);
    await advanceClock(HOUR_MS);
    await advanceClock(MINUTE_MS);
    expect(alerts).toHaveLength(2);
  });

  test("occasional lost webhooks do not raise webhooks_silent, even after a secret rotation", async () => {
    const { sendPayment, advanceClock, addPaymentsWithoutWebhooks, delivered, alerts, restart, shop } =
      await openShop();
    for (let day = 0; day < 4; day++) {
      addPaymentsWithoutWebhooks(2);
      await advanceClock(DAY_MS);
      await advanceClock(MINUTE_MS);
      await sendPayment({ providerKey: "42" });
    }
    await (await restart({ sources: { shop: { ...shop, secrets: ["a new secret"] } } })).advanceClock(DAY_MS);
    expect(delivered).toHaveLength(12);
    expect(alerts).toEqual([]);
  });

  test("sweeps that keep failing alert once, and again after one has succeeded", async () => {
    let failing = true;
    const lookup = () => (failing ? Promise.reject(new Error("key sk_live_1 refused")) : []);
    const usdt = { provider: "uugate", secrets: ["callback"], paidStatuses: ["completed"], lookup };
    const { advanceClock, alerts, callApi } = await openAppWithPager(open, { sources: { usdt } });
    const runSweeps = async (count: number) => {
      for (let index = 0; index < count; index++) await advanceClock(5 * MINUTE_MS);
      await advanceClock(MINUTE_MS);
    };
    await runSweeps(0);
    expect(alerts).toEqual([]);
    await runSweeps(5);
    expect(alerts).toMatchObject([{ kind: "sweep_failing", source: "usdt" }]);
    expect(alerts[0].summary).toMatch(/lookup function threw(?!.*sk_live)/);
    expect((await callApi("GET", "/metrics")).body).toMatch(/^paidonce_failed_sweeps\S+ 6$/m);
    failing = false;
    await runSweeps(1);
    failing = true;
    await runSweeps(3);
    expect(alerts).toHaveLength(2);
  });
});
