// The reference model of a simulation, in integer cents. It shares no code with src/.
// A payment's `target` is the order or offer that the buyer intended to pay.
import { DAY_MS, MINUTE_MS, START_TIME } from "../support/clock.ts";

export const SOURCES = ["cards", "bank"];
export const WALLETS = ["ann", "bob"];

/** Omits trailing zeros, as the amounts in facts do. */
export const formatCents = (cents) =>
  `${Math.trunc(cents / 100)}.${String(cents % 100).padStart(2, "0")}`.replace(/\.?0{1,2}$/, "");

/** Generates orders, offers, and payments that match, mismatch, duplicate or lack an order. */
export function generatePurchases(random, destinationNames, hasFindOrder) {
  const pickDestinations = () => random.sampleItems(destinationNames, random.nextInteger(1, 2));
  const offers = [
    { id: "link", source: "cards", cents: 2000, currency: "EUR", destinations: pickDestinations() },
    {
      id: "address",
      source: random.pickItem(SOURCES),
      minCents: 1000,
      currency: "USDT",
      network: "TRON",
      credit: {},
      destinations: [],
    },
  ];
  const orders = [];
  const payments = [];
  const addPayment = (target, fields) =>
    payments.push({ ...fields, ...generatePayment(random, `pay${payments.length + 1}`, target) });
  const purchaseCount = random.nextInteger(2, 5);
  for (let index = 0; index < purchaseCount; index++) {
    if (random.nextBoolean(0.25)) {
      const offer = random.pickItem(offers);
      const reference = offer.credit && random.pickItem(WALLETS);
      addPayment(offer, { source: offer.source, providerKey: offer.id, reference });
      continue;
    }
    const credit = random.nextBoolean(0.35)
      ? { wallet: random.pickItem(WALLETS), cents: random.pickItem([50_000, undefined]) }
      : undefined;
    const order = {
      reference: `ord${orders.length + 1}`,
      registration: random.pickWeightedKey({ initial: 6, late: 2, never: 0.5, findOrder: hasFindOrder ? 4 : 0 }),
      cents: random.pickItem([2000, 5000]),
      currency: "EUR",
      credit,
      destinations: credit && random.nextBoolean(0.5) ? [] : pickDestinations(),
      expiresAt: random.nextBoolean(0.1) ? START_TIME + MINUTE_MS : undefined,
    };
    orders.push(order);
    for (let remaining = Number(random.pickWeightedKey({ 0: 1, 1: 8, 2: 2 })); remaining > 0; remaining--) {
      addPayment(order, { source: random.pickItem(SOURCES), reference: order.reference });
    }
  }
  return { orders, offers, payments };
}

const MISMATCH_WEIGHTS = { none: 22, amount: 3, currency: 1, network: 1, paidAt: 1, mode: 1, account: 1 };

function generatePayment(random, id, target) {
  const mismatch = random.pickWeightedKey(MISMATCH_WEIGHTS);
  const payment = {
    id,
    target,
    finalStatus: random.pickWeightedKey({ succeeded: 14, failed: 1, unclear: 1 }),
    cents: mismatch === "amount" ? 500 : (target.cents ?? 4000),
    currency: mismatch === "currency" ? "USD" : target.currency,
    network: mismatch === "network" ? "BSC" : target.network,
    paidAt: mismatch === "paidAt" ? START_TIME - 300 * DAY_MS : undefined,
    foreignFields: { mode: { mode: "test" }, account: { account: "other-account" } }[mismatch],
    reversals: [],
  };
  if (payment.finalStatus !== "succeeded") return payment;
  payment.refundFormat = random.pickItem(["id", "total", "both"]);
  let remainingFifths = 5;
  const maxReversalCount = Number(random.pickWeightedKey({ 0: 5, 1: 3, 2: 2, 3: 1 }));
  for (let number = maxReversalCount; number > 0 && remainingFifths > 0; number--) {
    const kind = random.pickWeightedKey({ refund: 2, dispute: 1 });
    const fifths = random.nextBoolean(0.4) ? remainingFifths : random.nextInteger(1, remainingFifths);
    const isUndone = (kind === "dispute" || payment.refundFormat !== "total") && random.nextBoolean(0.35);
    payment.reversals.push({ kind, id: `${kind}${number}`, cents: (payment.cents / 5) * fifths, isUndone });
    if (!isUndone) remainingFifths -= fifths;
  }
  return payment;
}

export function getTerms({ cents, minCents, currency, network, credit, destinations, expiresAt }) {
  return {
    ...(cents ? { amount: formatCents(cents) } : { minAmount: formatCents(minCents) }),
    currency,
    network,
    destinations,
    credit: credit && {
      wallet: credit.wallet,
      ...(credit.cents && { amount: formatCents(credit.cents), unit: "credits" }),
    },
    ...(expiresAt && { expiresAt: new Date(expiresAt).toISOString() }),
  };
}

/** Whether the payment may be allocated to its target without an operator's decision. */
export function matchesTarget({ target, finalStatus, foreignFields, cents, currency, network, paidAt }) {
  const hasAmount = target.cents ? cents === target.cents : cents >= target.minCents;
  const hasAsset = currency === target.currency && network === target.network;
  const isInTime = paidAt >= START_TIME && paidAt <= (target.expiresAt ?? Infinity);
  return finalStatus === "succeeded" && !foreignFields && hasAmount && hasAsset && isInTime;
}

export const getExpectedReference = ({ target, source, id }) => target.reference ?? `~${source}:${id}`;

/** Sums the reversals that are never undone: those of `kind`, or all of them. */
export function getReversedCents({ reversals }, kind) {
  return reversals
    .filter((reversal) => !reversal.isUndone && (kind ?? reversal.kind) === reversal.kind)
    .reduce((total, { cents }) => total + cents, 0);
}
