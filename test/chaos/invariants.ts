// Compares the acknowledged payments with the database's rows and the shop's own counts. It uses no code from src/.
import { setTimeout as sleep } from "node:timers/promises";
import { DESTINATION_TIMEOUT_MS, getPurchaseKind, getReference } from "./purchases.ts";

/** A dead worker's task is claimed again within the destination's timeout plus ten seconds. */
const NO_PROGRESS_TIMEOUT_MS = DESTINATION_TIMEOUT_MS + 10_000;
const COUNT_UNFINISHED_TASKS = "SELECT count(*) AS count FROM {tasks} WHERE status IN ('pending', 'running')";
const EXPECTED_STATUSES = [0, 200, 201, 503];

/** Waits until no task is unfinished, or their number has not decreased for `NO_PROGRESS_TIMEOUT_MS`. */
async function waitUntilDrained({ runSql }) {
  let minCount = Infinity;
  let progressAt = performance.now();
  while (performance.now() - progressAt < NO_PROGRESS_TIMEOUT_MS) {
    const count = Number((await runSql(COUNT_UNFINISHED_TASKS))[0].count);
    if (count === 0) return;
    if (count < minCount) [minCount, progressAt] = [count, performance.now()];
    await sleep(250);
  }
}

async function countEffects({ runSql, shopUrl }) {
  const { effectCounts, recheckCount } = await (await fetch(`${shopUrl}/effects`)).json();
  const credits = await runSql(`SELECT o.payment_id AS payment FROM {entries} e JOIN {orders} o
    ON o.merchant = e.merchant AND o.reference = e.cause_id`);
  for (const { payment } of [...credits, ...(await runSql("SELECT payment FROM {licences}"))]) {
    effectCounts[payment] = (effectCounts[payment] ?? 0) + 1;
  }
  const [balance] = await runSql("SELECT amount FROM {balances}");
  return { effectCounts, recheckCount, balanceError: Number(balance?.amount ?? 0) - credits.length };
}

/** Drains the work, stops the servers, records each violation in `environment`, and returns the measured counts. */
export async function checkInvariants(environment) {
  const { provider, runSql, check, allowsDoubt } = environment;
  const { acknowledgedIds, statusCounts } = provider;
  await waitUntilDrained(environment);
  for (const { server } of environment.replicas) {
    const exitStatus = await server.stop("SIGTERM");
    check(exitStatus === 0, `A server exited with ${exitStatus}, expected 0:\n${server.getLastLines()}`);
  }

  const { effectCounts, recheckCount, balanceError } = await countEffects(environment);
  const selectValues = async (statement) => new Set((await runSql(statement)).map((row) => Object.values(row)[0]));
  const storedIds = await selectValues("SELECT id FROM {payments}");
  const fulfilledOrders = await selectValues("SELECT reference FROM {orders} WHERE status = 'fulfilled'");
  const reviews = await runSql(`SELECT reason, "order" FROM {reviews} WHERE status = 'open'`);
  const ordersInDoubt = new Set(reviews.filter(({ reason }) => reason === "outcome_unknown").map(({ order }) => order));

  const paymentIds = [...acknowledgedIds.union(new Set(storedIds.values().map(Number)))];
  const isReviewExpected = (id) =>
    allowsDoubt && getPurchaseKind(id) === "manual" && ordersInDoubt.has(getReference(id));
  const isDelivered = (id) => effectCounts[id] && fulfilledOrders.has(getReference(id));
  const failedIds = {
    lost: paymentIds.filter((id) => !storedIds.has(String(id))),
    duplicated: Object.keys(effectCounts).filter((id) => effectCounts[id] > 1),
    stuck: paymentIds.filter((id) => !isReviewExpected(id) && !isDelivered(id)),
  };
  for (const [failure, ids] of Object.entries(failedIds)) {
    const examples = ids.slice(0, 5).map((id) => `${id} (${getPurchaseKind(id)})`);
    check(ids.length === 0, `${failure}: ${examples.join(", ")}`);
  }
  const expectedReviewCount = paymentIds.filter(isReviewExpected).length;
  const reasons = [...new Set(reviews.map(({ reason }) => reason))];
  check(
    reviews.length === expectedReviewCount,
    `${reviews.length} reviews, expected ${expectedReviewCount}: ${reasons}`,
  );
  check(allowsDoubt || recheckCount === 0, `${recheckCount} deliveries were in doubt although no fault was injected.`);
  const [{ reason: restoreReason }] = await runSql("SELECT restore_reason AS reason FROM {meta}");
  check(restoreReason === null, `Restore mode was entered (${restoreReason}) although no commit was lost.`);
  check(balanceError === 0, `The wallet's balance differs from the sum of its entries by ${balanceError}.`);
  const unexpectedStatuses = [...statusCounts.keys()].filter((status) => !EXPECTED_STATUSES.includes(status));
  check(unexpectedStatuses.length === 0, `A valid request got status ${unexpectedStatuses}.`);
  check(acknowledgedIds.size > 0, "No payment was acknowledged.");

  return {
    acked: acknowledgedIds.size,
    repeats: provider.duplicateCount,
    resent: (statusCounts.get(0) ?? 0) + (statusCounts.get(503) ?? 0),
    effects: Object.values(effectCounts).reduce((sum, count) => sum + count, 0),
    rechecked: recheckCount,
    review: reviews.length,
    lost: failedIds.lost.length,
    duplicated: failedIds.duplicated.length,
    stuck: failedIds.stuck.length,
  };
}
