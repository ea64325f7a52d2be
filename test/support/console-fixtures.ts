import { Refused } from "../../src/features/delivery/errors.js";
import { MINUTE_MS } from "./clock.js";
import { signEvent } from "./providers/payrequest/mock.js";
import { ADMIN_KEY, SHOP, TERMS, type TestApp, type TestAppOptions } from "./test-app.js";

export const KEYS = {
  admin: ADMIN_KEY,
  viewer: "viewer-key-for-tests",
  app: "app-key-for-tests",
  south: "south-key-for-tests",
};

/** Two merchants. The destination fails as `order.data.fault` says, and appends its side effects to `effects`. */
export function createShopOptions(effects: string[] = []): TestAppOptions {
  const attemptedReferences = new Set<string>();
  return {
    sources: {
      shop: SHOP,
      cards: { provider: "stripe", secrets: ["whsec_console_fixture"] },
      stall: { provider: "payrequest", secrets: ["the-south-secret"], merchant: "south" },
    },
    destinations: {
      default: {
        handler({ order }) {
          const fault = attemptedReferences.has(order.reference) ? undefined : order.data?.fault;
          attemptedReferences.add(order.reference);
          if (fault === "refuse") throw new Refused(order.data.why ?? "The product is out of stock.");
          effects.push(order.reference);
          if (fault === "doubt") throw new Error("The licence server did not answer.");
          return order.data?.result ?? `LIC-${4200 + effects.length}`;
        },
      },
    },
    apiKeys: {
      ops: { key: KEYS.admin },
      support: { key: KEYS.viewer, role: "viewer" },
      backend: { key: KEYS.app, role: "app" },
      southern: { key: KEYS.south, merchant: "south" },
    },
  };
}

/** Creates one purchase in each state that the console distinguishes. */
export async function seedShop(app: TestApp) {
  const { orders, reviews, wallets } = app.paidonce;
  const createPurchase = async (reference: string, terms: object, payment: object, source = "shop") => {
    await orders.put(reference, { ...TERMS, ...terms });
    await app.advanceClock(2 * MINUTE_MS);
    await app.sendPayment({ reference, ...payment }, source);
  };
  await createPurchase("ord-7K2M9Q", { data: { sku: "pro" } }, { id: "80417", email: "noor@example.org" });
  await createPurchase("top-up-31", { credit: { wallet: "user-7", amount: "500", unit: "credits" } }, { id: "80418" });
  await wallets.debit("user-7", "render-1", { amount: "80", unit: "credits" });
  await createPurchase("ord-4HX8RD", {}, { id: "80419", amount: "19.00", email: "ines@example.org" });
  await reviews.resolve(
    (await app.listOpenReviews())[0].id,
    { action: "accept", note: "Bank fee; agreed with sales." },
    { actor: "ops" },
  );
  await createPurchase("ord-9PW3TB", { data: { fault: "refuse" } }, { id: "80420", email: "kai@example.org" });
  await app.sendPayment({ id: "80421", reference: "ord-7K2M9Q", email: "noor@example.org" });
  await createPurchase(
    "ord-2ZC6VN",
    { data: { fault: "doubt" } },
    { id: "80422", email: "amara@example.org" },
    "cards",
  );
  await createPurchase("ord-5JD1LS", {}, { id: "80423", reference: "ORD 5JD1LS", email: "tomas@example.org" });
  await createPurchase("ord-8QF4YE", { amount: "49.00" }, { id: "80424", amount: "39.00", email: "mei@example.org" });
  await app.postWebhook({ ...app.signWebhook(), body: "{}" });
  await app.advanceClock(MINUTE_MS);
  await app.sendPayment({ id: "80425", status: "pending", reference: "ord-later" }, "cards");
}

export const HOSTILE_TEXT = `</script><img src=x onerror=alert(1)>" onfocus="alert(2)' \u202e\0${"W".repeat(120)}`;

/** Stores markup, invisible characters and a long word in every field that holds untrusted text. */
export async function seedHostileText(app: TestApp) {
  const { orders, reviews } = app.paidonce;
  const credit = { wallet: HOSTILE_TEXT, unit: HOSTILE_TEXT, amount: "1" };
  await orders.put(HOSTILE_TEXT, { ...TERMS, credit, destinations: ["default"], data: { result: HOSTILE_TEXT } });
  await app.sendPayment({ reference: HOSTILE_TEXT, email: HOSTILE_TEXT, amount: "1.00" });
  await reviews.resolve(
    (await app.listOpenReviews())[0].id,
    { action: "accept", note: HOSTILE_TEXT },
    { actor: "ops" },
  );
  await orders.put(`${HOSTILE_TEXT}2`, { ...TERMS, data: { fault: "refuse", why: HOSTILE_TEXT } });
  await app.sendPayment({ reference: `${HOSTILE_TEXT}2` });
  await app.postWebhook(signEvent({ event: "payment.succeeded", data: HOSTILE_TEXT }, SHOP.secrets[0]));
  await app.paidonce.offers.put(HOSTILE_TEXT, { source: "shop", providerKey: "42", amount: "29.00", currency: "EUR" });
  await app.sendPayment({ providerKey: "42" });
  await orders.put(`${HOSTILE_TEXT}3`, TERMS);
  await app.sendPayment({ reference: `${HOSTILE_TEXT} 3`, email: "javascript:alert(3)" });
}
