// Synthetic purchases. Each is a pure function of its index, so processes share them without storing a list.
import { createHash, createHmac } from "node:crypto";

export const SOURCE = "shop";
export const WEBHOOK_SECRET = "benchmark-only-payrequest-secret";
export const DELIVERY_KEY = Buffer.from("benchmark-only-delivery-key-0123");
const FIRST_PAYMENT_ID = 80_000_000;
const ORDER_BATCH_SIZE = 250;

const GIVEN_NAMES = ["Noor", "Lucas", "Sofía", "Daan", "Amara", "Jonas", "Mei", "Zoë", "Omar", "Ingrid", "Tomasz"];
const FAMILY_NAMES = ["Visser", "Garcia", "Okafor", "Bakker", "Lindqvist", "Tanaka", "Haddad", "Novak", "Moreau"];
const MAIL_DOMAINS = ["example.org", "example.com", "mail.example.net", "post.example"];
const AMOUNTS = ["4.99", "9.00", "19.90", "29.00", "49.50", "120.00", "899.95"];
const METHODS = ["ideal", "creditcard"];

/** `count` consecutive purchase indexes, starting at `from`. */
export interface PurchaseRange {
  from: number;
  count: number;
}

export interface Order {
  reference: string;
  amount: string;
  currency: string;
}

/** The `data` of a webhook body, as the baselines parse it. */
export interface WebhookPayment {
  id: number;
  amount: number;
  currency: string;
  description: string;
  paid_at: string;
  customer: object;
}

const hashIndex = (index: number): Buffer => createHash("sha256").update(String(index)).digest();
const pickValue = (values: string[], digest: Buffer, offset: number): string =>
  values[digest.readUInt8(offset) % values.length] as string;

// References are random, like real ones: sequential references would put every index insert on one hot page.
const deriveOrder = (digest: Buffer): Order => ({
  reference: `ord-${digest.toString("hex", 0, 8).toUpperCase()}`,
  amount: pickValue(AMOUNTS, digest, 8),
  currency: "EUR",
});

export const generateOrder = (index: number): Order => deriveOrder(hashIndex(index));

export const generateOrders = ({ from, count }: PurchaseRange): Order[] =>
  Array.from({ length: count }, (_, offset) => generateOrder(from + offset));

export function* iterateOrderBatches({ from, count }: PurchaseRange): Generator<Order[]> {
  for (let offset = 0; offset < count; offset += ORDER_BATCH_SIZE) {
    yield generateOrders({ from: from + offset, count: Math.min(ORDER_BATCH_SIZE, count - offset) });
  }
}

export const getPaymentId = (index: number): string => String(FIRST_PAYMENT_ID + index);
export const getPurchaseIndex = (paymentId: string | number): number => Number(paymentId) - FIRST_PAYMENT_ID;

export const computeSignature = (body: string | Buffer): string =>
  `sha256=${createHmac("sha256", WEBHOOK_SECRET).update(body).digest("hex")}`;

/** Builds the body of PayRequest's `payment.succeeded` for the purchase at `index`. */
export function buildWebhookBody(index: number, paidAt: Date): string {
  const digest = hashIndex(index);
  const order = deriveOrder(digest);
  const name = `${pickValue(GIVEN_NAMES, digest, 9)} ${pickValue(FAMILY_NAMES, digest, 10)}`;
  const id = digest.readUIntBE(11, 3);
  const email = `${name.toLowerCase().replace(/[^a-z]+/g, ".")}${id}@${pickValue(MAIL_DOMAINS, digest, 14)}`;
  const timestamp = `${paidAt.toISOString().slice(0, 19)}+00:00`;
  // Concatenated, because JSON.stringify would write the amount 19.90 as 19.9.
  return (
    `{"event":"payment.succeeded","timestamp":"${timestamp}","data":{"id":${getPaymentId(index)},` +
    `"amount":${order.amount},"currency":"${order.currency}","description":"${order.reference}",` +
    `"payment_link_id":${3000 + index},"payment_method":"${pickValue(METHODS, digest, 15)}",` +
    `"reference":"tr_${digest.toString("base64url", 16, 25)}","paid_at":"${timestamp}",` +
    `"customer":${JSON.stringify({ id, name, email })}}}`
  );
}
