import { expect, it } from "vitest";
import { START_TIME } from "../../../support/clock.js";
import { recordPaymentFact } from "../../../support/facts.js";
import { describeEachStore } from "../../../support/test-app.js";

describeEachStore("many refunds on one payment", (open) => {
  it("each is delivered once and in order, also a total that repeats, and done tasks are not all loaded", async () => {
    const deliveries = [];
    const handler = (delivery) => void deliveries.push(delivery);
    const app = await open({
      destinations: { default: { guarantee: "idempotent", types: ["order.paid", "order.refunded"], handler } },
    });
    await app.paidonce.orders.put("o", { amount: "100", currency: "EUR" });
    await recordPaymentFact(app, {
      status: "succeeded",
      amount: "100",
      currency: "EUR",
      reference: "o",
      paidAt: START_TIME,
    });
    const recordRefund = (id: number, state = "taken") =>
      recordPaymentFact(app, { reversals: [{ kind: "refund", id: `r${id}`, amount: "1", state }] });
    for (let id = 1; id <= 25; id++) await recordRefund(id);
    await recordRefund(25, "undone");
    await app.paidonce.reviews.resolve((await app.listOpenReviews())[0].id, { action: "accept" });
    await recordRefund(26);

    const totals = Array.from({ length: 25 }, (_, index) => `${index + 1}.00`);
    expect(deliveries.slice(1).map(({ payment }) => payment.refunded)).toEqual([...totals, "25.00"]);
    expect(new Set(deliveries.map(({ key }) => key)).size).toBe(27);
    expect((await app.paidonce.orders.get("o")).tasks).toHaveLength(27);
    const [loaded] = await (await app.getContext()).store.runSession((session) =>
      session.load([{ lookup: "tasks", scope: "default", values: ["o"] }]),
    );
    expect(loaded).toHaveLength(20);
  });
});
