// Runs the programs in ../release-docs and asserts their effects. Prints the name of each program that it ran.
import assert from "node:assert/strict";
import { registerHooks } from "node:module";
import { Readable } from "node:stream";
import { signWebhook } from "paidonce/testing";
import { createPaidOnce, instances } from "./instrumented-package.ts";

const packageUrl = import.meta.resolve("./instrumented-package.ts");
registerHooks({
  resolve: (specifier, context, next) => next(specifier === "paidonce" ? packageUrl : specifier, context),
});

const { MOCK_ORIGIN, STRIPE_WEBHOOK_SECRET, DATABASE_OPTIONS } = process.env;
const PRICE = { amount: "19.90", currency: "EUR" };
const cards = { provider: "stripe", secrets: [STRIPE_WEBHOOK_SECRET] };
const CSV_FILES = {
  "january.csv": "id,amount,currency\npi_1,19.90,EUR\n",
  "open-orders.csv": "reference,amount,currency\nord-imported,19.90,EUR\n",
};
const licensedOrders = [];
const shownLicences = [];
const mounts = [];

Object.assign(globalThis, {
  app: { use: (path, handler) => mounts.push([path, typeof handler]) },
  createReadStream: (name) => Readable.from(CSV_FILES[name]),
  email: "buyer@example.org",
  sessionId: "cs_live_1",
  sendLicence: async (order) => `LIC-${licensedOrders.push(order.reference)}`,
  showLicence: (reference) => shownLicences.push(reference),
  keyServerIsUp: async () => true,
  findCart: async (id) => ({ id, total: PRICE.amount }),
});

async function runProgram(name: string) {
  const exports = await import(`../release-docs/${name}.ts`);
  console.log(`ran ${name}.ts`);
  return exports;
}

async function postPayment(handler, payment, source = cards) {
  const response = await handler(signWebhook(source, { ...PRICE, ...payment }).toRequest());
  assert.equal(response.status, 200);
}

const { POST } = await runProgram("readme-1");
await postPayment(POST, { id: "1", reference: "ord-7K2M9Q", email: globalThis.email });
await instances.at(-1).stop();
assert.deepEqual(licensedOrders, ["ord-7K2M9Q"]);

const { paidonce: withFindOrder } = await runProgram("orders-and-offers-3");
await postPayment(withFindOrder.webhook("cards"), { reference: "cart-1" });
await withFindOrder.stop();
assert.deepEqual(licensedOrders.slice(1), ["cart-1"]);

const { licences } = await runProgram("delivery-2");
const { acme } = await runProgram("providers-writing-one-1");
await runProgram("providers-custom-3");
const paidonce = createPaidOnce({
  providers: [acme],
  sources: {
    cards: { ...cards, api: { key: "rk_live_example", url: MOCK_ORIGIN } },
    shop: { provider: "payrequest", secrets: ["payrequest-secret"] },
    usdt: { provider: "uugate", secrets: ["uugate-secret"], paidStatuses: ["completed"] },
    acme: { provider: "acme", secrets: ["acme-secret"] },
  },
  destinations: { default: licences },
});
globalThis.paidonce = paidonce;
await paidonce.start();
await paidonce.stop();

await paidonce.orders.put("ord-acme", { ...PRICE, data: {} });
const { headers, body } = acme.adapt({ secrets: ["acme-secret"] }).sign({ id: "2", ...PRICE, reference: "ord-acme" });
await paidonce.webhook("acme")(new Request(MOCK_ORIGIN, { method: "POST", headers, body }));
assert.deepEqual(licensedOrders.slice(2), ["ord-acme"]);

await paidonce.orders.put("ord-1", { ...PRICE, data: {}, expiresAt: "2020-01-01T00:00:00Z" });
await runProgram("api-3");
await runProgram("api-2");
assert.deepEqual(licensedOrders.slice(3), ["ord-1"]);

await runProgram("orders-and-offers-2");
assert.equal((await paidonce.offers.get("pro-licence")).amount, "29.00");

await runProgram("wallets-1");
await postPayment(paidonce.webhook("cards"), { reference: "pack-81", amount: "50.00" });
await runProgram("wallets-2");
assert.deepEqual((await paidonce.wallets.get("user-7")).balances, { credits: "488" });

await runProgram("recovery-1");
assert.deepEqual(shownLicences, ["ord-7K2M9Q"]);

await runProgram("backups-1");
assert.equal((await paidonce.payments.get("cards", "pi_1")).customer, null);

await runProgram("console-1");
assert.deepEqual(mounts, [["/pay", "function"]]);

await runProgram("reconciliation-1");
await runProgram("switching-1");
await assert.rejects(paidonce.orders.get("ord-imported"), { code: "not_found" });
// It registers the README's reference again with other terms, which the same page documents as a conflict.
await assert.rejects(import("../release-docs/orders-and-offers-1.ts"), { code: "conflict" });
console.log("ran orders-and-offers-1.ts");
await paidonce.stop();

// The test reads the effect of the transactional handler from the table `users`.
const { paidonce: transactional } = await runProgram(
  JSON.parse(DATABASE_OPTIONS).schema ? "your-database-1" : "your-database-2",
);
await transactional.orders.put("ord-credits", { ...PRICE, data: { user: 7, credits: 500 } });
await postPayment(transactional.webhook("cards"), { reference: "ord-credits" });
await transactional.stop();
