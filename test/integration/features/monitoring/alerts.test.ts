import { expect, test, vi } from "vitest";
import { NotDone, Refused } from "../../../../src/index.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../../support/clock.js";
import { describeEachStore, SHOP, TERMS } from "../../../support/test-app.js";
import { getLoggedAlerts, openAppWithPager } from "./fixtures.js";

const throwNotDone = () => {
  throw new NotDone("down");
};

describeEachStore("alerts", (open) => {
  test("a review alerts once, on one of two replicas, without buyer data", async () => {
    const app = await openAppWithPager(open);
    const replica = await app.openReplica();
    await app.paidonce.orders.put("noor@example.org", TERMS);
    await app.sendPayment({ id: "501", reference: "noor@example.org", amount: "1.00" });
    for (let iteration = 0; iteration < 3; iteration++) {
      await replica.waitUntilIdle();
      await app.advanceClock(HOUR_MS);
    }
    await replica.waitUntilIdle();
    const [{ id }] = await app.listOpenReviews();
    expect(app.alerts).toMatchObject([{ merchant: "default", kind: "review", source: "shop", review: id }]);
    expect(app.alerts[0].summary).toContain("amount_mismatch for payment 501");
    expect(getLoggedAlerts(app, replica)).toHaveLength(1);
    expect(JSON.stringify(getLoggedAlerts(app, replica))).not.toContain("noor");
  });

  test("an unknown reference alerts only after its grace period", async () => {
    const app = await openAppWithPager(open);
    await app.sendPayment({ id: "1", reference: "soon" });
    await app.sendPayment({ id: "2", reference: "never" });
    await app.advanceClock(9 * MINUTE_MS);
    expect(app.alerts).toEqual([]);
    await app.paidonce.orders.put("soon", TERMS);
    await app.advanceClock(2 * MINUTE_MS);
    expect(app.alerts).toMatchObject([{ summary: expect.stringContaining("unknown_reference for payment 2") }]);
  });

  test("many reviews with one reason are batched, 500 to an alert", async () => {
    const app = await openAppWithPager(open);
    await Promise.all(Array.from({ length: 520 }, () => app.postWebhook(app.signWebhook({ reference: "none" }))));
    await app.advanceClock(11 * MINUTE_MS);
    await app.advanceClock(11 * MINUTE_MS);
    expect(app.alerts.map(({ summary }) => Number.parseInt(summary, 10))).toEqual([500, 20]);
  });

  test("a preview token stays valid after its review has alerted", async () => {
    const { sendPayment, listOpenReviews, paidonce, advanceClock, alerts, getReviewReasons } =
      await openAppWithPager(open);
    await sendPayment({ reference: "none" });
    const [{ id }] = await listOpenReviews();
    const { token } = await paidonce.reviews.resolve(id, { action: "dismiss" }, { preview: true });
    await advanceClock(HOUR_MS);
    await paidonce.reviews.resolve(id, { action: "dismiss", token });
    expect([alerts.length, await getReviewReasons()]).toEqual([1, []]);
  });

  test.each([
    ["refuses", () => Promise.reject(new Refused("no"))],
    ["is down", throwNotDone],
  ])("a pager that %s causes no further alert tasks", async (_, handler) => {
    const app = await openAppWithPager(open, { destinations: { pager: { types: ["alert"], handler } } });
    await app.sendPayment({ reference: "none" });
    for (let day = 0; day < 12; day++) await app.advanceClock(DAY_MS);
    expect((await app.countRows()).tasks).toBe(1);
    expect(await app.getReviewReasons()).toEqual(["delivery_failed", "unknown_reference"]);
    expect(getLoggedAlerts(app).map(({ summary }) => summary)).toEqual([
      expect.stringContaining("unknown_reference"),
      expect.stringContaining("delivery_failed for an alert"),
    ]);
  });

  test("a burst of bad signatures alerts once, and again only after an hour below the threshold", async () => {
    const app = await openAppWithPager(open);
    const postInvalidWebhooks = async (count: number) => {
      for (let sent = 0; sent < count; sent++) await app.postWebhook({ ...app.signWebhook(), body: "{}" });
      // Flushes the buffered rejections without waiting for the throttle interval.
      await (await app.getContext()).rejections.close();
      await app.advanceClock(MINUTE_MS);
    };
    await postInvalidWebhooks(9);
    expect(app.alerts).toEqual([]);
    await postInvalidWebhooks(1);
    expect(app.alerts).toMatchObject([{ kind: "signatures_rejected", source: "shop" }]);
    expect(app.alerts[0].summary).toContain("10 signature_wrong");
    await app.advanceClock(30 * MINUTE_MS);
    await postInvalidWebhooks(50);
    expect(app.alerts).toHaveLength(1);
    await app.sendPayment({ reference: "ord-1" });
    await app.paidonce.orders.put("ord-1", TERMS);
    await app.advanceClock(2 * HOUR_MS);
    await postInvalidWebhooks(10);
    expect(app.alerts).toHaveLength(2);
  });

  test("one wrong signature alerts after an hour in which the source accepts no webhook", async () => {
    const app = await openAppWithPager(open);
    await app.postWebhook({ ...app.signWebhook(), body: "{}" });
    await app.advanceClock(59 * MINUTE_MS);
    expect(app.alerts).toEqual([]);
    await app.advanceClock(MINUTE_MS);
    expect(app.alerts).toMatchObject([{ kind: "signatures_rejected", source: "shop" }]);
    await app.sendPayment();
    await app.advanceClock(MINUTE_MS);
    expect(app.logEntries).toContainEqual(
      expect.objectContaining({ kind: "signatures_rejected", message: "alert cleared" }),
    );
  });

  test("a backlog alerts once across replicas and restarts, and again after it has cleared", async () => {
    const handler = vi.fn(throwNotDone);
    const app = await openAppWithPager(open, { destinations: { default: { guarantee: "idempotent", handler } } });
    const replica = await app.openReplica();
    const advanceReplicas = async (ms: number) => {
      await replica.waitUntilIdle();
      await app.advanceClock(ms);
      await replica.waitUntilIdle();
    };
    const createPaidOrder = async (reference: string) => {
      await app.paidonce.orders.put(reference, TERMS);
      await app.sendPayment({ reference });
    };
    await createPaidOrder("A");
    await createPaidOrder("B");
    await advanceReplicas(9 * MINUTE_MS);
    expect(app.alerts).toEqual([]);
    await advanceReplicas(2 * MINUTE_MS);
    await advanceReplicas(2 * MINUTE_MS);
    expect(app.alerts).toMatchObject([{ kind: "backlog", summary: expect.stringContaining("for default") }]);
    const lateReplica = await app.openReplica();
    await lateReplica.waitUntilIdle();
    await lateReplica.paidonce.stop();
    expect(getLoggedAlerts(app, replica, lateReplica)).toHaveLength(1);

    handler.mockImplementation((() => {}) as never);
    await advanceReplicas(HOUR_MS);
    await advanceReplicas(MINUTE_MS);
    expect(
      [...app.logEntries, ...replica.logEntries].filter(({ message }) => message === "alert cleared"),
    ).toHaveLength(1);
    handler.mockImplementation(throwNotDone);
    await createPaidOrder("C");
    await advanceReplicas(11 * MINUTE_MS);
    await advanceReplicas(MINUTE_MS);
    expect(app.getAlertKinds()).toEqual(["backlog", "backlog"]);
  });

  test("a failing findOrder raises a backlog alert", async () => {
    const app = await openAppWithPager(open, { findOrder: () => Promise.reject(new Error("down")) });
    await app.sendPayment({ reference: "A" });
    await app.advanceClock(11 * MINUTE_MS);
    expect(app.alerts).toMatchObject([
      { kind: "backlog", source: "shop", summary: expect.stringContaining("findOrder about 1 payment") },
    ]);
  });

  test("a merchant's pager receives only that merchant's alerts", async () => {
    const north = { provider: "payrequest", secrets: ["north"], merchant: "north" };
    const handler = vi.fn();
    const app = await openAppWithPager(open, {
      sources: { shop: SHOP, north },
      destinations: { northPager: { types: ["alert"], merchant: "north", handler } },
    });
    await app.sendPayment({ reference: "none" });
    await app.sendPayment({ reference: "none" }, "north");
    await app.advanceClock(HOUR_MS);
    expect(app.alerts.map(({ merchant }) => merchant).sort()).toEqual(["default", "north"]);
    expect(handler.mock.calls).toMatchObject([[{ type: "alert", alert: { merchant: "north" } }]]);
  });

  test("without workers, runDue raises and delivers alerts", async () => {
    const app = await openAppWithPager(open, { start: false });
    await app.sendPayment({ reference: "none" });
    app.clock.advanceBy(HOUR_MS);
    await app.paidonce.runDue();
    expect(app.getAlertKinds()).toEqual(["review"]);
  });

  test("executes no command while no condition holds", async () => {
    const app = await openAppWithPager(open);
    await app.paidonce.orders.put("A", TERMS);
    await app.sendPayment({ reference: "A" });
    const execute = vi.spyOn(await app.getContext(), "execute");
    await app.advanceClock(DAY_MS);
    expect(execute).not.toHaveBeenCalled();
    expect(getLoggedAlerts(app)).toEqual([]);
  });
});
