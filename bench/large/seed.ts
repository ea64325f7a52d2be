// Seed data: 1,000 purchases in every state, recorded by the library. copy-rows.ts copies their rows.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Delivery, loadLibrary, type PaidOnce } from "../build.ts";
import { withTimeout } from "../harness/time.ts";
import { createInternalApp } from "../internals.ts";
import { createConfig } from "../targets/paidonce/api.ts";
import { createLibraryStatusChecks } from "../targets/paidonce/library.ts";
import { buildWebhookBody, computeSignature, SOURCE } from "../workload/purchases.ts";

export const SEED_PAYMENT_COUNT = 1000;
export const FIRST_SEED_ID = 10_000_000;
export const YEAR_MS = 365 * 86_400_000;
/** The remaining purchases have the kind `paid`. */
const COUNT_BY_KIND = { held: 10, pending: 10, failed: 5, refunded: 20, refused: 1, credited: 100 };
const KINDS = Object.entries(COUNT_BY_KIND).flatMap(([kind, count]) => Array<string>(count).fill(kind));
const PURCHASES_PER_UNPAID_ORDER = 10;
const BATCH_SIZE = 100;

/** Every key of a purchase contains its `token` or its `id`, so replacing both yields another purchase. */
export interface SeedPurchase {
  index: number;
  token: string;
  kind: string;
  id: string;
  reference: string;
}

function generateSeedPurchases(): SeedPurchase[] {
  return Array.from({ length: SEED_PAYMENT_COUNT }, (_, index) => {
    const token = randomBytes(8).toString("hex");
    // 337 and 1000 are coprime, so this is a permutation: it interleaves the kinds and preserves their counts.
    const kind = KINDS[(index * 337) % SEED_PAYMENT_COUNT] ?? "paid";
    return { index, token, kind, id: String(FIRST_SEED_ID + index), reference: `ord-${token}` };
  });
}

export async function seedPurchases(build: string, database: string): Promise<SeedPurchase[]> {
  const { parseAmount, Refused } = await loadLibrary(build);
  const purchases = generateSeedPurchases();
  async function handler({ payment }: Delivery): Promise<void> {
    if (purchases[Number(payment.id) - FIRST_SEED_ID]?.kind === "refused") throw new Refused("Out of stock.");
  }
  const config = createConfig(database, { handler }, { since: new Date(Date.now() - 2 * YEAR_MS).toISOString() });
  const { paidonce, recordFacts } = await createInternalApp(build, { ...config, log: "silent" });

  async function recordPurchase({ index, token, kind, id, reference }: SeedPurchase): Promise<unknown> {
    const event = JSON.parse(buildWebhookBody(index, new Date()));
    const terms = { amount: kind === "held" ? "999.00" : String(event.data.amount), currency: "EUR" };
    await paidonce.orders.put(reference, {
      ...terms,
      ...(kind === "credited" && { credit: { wallet: `user-${token}` } }),
    });
    if (index % PURCHASES_PER_UNPAID_ORDER === 0) await paidonce.orders.put(`${reference}-2`, terms);
    if (kind === "pending" || kind === "failed") {
      const fact = { id, reference, status: kind, amount: parseAmount(terms.amount), currency: "EUR" } as const;
      return recordFacts(SOURCE, [fact], "sync");
    }
    Object.assign(event.data, { id: Number(id), description: reference, reference: `tr_${token}` });
    event.data.customer.email = `${token}@example.org`;
    return postWebhook(paidonce, JSON.stringify(event));
  }
  const recordRefund = ({ id }: SeedPurchase) =>
    recordFacts(SOURCE, [{ id, reversals: [{ kind: "refund", state: "taken" }] }], "sync");

  try {
    await paidonce.start();
    for (let start = 0; start < SEED_PAYMENT_COUNT; start += BATCH_SIZE) {
      await Promise.all(purchases.slice(start, start + BATCH_SIZE).map(recordPurchase));
    }
    await withTimeout(60_000, "Delivering the seed purchases", waitUntilDelivered(paidonce));
    await Promise.all(purchases.filter(({ kind }) => kind === "refunded").map(recordRefund));
    // Two reviews stay open: the refused task's, and the first of the others.
    const { data: reviews } = await paidonce.reviews.list({ status: "open", limit: 1000 });
    for (const { id } of reviews.filter(({ task }) => !task).slice(1)) {
      await paidonce.reviews.resolve(id, { action: "dismiss", note: "Resolved with the buyer." });
    }
  } finally {
    await paidonce.stop();
  }
  return purchases;
}

/** Records paid orders whose tasks are all pending, as when no worker is running. */
export async function seedPendingTasks(build: string, database: string): Promise<SeedPurchase[]> {
  const { parseAmount } = await loadLibrary(build);
  const purchases = generateSeedPurchases();
  const config = createConfig(database, { handler() {} });
  const { paidonce, recordFacts } = await createInternalApp(build, config, { delivers: false });
  const terms = { amount: "19.90", currency: "EUR" };
  const facts = purchases.map(({ id, reference, token }) => ({
    id,
    reference,
    status: "succeeded" as const,
    amount: parseAmount(terms.amount),
    currency: terms.currency,
    customer: { email: `${token}@example.org` },
  }));
  try {
    await Promise.all(purchases.map(({ reference }) => paidonce.orders.put(reference, terms)));
    await recordFacts(SOURCE, facts, "webhook");
  } finally {
    await paidonce.stop();
  }
  return purchases;
}

async function postWebhook(paidonce: PaidOnce, body: string): Promise<void> {
  const headers = { "x-payrequest-signature": computeSignature(body) };
  const response = await paidonce.webhook(SOURCE)(new Request("http://localhost/", { method: "POST", headers, body }));
  if (!response.ok) throw new Error(`A seed webhook returned ${response.status}: ${await response.text()}`);
}

async function waitUntilDelivered(paidonce: PaidOnce): Promise<void> {
  const { isDrained } = createLibraryStatusChecks(paidonce);
  while (!(await isDrained())) await sleep(10);
}
