// The actions of the merchant's app and its operators. They use only the library's public methods.
import { formatCents, getTerms, WALLETS } from "./purchases.ts";

const EXPECTED_ERROR_CODES = ["conflict", "not_found", "stale_preview", "unavailable", "provider_failed"];
const REVIEW_ACTION_WEIGHTS = { accept: 3, assign: 2, reprocess: 2, retry: 4, mark_done: 4, dismiss: 1 };

/** Returns false if the request was rejected or its response was lost. Any other error is a violation. */
async function tryRequest(replica, description, handler) {
  const { state } = replica;
  state.logEvent(`${description}, through ${replica.name}`);
  try {
    await replica.handleRequest(handler);
    return true;
  } catch (error) {
    const isExpected = EXPECTED_ERROR_CODES.includes(error.code) || error.message.startsWith("connection");
    state.checkInvariant(isExpected, "no_unexpected_error", `${description}: ${error.stack}`);
    state.logEvent(`${description} fails: ${error.message}`);
    return false;
  }
}

export function registerTarget(replica, target) {
  const { reference, id, source } = target;
  const terms = getTerms(target);
  return tryRequest(replica, `the app registers ${reference ?? id}`, ({ orders, offers }) =>
    reference ? orders.put(reference, terms) : offers.put(id, { ...terms, source, providerKey: id }),
  );
}

export function cancelOrder(replica, order) {
  order.isCancelled = true;
  return tryRequest(replica, `the app cancels ${order.reference}`, ({ orders }) => orders.cancel(order.reference));
}

/** There are three idempotency keys for each unit, so most debits are duplicates. */
export async function debitWallet(replica) {
  const { state } = replica;
  const wallet = state.random.pickItem(WALLETS);
  const unit = state.random.pickItem(["credits", "EUR", "USDT"]);
  const key = `${unit}-${state.random.nextInteger(1, 3)}`;
  const amount = formatCents(unit === "credits" ? 30_000 : 1500);
  const hasSucceeded = await tryRequest(replica, `the app debits ${wallet} ${key}`, ({ wallets }) =>
    wallets.debit(wallet, key, { amount, unit }),
  );
  if (!hasSucceeded) return;
  state.debits.push({ wallet, key });
  state.incrementCounter("debits");
}

export function syncPayment(replica, { source, id }) {
  return tryRequest(replica, `the success page syncs ${id}`, ({ payments }) => payments.sync(source, id));
}

export function sweepSource(replica, source) {
  return tryRequest(replica, `an operator sweeps ${source}`, ({ sources }) => sources.recover(source));
}

export async function pauseDestination(replica, name) {
  const { state } = replica;
  const { startedCount, runningCount } = state.resumeCalls;
  const hasSucceeded = await tryRequest(replica, `an operator pauses ${name}`, ({ destinations }) =>
    destinations.pause(name),
  );
  // A concurrent resume may have committed last.
  if (!hasSucceeded || runningCount > 0 || state.resumeCalls.startedCount !== startedCount) return;
  state.pausedDestinations.add(name);
  state.incrementCounter("pauses");
}

export async function resumeDestination(replica, name) {
  const { pausedDestinations, resumeCalls } = replica.state;
  pausedDestinations.delete(name);
  resumeCalls.startedCount++;
  resumeCalls.runningCount++;
  await tryRequest(replica, `an operator resumes ${name}`, ({ destinations }) => destinations.resume(name));
  resumeCalls.runningCount--;
}

/** Enters a payment manually, with the values that the provider's dashboard would show. */
export function enterPayment(replica, payment) {
  const { source, id, finalStatus, foreignFields, paidAt, cents, currency, network, reference, providerKey } = payment;
  if (finalStatus !== "succeeded" || foreignFields || !paidAt) return;
  const amount = formatCents(cents);
  const input = { amount, currency, network, reference, providerKey, paidAt: new Date(paidAt).toISOString() };
  return tryRequest(replica, `an operator enters ${id}`, ({ payments }) => payments.enter(source, id, input));
}

/** An operator may choose any action, except one that contradicts the shop's record of the task. */
function listAllowedActions({ shop, faultsEnabled }, { reason, actions, task }) {
  if (!task) {
    if (faultsEnabled) return actions;
    return { reversal_undone: ["accept"], lookup_failed: ["reprocess"] }[reason] ?? [];
  }
  if (shop.isRunning(task)) return [];
  const hasEffect = shop.hasEffect(task);
  const isAllowed = {
    mark_done: hasEffect,
    retry: reason === "delivery_failed" || !hasEffect,
    dismiss: faultsEnabled || !(hasEffect || actions.includes("retry")),
  };
  return actions.filter((action) => isAllowed[action]);
}

export async function resolveReview(replica, review) {
  const { state } = replica;
  const { id, reason, paymentId } = review;
  const weights = listAllowedActions(state, review).map((name) => [name, REVIEW_ACTION_WEIGHTS[name]]);
  const action = state.random.pickWeightedKey(Object.fromEntries(weights));
  const order = action === "assign" ? state.random.pickItem(state.orders) : undefined;
  if (!action || (action === "assign" && !order)) return;
  const payment = state.findPayment(paymentId);
  if (action === "assign" || (action === "accept" && reason !== "reversal_undone")) payment.isOverridden = true;
  if (action === "assign") payment.isAssigned = true;
  if (action === "dismiss") state.dismissedReviews.push(review);
  const decision = { action, note: "simulated", order: order?.reference };
  const usesPreview = state.random.nextBoolean(0.3);
  const description = `an operator chooses ${action} ${decision.order ?? ""} on ${reason} of ${paymentId} (${id})`;
  const hasSucceeded = await tryRequest(replica, description, async ({ reviews }) => {
    const { token } = usesPreview ? await reviews.resolve(id, decision, { preview: true }) : {};
    await reviews.resolve(id, { ...decision, token });
  });
  if (hasSucceeded) state.incrementCounter(`${action} decisions`);
}
