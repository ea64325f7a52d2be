import { register } from "prom-client";
import { expect, test } from "vitest";
import { NotDone } from "../../../../src/index.js";
import { HOUR_MS, MINUTE_MS, START_TIME } from "../../../support/clock.js";
import { ADMIN_KEY, describeEachStore, SHOP, TERMS, type TestApp } from "../../../support/test-app.js";

const SHOP_LABELS = '{merchant="default",source="shop"}';

async function scrapeMetrics(app: TestApp, key = ADMIN_KEY): Promise<Record<string, number>> {
  const { body } = await app.callApi("GET", "/metrics", undefined, key);
  const samples = [...body.matchAll(/^paidonce_(\S+) (\S+)$/gm)];
  expect(samples).toHaveLength(body.split("\n").filter((line) => /^[^#]/.test(line)).length);
  return Object.fromEntries(samples.map(([, name, value]) => [name, Number(value)]));
}

describeEachStore("metrics", (open) => {
  test("reports the same counters and gauges on every replica", async () => {
    const handler = ({ order }) => order.reference === "stuck" && Promise.reject(new NotDone("down"));
    const app = await open({ destinations: { default: { handler } } });
    for (const reference of ["fine", "stuck"]) await app.paidonce.orders.put(reference, TERMS);
    for (let copy = 0; copy < 3; copy++) await app.sendPayment({ id: "1", reference: "fine" });
    await app.sendPayment({ reference: "stuck" });
    await app.advanceClock(5 * MINUTE_MS);
    await app.sendPayment({ reference: "none" });
    await app.postWebhook({ ...app.signWebhook(), body: "{}" });
    await app.advanceClock(6 * MINUTE_MS);

    const metrics = await scrapeMetrics(app);
    expect(metrics).toMatchObject({
      [`webhooks_total${SHOP_LABELS}`]: 5,
      [`webhook_repeats_total${SHOP_LABELS}`]: 2,
      [`payments_total${SHOP_LABELS}`]: 3,
      [`payments_held_total${SHOP_LABELS}`]: 1,
      [`payments_recovered_total${SHOP_LABELS}`]: 0,
      [`last_webhook_timestamp_seconds${SHOP_LABELS}`]: (START_TIME + 5 * MINUTE_MS) / 1000,
      [`delivery_seconds_count${SHOP_LABELS}`]: 1,
      'delivery_seconds_bucket{merchant="default",source="shop",le="0.01"}': 1,
      'delivery_seconds_bucket{merchant="default",source="shop",le="+Inf"}': 1,
      'recent_rejections{merchant="default",source="shop",reason="signature_wrong"}': 1,
      'tasks{merchant="default",status="pending"}': 1,
      'oldest_task_age_seconds{merchant="default"}': 660,
      'open_reviews{merchant="default"}': 1,
      'oldest_review_age_seconds{merchant="default"}': 360,
      'alert_raised{merchant="default",kind="backlog"}': 1,
      'alert_raised{merchant="default",kind="signatures_rejected",source="shop"}': 0,
    });
    expect(await scrapeMetrics(await app.openReplica({ start: false }))).toEqual(metrics);
    expect(register.getMetricsAsArray()).toEqual([]);
  });

  test("counters persist across hours, a restart and a new secret", async () => {
    const app = await open();
    for (let hour = 1; hour <= 5; hour++) {
      await app.sendPayment();
      expect((await scrapeMetrics(app))[`webhooks_total${SHOP_LABELS}`]).toBe(hour);
      await app.advanceClock(hour * HOUR_MS - MINUTE_MS);
      expect((await scrapeMetrics(app))[`webhooks_total${SHOP_LABELS}`]).toBe(hour);
    }
    const rotated = await app.restart({ sources: { shop: { ...SHOP, secrets: ["a new secret"] } } });
    await rotated.sendPayment();
    expect((await scrapeMetrics(rotated))[`webhooks_total${SHOP_LABELS}`]).toBe(6);
  });

  test("requires a key, and limits a merchant's key to that merchant", async () => {
    const app = await open({
      sources: { shop: SHOP, cards: { provider: "payrequest", secrets: ["north"], merchant: "north" } },
      apiKeys: { ops: { key: ADMIN_KEY }, north: { key: "north-key-for-tests", role: "viewer", merchant: "north" } },
    });
    const getMerchantLabels = async (key: string) =>
      new Set(Object.keys(await scrapeMetrics(app, key)).map((name) => /merchant="(\w+)"/.exec(name)[1]));
    expect(await getMerchantLabels(ADMIN_KEY)).toEqual(new Set(["default", "north"]));
    expect(await getMerchantLabels("north-key-for-tests")).toEqual(new Set(["north"]));
    expect((await app.callApi("GET", "/metrics?merchant=default", undefined, "north-key-for-tests")).status).toBe(404);
    expect((await app.callApi("GET", "/metrics", undefined, "wrong")).status).toBe(401);
    expect((await app.callApi("GET", "/metrics")).headers.get("content-type")).toMatch(/^text\/plain; version=0\.0\.4/);
  });
});
