import { expect, test } from "vitest";
import { NotDone } from "../../../../src/index.js";
import { DAY_MS, HOUR_MS, MINUTE_MS, START_TIME } from "../../../support/clock.js";
import { signEvent } from "../../../support/providers/payrequest/mock.js";
import { createCheckout, signStripeEvent } from "../../../support/providers/stripe/objects.js";
import { createCallbackHeaders } from "../../../support/providers/uugate/headers.js";
import {
  createGatewayOrder,
  createGatewaySource,
  createMockPayment,
  LINK_OFFERS,
  openPayRequestApp,
  openStripeApp,
  postPaymentWebhook,
  runSweep,
} from "../../../support/recovery.js";
import { describeEachStore, SHOP, TERMS, type TestApp } from "../../../support/test-app.js";

const NOOR = { providerKey: "42", email: "Noor@example.org" };

/** Every row that could hold a buyer's data, as lower-case text. */
async function dumpTables(app: TestApp) {
  const { db } = (await app.getContext()).store;
  const tables = ["events", "payments", "orders", "tasks", "reviews", "audits", "sweeps"] as const;
  const rows = await Promise.all(tables.map((table) => db.selectFrom(table).selectAll().execute()));
  return rows.flat().flatMap(Object.values).join("\n").toLowerCase();
}

async function listPaymentIdsWithBodies(app: TestApp) {
  const { db } = (await app.getContext()).store;
  const rows = await db.selectFrom("events").select("paymentId").where("body", "is not", null).orderBy("seq").execute();
  return rows.map(({ paymentId }) => paymentId);
}

describeEachStore("erase", (open) => {
  test("removes one buyer, and neither a replay nor a sweep delivers again or brings the data back", async () => {
    const { app, mock } = await openPayRequestApp(open);
    const payments = [
      createMockPayment(1, NOOR),
      createMockPayment(2, { email: NOOR.email, reference: "held" }),
      createMockPayment(10, { providerKey: "42" }),
    ];
    mock.add(...payments);
    for (const payment of payments) await postPaymentWebhook(app, payment);
    const buyer = { email: " NOOR@example.org" };
    const expected = { payments: [{ id: "1" }, { id: "2" }], bodies: 2, messages: 0 };
    expect(await app.paidonce.payments.erase(buyer, { preview: true })).toMatchObject(expected);
    expect(await dumpTables(app)).toContain("noor visser");
    expect(await app.paidonce.payments.erase(buyer, { actor: "ops", note: "ticket 12" })).toMatchObject(expected);
    expect(await listPaymentIdsWithBodies(app)).toEqual(["10"]);

    await app.advanceClock(MINUTE_MS);
    for (const payment of payments.slice(0, 2)) expect((await postPaymentWebhook(app, payment)).status).toBe(200);
    await runSweep(app);
    await app.paidonce.payments.sync("shop", "1");
    expect(await dumpTables(app)).not.toMatch(/noor/);
    expect(app.delivered).toHaveLength(2);
    const audits = await (await app.getContext()).store.db.selectFrom("audits").selectAll().execute();
    expect(audits).toMatchObject(Array(2).fill({ action: "erase", actor: "ops", note: "ticket 12" }));
  });

  test("an unsent message is still delivered, without the buyer", async () => {
    const customers = [];
    const handler = ({ payment }) => {
      if (customers.push(payment.customer) === 1) throw new NotDone();
    };
    const { app } = await openPayRequestApp(open, { destinations: { default: { handler } } });
    await postPaymentWebhook(app, createMockPayment(1, NOOR));
    expect(await app.paidonce.payments.erase({ source: "shop", id: "tr_1" })).toMatchObject({
      messages: 1,
      bodies: 1,
    });
    expect(await dumpTables(app)).not.toMatch(/noor/);
    await app.advanceClock(MINUTE_MS);
    expect(customers).toEqual([expect.objectContaining({ name: "Noor Visser" }), null]);
  });

  test("covers each of Stripe's events about a purchase", async () => {
    const { app, mock } = await openStripeApp(open);
    await app.paidonce.orders.put("ord-1", TERMS);
    const checkout = createCheckout({ at: START_TIME, amount: 1990, currency: "eur", reference: "ord-1" });
    mock.add(checkout);
    for (const event of checkout.events.slice(1)) await app.postWebhook(signStripeEvent(event, START_TIME));
    await app.waitUntilIdle();
    const { email } = app.delivered[0].payment.customer;
    await app.paidonce.payments.erase({ email });
    for (const event of checkout.events) await app.postWebhook(signStripeEvent(event, START_TIME));
    await runSweep(app);
    expect(await listPaymentIdsWithBodies(app)).toEqual([]);
    expect(await dumpTables(app)).not.toContain(email.toLowerCase());
  });

  test("removes the data of the buyer's finished orders, and names those that still need theirs", async () => {
    const deliveries = [];
    let isDown = true;
    const handler = ({ order }) => {
      if (order.reference === "waiting" && isDown) throw new NotDone();
      deliveries.push([order.reference, order.data]);
    };
    const app = await open({ destinations: { default: { handler } } });
    const { orders, payments } = app.paidonce;
    const data = {
      done: { street: "Noordeinde 68" },
      waiting: { street: "Noordeinde 68" },
      abandoned: { to: "NOOR@example.org" },
      basket: { to: NOOR.email },
      other: { to: "elinoor@example.org", copy: "noor@example.org.uk" },
    };
    for (const [reference, orderData] of Object.entries(data))
      await orders.put(reference, { ...TERMS, data: orderData });
    await orders.cancel("abandoned");
    await app.sendPayment({ id: "1", reference: "done", email: NOOR.email });
    await app.sendPayment({ id: "2", reference: "waiting", email: NOOR.email });
    await app.sendPayment({ id: "3", reference: "other", email: "eli@example.org" });
    await app.sendPayment({ id: "4", reference: "other", email: NOOR.email });

    for (const preview of [true, false]) {
      expect((await orders.get("done")).data).toEqual(data.done);
      const { orders: erased, ordersKept } = await payments.erase({ email: NOOR.email }, { preview });
      expect([erased.sort(), ordersKept.sort()]).toEqual([
        ["abandoned", "done"],
        ["basket", "waiting"],
      ]);
    }
    expect(await orders.put("done", { ...TERMS, data: data.done })).toMatchObject({ created: false, data: null });
    expect((await orders.get("other")).data).toEqual(data.other);

    isDown = false;
    await app.advanceClock(MINUTE_MS);
    expect(deliveries).toContainEqual(["waiting", data.waiting]);
    await orders.cancel("basket");
    expect((await payments.erase({ source: "shop", id: "2" })).orders).toEqual(["waiting"]);
    expect(await payments.erase({ email: NOOR.email })).toMatchObject({ orders: ["basket"], ordersKept: [] });
    expect(await dumpTables(app)).not.toMatch(/noordeinde|"noor@example.org\\?"/);
  });

  test("keeps the data of a cancelled order whose review may still be accepted", async () => {
    const app = await open();
    const { orders, payments, reviews } = app.paidonce;
    await orders.put("late", { ...TERMS, data: { sku: "pro" } });
    await orders.cancel("late");
    await app.sendPayment({ reference: "late", email: NOOR.email });
    expect(await payments.erase({ email: NOOR.email })).toMatchObject({ orders: [], ordersKept: ["late"] });
    await reviews.resolve((await app.listOpenReviews())[0].id, { action: "accept" });
    await app.waitUntilIdle();
    expect(app.delivered).toMatchObject([{ order: { data: { sku: "pro" } }, payment: { customer: null } }]);
  });

  test("clears the unreadable and unrelated events that contain the address in any case or encoding", async () => {
    const app = await open();
    const post = (event: string, data: string) => app.postWebhook(signEvent({ event, data }, SHOP.secrets[0]));
    for (const data of ["Noor@Example.org", "to=noor%40example.org&n=1", "Hello,\nnoor@example.org."])
      await post("payment.succeeded", data);
    await post("customer.created", NOOR.email);
    await post("payment.succeeded", "elinoor@example.org");
    expect((await app.paidonce.payments.erase({ email: NOOR.email }, { preview: true })).bodies).toBe(4);
    expect(await listPaymentIdsWithBodies(app)).toHaveLength(5);
    const reviews = await app.getReviewReasons();
    expect((await app.paidonce.payments.erase({ email: NOOR.email })).bodies).toBe(4);
    expect((await dumpTables(app)).match(/\w*noor\w*/g)).toEqual(["elinoor"]);
    expect(await app.getReviewReasons()).toEqual(reviews);
  });

  test("leaves the body of a payment whose id only begins with the erased one's", async () => {
    const app = await open({ sources: { shop: createGatewaySource(() => []) } });
    for (const id of ["7", "7 b"]) {
      const body = JSON.stringify(createGatewayOrder(id, "ord-1"));
      await app.postWebhook({ body, headers: createCallbackHeaders(body, "gateway-secret", START_TIME) });
    }
    await app.paidonce.payments.erase({ source: "shop", id: "7" });
    expect(await listPaymentIdsWithBodies(app)).toEqual(["7 b"]);
  });

  test("is limited to one merchant, and rejects a note that names the buyer", async () => {
    const app = await open({ sources: { shop: SHOP, north: { ...SHOP, secrets: ["north"], merchant: "north" } } });
    for (const source of ["shop", "north"]) await app.sendPayment({ id: "1", email: NOOR.email }, source);
    const { erase, get } = app.paidonce.payments;
    await expect(erase({ email: NOOR.email }, { note: "noor@example.org asked" })).rejects.toThrow("must not name");
    await expect(erase({ email: "" })).rejects.toThrow("email");
    expect((await erase({ email: NOOR.email })).payments).toMatchObject([{ source: "shop" }]);
    expect((await get("north", "1")).customer.email).toBe(NOOR.email);
  });
});

describeEachStore("keepBodies", (open) => {
  test("clears old bodies, retains those with an open review until it is resolved, and keeps the keys", async () => {
    const { app } = await openPayRequestApp(open, { keepBodies: "30d" });
    await postPaymentWebhook(app, createMockPayment(1, NOOR));
    await postPaymentWebhook(app, createMockPayment(2, { reference: "held" }));
    await app.postWebhook(signEvent({ event: "payment.succeeded", data: "unreadable" }, SHOP.secrets[0]));
    await app.advanceClock(20 * DAY_MS);
    await postPaymentWebhook(app, createMockPayment(3, NOOR));
    await app.advanceClock(11 * DAY_MS);
    expect(await listPaymentIdsWithBodies(app)).toEqual(["2", null, "3"]);

    for (const { id } of await app.listOpenReviews())
      await app.paidonce.reviews.resolve(id, { action: "dismiss", note: "seen" });
    await app.advanceClock(HOUR_MS);
    expect(await listPaymentIdsWithBodies(app)).toEqual(["3"]);
    expect(await dumpTables(app)).not.toContain("~spared");
    await postPaymentWebhook(app, createMockPayment(1, NOOR));
    expect(app.delivered).toHaveLength(2);
  });

  test("clears a backlog, and does not scan it again after a restart", async () => {
    const app = await open({ offers: LINK_OFFERS });
    await Promise.all(
      Array.from({ length: 520 }, (_, n) => app.postWebhook(app.signWebhook({ id: `${n + 1}`, providerKey: "42" }))),
    );
    await app.advanceClock(400 * DAY_MS);
    expect(await listPaymentIdsWithBodies(app)).toHaveLength(520);
    const restarted = await app.restart({ keepBodies: "30d", start: false });
    await restarted.paidonce.runDue();
    expect(await listPaymentIdsWithBodies(restarted)).toEqual([]);

    const { db } = (await restarted.getContext()).store;
    await db
      .updateTable("events")
      .set({ body: Buffer.from("marker") })
      .where("paymentId", "=", "7")
      .execute();
    const reopened = await restarted.restart();
    await reopened.paidonce.runDue();
    expect(await listPaymentIdsWithBodies(reopened)).toEqual(["7"]);
  });
});
