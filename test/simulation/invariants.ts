// The invariants that hold once all work has drained. Expected values come from the model, not from paidonce's rows.
import { START_TIME } from "../support/clock.ts";
import { getExpectedReference, getReversedCents, matchesTarget } from "./purchases.ts";

/** Every amount in a simulation is an integer number of cents. */
function parseCents(amount = "0") {
  const [integerPart, fraction = ""] = amount.split(".");
  return Number(integerPart + fraction.padEnd(2, "0"));
}

const sumCents = (entries) => entries.reduce((sum, { amount }) => sum + parseCents(amount), 0);

export async function checkFinalInvariants(state) {
  if (state.violations.length > 0) return;
  const snapshot = { effects: [...state.shop.effects, ...(await state.database.listEffects())] };
  for (const table of ["payments", "orders", "tasks", "reviews", "entries", "balances"]) {
    snapshot[table] = await state.listRows(table);
  }
  await checkDurability(state);
  checkEffects(state, snapshot);
  for (const payment of state.payments) await checkPayment(state, snapshot, payment);
  for (const order of snapshot.orders) if (order.paymentId !== null) checkOrder(state, snapshot, order);
  checkWallets(state, snapshot);
  state.incrementCounter("payments", state.payments.length);
  for (const { destination } of snapshot.effects) state.incrementCounter(`effects at ${destination} destinations`);
  for (const { reason } of snapshot.reviews) state.incrementCounter(`reviews of ${reason}`);
}

async function checkDurability(state) {
  const events = await state.selectFrom("events").select(["source", "body"]).execute();
  const storedBodies = new Set(events.map(({ source, body }) => `${source} ${Buffer.from(body)}`));
  for (const { source, body } of state.acknowledgedWebhooks) {
    state.checkInvariant(storedBodies.has(`${source} ${body}`), "durability", `${body} got a 2xx and is not stored`);
  }
}

/** A restore can lose an operator's `accept` or `assign` decision, which excuses a second effect after it. */
function checkEffects(state, { effects, orders }) {
  const check = (condition, detail) => state.checkInvariant(condition, "at_most_once", detail);
  for (const [index, effect] of effects.entries()) {
    const { key, type, order, destination, paymentId } = effect;
    for (const earlier of effects.slice(0, index)) {
      const spansRestore = effect.restoreCount !== earlier.restoreCount;
      const areDeliveries = type === "order.paid" && earlier.type === "order.paid";
      const isDuplicate =
        key === earlier.key || (areDeliveries && order === earlier.order && destination === earlier.destination);
      const hasLostDecision =
        spansRestore && paymentId !== earlier.paymentId && state.findPayment(earlier.paymentId).isOverridden;
      check(!isDuplicate || hasLostDecision, `${destination} applied ${type} for ${order} twice`);
      const paysTwoOrders = areDeliveries && paymentId === earlier.paymentId && order !== earlier.order;
      const hasLostAssignment = spansRestore && state.findPayment(paymentId).isAssigned;
      check(!paysTwoOrders || hasLostAssignment, `${paymentId} paid both ${order} and ${earlier.order}`);
    }
  }
  const paymentIds = orders.flatMap(({ paymentId }) => paymentId ?? []);
  check(new Set(paymentIds).size === paymentIds.length, `a payment is allocated to two orders: ${paymentIds}`);
}

const wasDismissed = ({ dismissedReviews }, { id }, reason) =>
  dismissedReviews.some((review) => review.paymentId === id && (reason ?? review.reason) === review.reason);

/** Sweeps skip payments from before the cut-over, and an operator may dismiss a pointer that was never fetched. */
function mayHaveMissingFacts({ dropsWebhooks, dismissedReviews }, { id, paidAt }) {
  return (paidAt < START_TIME && dropsWebhooks) || dismissedReviews.some(({ event }) => event?.startsWith(`${id} `));
}

async function checkPayment(state, snapshot, payment) {
  const { id, source, cents } = payment;
  const rows = snapshot.payments.filter((row) => state.findPayment(row.id) === payment);
  const [row] = rows;
  const isSucceeded = row?.status === "succeeded";
  if (payment.foreignFields) {
    return state.checkInvariant(!row, "authenticity", `${id} is for another mode or account, and was recorded`);
  }
  if (payment.finalStatus !== "succeeded") {
    const detail = `${id} is recorded as succeeded, expected ${payment.finalStatus}`;
    return state.checkInvariant(!isSucceeded || payment.isOverridden, "authenticity", detail);
  }
  if (mayHaveMissingFacts(state, payment)) return;
  const check = (condition, detail) => state.checkInvariant(condition, "payment_recorded", detail);
  check(rows.length === 1 && isSucceeded, `${id} has rows [${rows.map(({ status }) => status)}], expected [succeeded]`);
  if (!isSucceeded) return;
  const { amount, refunded } = await state.replicas[0].paidonce.payments.get(source, `${id}-charge`);
  check(
    parseCents(amount) === cents && parseCents(refunded) === getReversedCents(payment, "refund"),
    `${id} is recorded as ${amount} with ${refunded} refunded`,
  );
  checkPaymentReviews(state, snapshot, payment, row);
}

function checkPaymentReviews(state, { orders, reviews }, payment, row) {
  const { id, target } = payment;
  const holdReasons = reviews
    .filter(({ status, paymentId, task }) => status === "open" && paymentId === id && task === null)
    .map(({ reason }) => reason);
  if (row.order !== null) {
    const isHeld = holdReasons.some((reason) => reason !== "reversed_after_delivery");
    return state.checkInvariant(!isHeld, "review_closed", `${id} pays an order and is still held as ${holdReasons}`);
  }
  if (wasDismissed(state, payment)) return;
  if (getReversedCents(payment) === payment.cents) {
    const detail = `${id} is fully reversed and still held as ${holdReasons}`;
    return state.checkInvariant(holdReasons.length === 0, "review_closed", detail);
  }
  const check = (condition, detail) => state.checkInvariant(condition, "no_lost_order", detail);
  check(holdReasons.length === 1, `${id} pays no order, and its open reviews are [${holdReasons}]`);
  const isTargetPaid = orders.some(({ reference, paymentId }) => reference === target.reference && paymentId !== null);
  const isTargetOpen = target.registration !== "never" && !target.isCancelled && !isTargetPaid;
  check(
    !(matchesTarget(payment) && isTargetOpen),
    `${id} matches ${getExpectedReference(payment)}, and is held as ${holdReasons}`,
  );
}

function checkOrder(state, snapshot, { reference, status, paymentId }) {
  const payment = state.findPayment(paymentId);
  const target = state.orders.find((order) => order.reference === reference) ?? payment.target;
  state.checkInvariant(
    (matchesTarget(payment) && reference === getExpectedReference(payment)) || payment.isOverridden,
    "terms_match",
    `${payment.id} does not match ${reference}, and no operator accepted it`,
  );
  if (mayHaveMissingFacts(state, payment)) return;
  if (target.credit) checkCredit(state, snapshot, reference, target, payment);
  if (wasDismissed(state, payment)) return;
  const check = (condition, detail) => state.checkInvariant(condition, "no_lost_order", detail);
  const isFullyReversed = getReversedCents(payment) === payment.cents;
  const expectedStatus = isFullyReversed ? "refunded" : "fulfilled";
  check(status === expectedStatus, `${reference} is ${status}, expected ${expectedStatus}`);
  for (const destination of target.destinations) {
    const effects = snapshot.effects.filter(
      (effect) => effect.order === reference && effect.destination === destination,
    );
    const isDelivered = effects.some(({ type }) => type === "order.paid");
    check(isDelivered || isFullyReversed, `${destination} never delivered ${reference}`);
    if (isDelivered && effects.every((effect) => effect.paymentId === payment.id)) {
      checkReversalMessages(state, snapshot, { target, payment, destination, effects });
    }
  }
}

/** A reversal after delivery reaches each destination that subscribes to it, or opens a review if none does. */
function checkReversalMessages(state, { reviews }, { target, payment, destination, effects }) {
  const subscribers = state.shop.destinations
    .filter(({ name, types }) => target.destinations.includes(name) && types.length > 1)
    .map(({ name }) => name);
  const hasReview = reviews.some(
    ({ reason, paymentId }) => reason === "reversed_after_delivery" && paymentId === payment.id,
  );
  if (subscribers.length > 0 ? !subscribers.includes(destination) : hasReview) return;
  for (const [kind, field] of Object.entries({ refund: "refunded", dispute: "disputed" })) {
    const reportedCents = Math.max(...effects.map(({ paymentView }) => parseCents(paymentView[field])));
    state.checkInvariant(
      reportedCents >= getReversedCents(payment, kind),
      "reversal_reported",
      `${destination} delivered ${effects[0].order}, and no message or review reports its ${kind}`,
    );
  }
}

function checkCredit(state, { entries }, reference, { credit }, payment) {
  const orderEntries = entries.filter(({ cause, causeId }) => cause !== "debit" && causeId === reference);
  const wallet = credit.wallet ?? payment.reference;
  const unit = credit.cents ? "credits" : payment.currency;
  const netPaidCents = Math.max(payment.cents - getReversedCents(payment), 0);
  const expectedCents = ((credit.cents ?? payment.cents) * netPaidCents) / payment.cents;
  const actualCents = sumCents(orderEntries);
  // Dismissing a `reversal_undone` review does not restore the credit.
  const isAmountCorrect = wasDismissed(state, payment, "reversal_undone")
    ? actualCents >= 0 && actualCents <= expectedCents
    : actualCents === expectedCents;
  state.checkInvariant(
    isAmountCorrect && orderEntries.every((entry) => entry.wallet === wallet && entry.unit === unit),
    "ledger",
    `${reference} credited ${actualCents} cents, expected ${expectedCents} in wallet ${wallet}, unit ${unit}`,
  );
}

function checkWallets(state, { entries, balances, orders }) {
  const check = (condition, detail) => state.checkInvariant(condition, "ledger", detail);
  for (const { wallet, unit, amount } of balances) {
    const ledger = entries
      .filter((entry) => entry.wallet === wallet && entry.unit === unit)
      .sort((a, b) => a.seq - b.seq);
    check(sumCents(ledger) === parseCents(amount), `${wallet}'s ${unit} balance is not the sum of its entries`);
    const isOverdrawn = ledger.some(
      ({ cause }, index) => cause === "debit" && sumCents(ledger.slice(0, index + 1)) < 0,
    );
    check(!isOverdrawn, `a debit overdrew ${wallet}'s ${unit} balance`);
  }
  for (const { wallet, key } of state.debits) {
    const debits = entries.filter(
      (entry) => entry.wallet === wallet && entry.cause === "debit" && entry.causeId === key,
    );
    check(debits.length === 1, `debit ${key} of ${wallet} is recorded ${debits.length} times`);
  }
  for (const { cause, causeId } of entries) {
    const hasPaidOrder = orders.some(({ reference, paymentId }) => reference === causeId && paymentId);
    check(cause === "debit" || hasPaidOrder, `a wallet was credited for the unpaid order ${causeId}`);
  }
}
