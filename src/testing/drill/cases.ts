import { type Amount, addAmounts } from "../../domain/money/amount.js";
import type { Adapter, SignedRequest } from "../../providers/provider.js";
import { createRandomId, type MadeUpPayment, signWithAdapter } from "../signer.js";
import { createMalformedRequests, createTamperedRequests } from "./invalid-requests.js";
import type { Counts, Receiver } from "./receiver.js";

const CONCURRENT_COPY_COUNT = 20;
/** A race condition depends on timing, so the case is repeated. */
const RACE_COUNT = 5;
const INTERRUPTED_PAYMENT_COUNT = 10;

export interface DrillContext {
  adapter: Adapter;
  receiver: Receiver;
  terms: { amount: Amount; currency: string; network?: string; providerKey?: string };
  /** Polls until `condition` is true. Returns false on timeout. */
  waitUntil(condition: () => Promise<boolean>): Promise<boolean>;
}

/** The response statuses of a case, and the counts that the receiver must report. */
export interface SendResult {
  statuses: number[];
  /** True if a 2xx status is expected, false if a 4xx. */
  isValid: boolean;
  expected: ({ reference: string } & Counts)[];
}

export interface DrillCase {
  name: string;
  requiredHook?: "createOrder" | "restart";
  send(context: DrillContext): Promise<SendResult>;
}

interface Purchase {
  reference: string;
  sign(overrides?: Partial<MadeUpPayment>, clockOffsetMs?: number): SignedRequest;
}

async function createPurchase(
  { adapter, receiver, terms }: DrillContext,
  sharedFields: Partial<MadeUpPayment> = {},
  hasOrder = true,
): Promise<Purchase> {
  // The reference is numeric and equals the id, because some providers allow no other form.
  const id = createRandomId();
  if (hasOrder) await receiver.createOrder?.({ reference: id, amount: terms.amount, currency: terms.currency });
  const defaults = { id, reference: id, email: `drill-${id}@example.org`, paidAt: new Date() };
  const payment = { ...defaults, ...terms, providerKey: terms.providerKey ?? id, ...sharedFields };
  return {
    reference: id,
    sign: (overrides, clockOffsetMs = 0) =>
      signWithAdapter(adapter, { ...payment, ...overrides }, Date.now() + clockOffsetMs),
  };
}

const createPurchases = (count: number, context: DrillContext, fields?: Partial<MadeUpPayment>): Promise<Purchase[]> =>
  Promise.all(Array.from({ length: count }, () => createPurchase(context, fields)));
const getWrongAmount = ({ terms }: DrillContext): { amount: Amount } => ({
  amount: addAmounts(terms.amount, "1" as Amount),
});
export const isAcknowledged = (status: number): boolean => status >= 200 && status < 300;

async function postSequentially({ receiver }: DrillContext, requests: SignedRequest[]): Promise<number[]> {
  const statuses: number[] = [];
  for (const request of requests) statuses.push(await receiver.post(request));
  return statuses;
}

/** A case that expects no record is one that sends invalid requests. */
function createSendResult(statuses: number[], purchases: Purchase[], counts: Counts): SendResult {
  const expected = purchases.map(({ reference }) => ({ reference, ...counts }));
  return { statuses, isValid: counts.records > 0, expected };
}

/** Returns the `send` function of a case with one purchase and sequential requests. */
function createSender(
  createRequests: (purchase: Purchase, context: DrillContext) => SignedRequest[] | Promise<SignedRequest[]>,
  counts: Counts,
  hasOrder = true,
): DrillCase["send"] {
  return async (context) => {
    const purchase = await createPurchase(context, {}, hasOrder);
    const statuses = await postSequentially(context, await createRequests(purchase, context));
    return createSendResult(statuses, [purchase], counts);
  };
}

const DELIVERED_ONCE = { records: 1, effects: 1 };
const HELD = { records: 1, effects: 0 };
const NOT_RECORDED = { records: 0, effects: 0 };

/** The control case. If it fails, zero counts in the other cases prove nothing. */
export const BASELINE: DrillCase = {
  name: "one payment",
  send: createSender((purchase) => [purchase.sign()], DELIVERED_ONCE),
};

export const CASES: DrillCase[] = [
  { name: "repeat", send: createSender((purchase) => [purchase.sign(), purchase.sign({}, 1000)], DELIVERED_ONCE) },
  {
    name: "concurrency",
    async send(context) {
      const purchases = await createPurchases(RACE_COUNT, context);
      const statuses: number[] = [];
      for (const request of purchases.map((purchase) => purchase.sign())) {
        const posts = Array.from({ length: CONCURRENT_COPY_COUNT }, () => context.receiver.post(request));
        statuses.push(...(await Promise.all(posts)));
      }
      return createSendResult(statuses, purchases, DELIVERED_ONCE);
    },
  },
  {
    name: "second purchase",
    async send(context) {
      const providerKey = context.terms.providerKey ?? createRandomId();
      const purchases = await createPurchases(2, context, {
        providerKey,
        email: `drill-${createRandomId()}@example.org`,
      });
      const requests = purchases.map((purchase) => purchase.sign());
      return createSendResult(await postSequentially(context, requests), purchases, DELIVERED_ONCE);
    },
  },
  {
    name: "tampering",
    send: createSender(
      (purchase, context) =>
        createTamperedRequests(context.adapter, purchase.sign(), purchase.sign(getWrongAmount(context)), Date.now()),
      NOT_RECORDED,
    ),
  },
  {
    name: "malformed signatures",
    send: createSender(
      (purchase, { adapter }) => createMalformedRequests(adapter, purchase.sign(), Date.now()),
      NOT_RECORDED,
    ),
  },
  {
    name: "unknown reference",
    requiredHook: "createOrder",
    send: createSender((purchase) => [purchase.sign()], HELD, false),
  },
  {
    name: "wrong amount",
    requiredHook: "createOrder",
    send: createSender((purchase, context) => [purchase.sign(getWrongAmount(context))], HELD),
  },
  {
    name: "interruption",
    requiredHook: "restart",
    async send(context) {
      const { receiver } = context;
      const purchases = await createPurchases(INTERRUPTED_PAYMENT_COUNT, context);
      const posts = purchases.map((purchase) => receiver.post(purchase.sign()));
      await Promise.race(posts);
      await receiver.restart?.();
      const statuses = await Promise.all(posts);
      // Retries as a provider would: each unacknowledged request, and half of the others as if the response were lost.
      for (const [index, purchase] of purchases.entries()) {
        if (isAcknowledged(statuses[index] as number) && index % 2 === 0) continue;
        await context.waitUntil(async () => {
          statuses[index] = await receiver.post(purchase.sign());
          return isAcknowledged(statuses[index]);
        });
      }
      return createSendResult(statuses, purchases, DELIVERED_ONCE);
    },
  },
];
