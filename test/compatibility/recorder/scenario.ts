// Drives the release into every state that format 1 can store.
import assert from "node:assert/strict";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../support/clock.ts";
import type { Deployment, Webhook } from "../support/deployment.ts";

export const START_TIME = "2026-12-01T10:00:00.000Z";
const UNUSUAL_TEXT = `O'Brien "Ünï" 注文 😀 \\ %_ $$ ; -- <b>=1+1`;
const PRICE = { amount: "19.90", currency: "EUR" };
const NORTH = { merchant: "north" };
const UNAVAILABLE = () => ({ status: 503, headers: { "retry-after": "1800" } });
const SERVER_ERROR = () => ({ status: 500 });

export function createActions(deployment: Deployment, webhooks: Webhook[]) {
  const { paidonce, clock, providerData } = deployment;

  async function postWebhook(source: string, body: string) {
    clock.advance(1000);
    webhooks.push({ source, body });
    assert.equal(await deployment.postWebhook({ source, body }), 200);
  }
  function postStripeEvent(type: string, object: object) {
    const created = Math.floor(clock.now() / 1000) + 1;
    const event = { id: `evt_${webhooks.length}`, type, created, livemode: true, data: { object } };
    return postWebhook("cards", JSON.stringify(event));
  }
  const postSession = (id: string, reference: string | null, fields = {}, type = "checkout.session.completed") =>
    postStripeEvent(type, {
      id: `cs_${id}`,
      payment_intent: `pi_${id}`,
      payment_status: "paid",
      client_reference_id: reference,
      amount_total: 1990,
      currency: "eur",
      ...fields,
    });

  return {
    postWebhook,
    postStripeEvent,
    postSession,
    /** The first `start()` stores each source's `since`. */
    async storeCutOver() {
      await paidonce.start();
      await paidonce.stop();
    },
    /** Registers the order `ord-{id}` and pays it. Every destination responds with `respond`, if it is given. */
    async payOrder(id: string, terms = {}, respond = undefined, fields = {}) {
      if (respond) deployment.overrides.set(`"ord-${id}"`, respond);
      await paidonce.orders.put(`ord-${id}`, { ...PRICE, ...terms });
      await postSession(id, `ord-${id}`, fields);
    },
    postReversal: (type: string, id: string, paymentId: string, amount: number, status: string) =>
      postStripeEvent(type, { id, payment_intent: `pi_${paymentId}`, amount, currency: "eur", status }),
    addMolliePayment(id: string, status = "paid") {
      const createdAt = clock.toISOString();
      const amount = { currency: "EUR", value: "19.90" };
      const payment = { id: `tr_${id}`, mode: "live", status, amount, metadata: { reference: `ord-${id}` }, createdAt };
      providerData.mollie.unshift({ ...payment, ...(status === "paid" && { paidAt: createdAt }) });
      return paidonce.orders.put(`ord-${id}`, PRICE);
    },
    addGatewayPayment(id: string, fields: object) {
      const defaults = { status: "paid", currency: "USDT", network: "TRON", txHash: `0x${id}` };
      providerData.gateway.unshift({ id, ...defaults, paidAt: clock.toISOString(), ...fields });
      return JSON.stringify(providerData.gateway[0]);
    },
    async resolveReview(paymentId: string, action: string, fields = {}) {
      const { data } = await paidonce.reviews.list({ status: "open" });
      const { id } = data.find(
        ({ payment, order }) => payment?.id === `pi_${paymentId}` || order === `ord-${paymentId}`,
      );
      await paidonce.reviews.resolve(id, { action, note: UNUSUAL_TEXT, ...fields });
    },
  };
}

type Actions = ReturnType<typeof createActions>;

/** Events older than `keepBodies`, and retries that last three days. */
async function recordExpiredData({ overrides, runDueAfter }: Deployment, actions: Actions) {
  await actions.storeCutOver();
  await actions.payOrder("old");
  await actions.payOrder("underpaid", {}, undefined, { amount_total: 990 });
  await actions.payOrder("exhausted", {}, UNAVAILABLE);
  overrides.set("cart-failed", SERVER_ERROR);
  await actions.postSession("lookupfailed", "cart-failed");
  await runDueAfter(HOUR_MS);
  await runDueAfter(8 * DAY_MS);
}

async function recordOrders({ paidonce, clock }: Deployment, actions: Actions) {
  const { payOrder, postSession, resolveReview } = actions;
  const data = { text: `${UNUSUAL_TEXT}\0\n\ud800`, nested: [1.5, null, { "": true }] };
  await paidonce.orders.put(UNUSUAL_TEXT, { ...PRICE, data, destinations: ["default", "manual"] });
  await postSession("text", UNUSUAL_TEXT, { customer_details: { email: "Zoë@example.org", name: data.text } });
  await postSession("duplicate", "ord-old");
  await paidonce.orders.put("ord-open", { minAmount: "1", maxAmount: "5", currency: "JPY", compare: "subtotal" });
  await paidonce.orders.put("ord-cancelled", PRICE);
  await paidonce.orders.cancel("ord-cancelled", { note: "Out of stock" });
  await postSession("cancelled", "ord-cancelled");
  await payOrder("expired", { expiresAt: clock.toISOString() });
  await resolveReview("expired", "accept");
  await payOrder("currency", {}, undefined, { currency: "usd" });
  await resolveReview("currency", "dismiss");
  await payOrder("unpaid", {}, undefined, { payment_status: "unpaid" });
  await payOrder("unclear", {}, undefined, { payment_status: "other" });
  await postSession("declined", "ord-open", {}, "checkout.session.async_payment_failed");
  await postSession("early", "ord-early");
  await paidonce.orders.put("ord-early", PRICE);
  await postSession("found", "cart-found");
  await postSession("offer", null, { payment_link: "plink_pro", amount_total: 2900 });
  await postSession("waiting", null, { payment_link: "plink_unregistered" });
  await actions.postStripeEvent("customer.created", { id: "cus_1" });
  await actions.postStripeEvent("checkout.session.completed", { id: "cs_unreadable" });
  await paidonce.import("served", "id\npi_served\n", { source: "cards" });
  await postSession("served", null, { payment_link: "plink_pro", amount_total: 2900 });
  await paidonce.payments.enter("cards", "pi_entered", { ...PRICE, paidAt: "2026-11-01T00:00:00Z", note: "Dashboard" });
  const customer_details = { email: "erased@example.org", name: "Erased Buyer" };
  await payOrder("erased", { data: customer_details }, undefined, { customer_details });
  await paidonce.payments.erase({ email: customer_details.email }, { note: "Ticket 4711" });
}

async function recordWalletsAndReversals({ paidonce }: Deployment, actions: Actions) {
  const { payOrder, postReversal, postWebhook, addGatewayPayment } = actions;
  await payOrder("credit", { credit: { wallet: "user-7", amount: "500", unit: "credits" } });
  await paidonce.wallets.debit("user-7", UNUSUAL_TEXT, { amount: "12", unit: "credits" });
  await postReversal("charge.dispute.created", "dp_1", "credit", 1990, "needs_response");
  await postReversal("charge.dispute.closed", "dp_1", "credit", 1990, "won");
  await actions.resolveReview("credit", "accept");
  await payOrder("refunded");
  await postReversal("refund.created", "re_1", "refunded", 1990, "succeeded");
  await payOrder("partial", { destinations: ["manual"] });
  await postReversal("refund.created", "re_2", "partial", 500, "succeeded");
  await payOrder("withdrawn", {}, UNAVAILABLE);
  await postReversal("refund.created", "re_3", "withdrawn", 1990, "succeeded");

  const terms = { minAmount: "5", currency: "USDT", network: "TRON", credit: { wallet: "user-7" } };
  await paidonce.offers.put("deposit", { source: "gateway", providerKey: "TAddress", ...terms }, NORTH);
  await paidonce.import("balances", "wallet,unit,amount\nuser-8,USDT,3.5\n", NORTH);
  const amount = "9007199254740993.000000000000000001";
  await postWebhook("gateway", addGatewayPayment("9007199254740993", { amount, providerKey: "TAddress" }));
  await paidonce.orders.put("ord-old", { amount: "7", currency: "USDT", network: "TRON" }, NORTH);
  await postWebhook("gateway", addGatewayPayment("2", { amount: "7", reference: "ord-old", network: "ETH" }));
  await postWebhook("gateway", addGatewayPayment("3", { amount: "7", reference: "ord-old" }));
  addGatewayPayment("4", { amount: "6", providerKey: "TAddress" });
}

async function recordSweepsAndAlerts(deployment: Deployment, actions: Actions) {
  const { paidonce, overrides, runDueAfter } = deployment;
  for (const id of ["swept", "synced", "fetched"]) await actions.addMolliePayment(id);
  await actions.postWebhook("mollie", "id=tr_fetched");
  await paidonce.payments.sync("mollie", "tr_synced");
  await actions.payOrder("refused", {}, () => ({ status: 422 }));
  await actions.payOrder("unknown", { destinations: ["manual"] }, SERVER_ERROR);
  await actions.payOrder("marked", { destinations: ["manual"] }, SERVER_ERROR);
  await actions.resolveReview("marked", "mark_done", { result: UNUSUAL_TEXT });
  await runDueAfter(20 * MINUTE_MS);
  const forgery = { source: "cards", body: "{}" };
  for (let count = 0; count < 12; count++) assert.equal(await deployment.postWebhook(forgery, {}), 401);
  await runDueAfter(MINUTE_MS);
  overrides.set("payments?from=tr_swept", () => ({ status: 401 }));
  await runDueAfter(20 * MINUTE_MS);
}

/** Leaves tasks pending, in doubt and not. */
export async function recordPendingTasks({ payOrder }: Actions) {
  const customer_details = { email: "pending@example.org", name: UNUSUAL_TEXT };
  await payOrder("pending", { destinations: ["default", "manual"], data: { sku: "pro" } }, UNAVAILABLE, {
    customer_details,
  });
}

/** Returns a function that ends the requests that are in flight. */
async function recordUnfinishedWork({ overrides }: Deployment, actions: Actions) {
  const released = Promise.withResolvers();
  const inFlight: Promise<void>[] = [];
  async function blockRequest(text: string, startRequest: () => Promise<void>) {
    const received = Promise.withResolvers<void>();
    overrides.set(text, () => {
      received.resolve();
      return released.promise;
    });
    inFlight.push(startRequest());
    await received.promise;
  }
  await recordPendingTasks(actions);
  await actions.payOrder("doubt", { destinations: ["default", "verified"] }, SERVER_ERROR);
  overrides.set("cart-waiting", SERVER_ERROR);
  await actions.postSession("finding", "cart-waiting");
  for (const id of ["received", "processing"]) await actions.addMolliePayment(id);
  overrides.set("/tr_received", () => ({ status: 401 }));
  await actions.postWebhook("mollie", "id=tr_received");
  await blockRequest("/tr_processing", () => actions.postWebhook("mollie", "id=tr_processing"));
  await blockRequest('"ord-running"', () => actions.payOrder("running"));
  await blockRequest('"ord-interrupted"', () => actions.payOrder("interrupted", { destinations: ["manual"] }));
  return () => {
    released.resolve({ status: 401 });
    return Promise.all(inFlight);
  };
}

/** Runs the whole scenario. Returns a function that ends the requests that it leaves in flight. */
export async function runScenario(deployment: Deployment, actions: Actions) {
  await recordExpiredData(deployment, actions);
  await recordOrders(deployment, actions);
  await recordWalletsAndReversals(deployment, actions);
  await recordSweepsAndAlerts(deployment, actions);
  return recordUnfinishedWork(deployment, actions);
}
