import { expect, it } from "vitest";
import { getWalletBalances, recordPaymentFact } from "../../../support/facts.js";
import { describeEachStore, TERMS } from "../../../support/test-app.js";

describeEachStore("actions on reviews", (open) => {
  async function openUnderpaidOrder(options = {}) {
    const app = await open(options);
    await app.paidonce.orders.put("A-17", {
      amount: "30",
      currency: "USDT",
      credit: { wallet: "u7" },
      destinations: ["default"],
    });
    await app.sendPayment({ id: "1", reference: "A-17", amount: "25.5", currency: "USDT" });
    const [review] = await app.listOpenReviews();
    return {
      app,
      review,
      resolve: (body, query = "") => app.callApi("POST", `/v1/reviews/${review.id}/resolve${query}`, body),
    };
  }

  it("a preview lists the changes and writes nothing; the action applies the same changes and is audited", async () => {
    const { app, resolve } = await openUnderpaidOrder();
    const before = await app.countRows();
    const preview = (await resolve({ action: "accept" }, "?preview=true")).body;
    expect(preview.changes).toEqual([
      "payment 1 of 25.5 USDT pays order A-17",
      "order A-17 becomes paid (it expected 30 USDT)",
      "one delivery to default",
      "wallet u7 +25.5 USDT",
      "the amount_mismatch review is resolved",
    ]);
    expect([await app.countRows(), (await app.paidonce.audit.list()).data]).toEqual([before, []]);
    expect((await resolve({ action: "accept", note: "fee", token: preview.token })).body).toEqual(preview);
    await app.waitUntilIdle();
    expect([app.delivered.length, await getWalletBalances(app)]).toEqual([1, { USDT: "25.5" }]);
    expect((await app.paidonce.audit.list()).data).toMatchObject([
      { actor: "ops", action: "accept", note: "fee", changes: preview.changes },
    ]);
  });

  it("rejects an invalid preview parameter without applying the action", async () => {
    const { app, resolve } = await openUnderpaidOrder();
    for (const query of ["?preview=1", "?preview", "?previw=true"])
      expect((await resolve({ action: "accept" }, query)).status).toBe(400);
    expect(await app.getReviewReasons()).toEqual(["amount_mismatch"]);
  });

  it("rejects the token if the state has changed since the preview", async () => {
    const { app, resolve } = await openUnderpaidOrder();
    const { token } = (await resolve({ action: "accept" }, "?preview=true")).body;
    await recordPaymentFact(app, { id: "1", reversals: [{ kind: "refund", id: "r", amount: "5", state: "taken" }] });
    expect((await resolve({ action: "accept", token })).body).toMatchObject({ status: 409, code: "stale_preview" });
    expect([app.delivered, await getWalletBalances(app)]).toEqual([[], {}]);
  });

  it("concurrent resolutions on two replicas apply once", async () => {
    const { app, review } = await openUnderpaidOrder();
    const replica = await app.openReplica();
    const results = await Promise.allSettled(
      [app, replica, app, replica].map(({ paidonce }) => paidonce.reviews.resolve(review.id, { action: "accept" })),
    );
    await Promise.all([app.waitUntilIdle(), replica.waitUntilIdle()]);
    expect(results.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
    expect([app.delivered.length, await getWalletBalances(app)]).toEqual([1, { USDT: "25.5" }]);
  });

  it("once one payment is accepted, another for the same order can only be assigned", async () => {
    const { app, resolve } = await openUnderpaidOrder();
    await app.sendPayment({ id: "2", reference: "A-17", amount: "20", currency: "USDT" });
    await resolve({ action: "accept" });
    const [{ id, reason }] = await app.listOpenReviews();
    expect(reason).toBe("already_paid");
    await expect(app.paidonce.reviews.resolve(id, { action: "accept" })).rejects.toMatchObject({ code: "conflict" });
    await expect(app.paidonce.reviews.resolve(id, { action: "assign", order: "A-17" })).rejects.toMatchObject({
      code: "conflict",
    });
    await app.paidonce.orders.put("B", TERMS);
    await app.paidonce.reviews.resolve(id, { action: "assign", order: "B" });
    await app.waitUntilIdle();
    expect(app.delivered.map(({ order, payment }) => [order.reference, payment.id])).toEqual([
      ["A-17", "1"],
      ["B", "2"],
    ]);
  });

  it("a dismissed payment is never matched or reopened; a bulk dismissal is atomic", async () => {
    const app = await open();
    for (const id of ["1", "2"]) await app.sendPayment({ id, reference: "o" });
    const ids = (await app.listOpenReviews()).map(({ id }) => id);
    expect(
      (await app.callApi("POST", "/v1/reviews/resolve", { ids: [...ids, "rev_none"], action: "dismiss" })).status,
    ).toBe(404);
    expect(await app.getReviewReasons()).toHaveLength(2);
    expect((await app.callApi("POST", "/v1/reviews/resolve", { ids, action: "dismiss" })).status).toBe(200);
    await app.paidonce.orders.put("o", TERMS);
    await app.sendPayment({ id: "1", reference: "o", email: "new@example.org" });
    expect([app.delivered, await app.getReviewReasons()]).toEqual([[], []]);
  });

  it("a task in doubt can be retried with a warning, marked done, or dismissed with its order", async () => {
    const calls: string[] = [];
    const handler = ({ order }) => {
      if (calls.push(order.reference) <= 3) throw new Error("lost");
    };
    const app = await open({ destinations: { default: { handler } } });
    const resolveTaskReview = async (reference: string, resolution) => {
      const review = (await app.listOpenReviews()).find(({ order }) => order === reference);
      const { changes } = await app.paidonce.reviews.resolve(review.id, resolution);
      await app.waitUntilIdle();
      return { changes, ...(await app.paidonce.orders.get(reference)) };
    };
    for (const reference of ["a", "b", "c"]) {
      await app.paidonce.orders.put(reference, TERMS);
      await app.sendPayment({ reference });
    }
    expect(await resolveTaskReview("a", { action: "retry" })).toMatchObject({
      status: "fulfilled",
      changes: expect.arrayContaining([expect.stringContaining("may repeat the effect")]),
    });
    expect(await resolveTaskReview("b", { action: "mark_done", result: "LIC-2" })).toMatchObject({
      status: "fulfilled",
      tasks: [{ result: "LIC-2" }],
    });
    expect(await resolveTaskReview("c", { action: "dismiss" })).toMatchObject({
      status: "cancelled",
      tasks: [{ status: "cancelled" }],
    });
    expect([calls, await app.getReviewReasons()]).toEqual([["a", "b", "c", "a"], []]);
  });

  it.each(["7", "tr_7"])("a manual entry with the id %s makes the late webhook a repeat", async (id) => {
    const app = await open({ offers: { pro: { ...TERMS, source: "shop", providerKey: "42" } } });
    await app.paidonce.payments.enter("shop", id, {
      ...TERMS,
      providerKey: "42",
      paidAt: new Date(app.clock.now()),
      note: "seen",
    });
    await app.sendPayment({ id: "7", providerKey: "42" });
    expect([app.delivered.length, await app.countRows()]).toMatchObject([1, { payments: 1, orders: 1, reviews: 0 }]);
  });

  async function enterOnOffer(ids: string[], fields = {}) {
    const app = await open({ offers: { pro: { ...TERMS, source: "shop", providerKey: "42" } } });
    for (const id of ids)
      await app.paidonce.payments.enter("shop", id, {
        ...TERMS,
        providerKey: "42",
        paidAt: new Date(app.clock.now()),
        note: "seen",
        ...fields,
      });
    await app.waitUntilIdle();
    return { app, getDeliveredIds: () => app.delivered.map(({ payment }) => payment.id) };
  }

  it.each([
    [{}, {}],
    [{}, { reference: "u7" }],
    [{ reference: "u7" }, {}],
    [{ reference: "u7" }, { reference: "u7" }],
  ])("an entry %j under a wrong id holds one payment %j until it is accepted", async (entered, paid) => {
    const { app, getDeliveredIds } = await enterOnOffer(["#9100"], entered);
    for (const id of ["9100", "9100", "9101"]) await app.sendPayment({ id, providerKey: "42", ...paid });
    expect(getDeliveredIds()).toEqual(["#9100", "9101"]);
    const reviews = await app.listOpenReviews();
    expect(reviews).toMatchObject([{ reason: "conflicting_facts", detail: expect.stringContaining("payment #9100") }]);
    await app.paidonce.reviews.resolve(reviews[0].id, { action: "accept" });
    await app.waitUntilIdle();
    expect([getDeliveredIds(), await app.getReviewReasons()]).toEqual([["#9100", "9101", "9100"], []]);
  });

  it("two entries hold two payments, also if the provider key arrives in a later fact", async () => {
    const { app, getDeliveredIds } = await enterOnOffer(["#1", "#2"]);
    await recordPaymentFact(app, { id: "1", status: "succeeded", amount: "19.9", currency: "EUR" });
    await recordPaymentFact(app, { id: "1", providerKeys: ["42"] });
    await recordPaymentFact(app, { id: "1", customer: { name: "Ann" } });
    await Promise.all(["2", "3"].map((id) => app.sendPayment({ id, providerKey: "42" })));
    expect([getDeliveredIds().length, await app.getReviewReasons()]).toEqual([
      3,
      ["conflicting_facts", "conflicting_facts"],
    ]);
  });

  it("an entry holds no payment with another reference, and none once the provider has confirmed it", async () => {
    const { app, getDeliveredIds } = await enterOnOffer(["7"], { reference: "u7" });
    await app.sendPayment({ id: "8", providerKey: "42", reference: "u8" });
    for (const id of ["7", "9"]) await app.sendPayment({ id, providerKey: "42", reference: "u7" });
    expect([getDeliveredIds(), await app.getReviewReasons()]).toEqual([["7", "8", "9"], []]);
  });
});
