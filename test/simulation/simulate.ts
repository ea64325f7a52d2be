import { setImmediate } from "node:timers/promises";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../support/clock.ts";
import {
  cancelOrder,
  debitWallet,
  enterPayment,
  pauseDestination,
  registerTarget,
  resolveReview,
  resumeDestination,
  sweepSource,
  syncPayment,
} from "./actions.ts";
import { checkFinalInvariants } from "./invariants.ts";
import { SOURCES } from "./purchases.ts";
import { Replica } from "./replica.ts";
import { SimulationState } from "./simulation-state.ts";

const MAX_DRAIN_ROUNDS = 25;
const STEP_WEIGHTS = {
  advancePayment: 22,
  sendWebhook: 30,
  advanceClock: 9,
  resolveReview: 12,
  registerTarget: 5,
  debitWallet: 4,
  syncPayment: 2,
  runDueJobs: 2,
  sweepSource: 1,
  enterPayment: 1,
  cancelOrder: 0.7,
  pauseDestination: 0.7,
  resumeDestination: 2,
  sendForgedWebhook: 0.5,
  stopReplica: 0.5,
  backUpOrRestore: 0.8,
};

/** Runs a phase with faults, then a phase without faults in which all work must drain, and checks the invariants. */
export async function simulateSeed(seed, database, injectedBug) {
  const state = new SimulationState(seed, database, injectedBug);
  try {
    await runFaultPhase(state);
    await runDrainPhase(state);
    await checkFinalInvariants(state);
  } catch (error) {
    state.checkInvariant(false, "no_unexpected_error", error.stack);
  }
  const { violations, counters, trace } = state;
  const result = structuredClone({ violations, counters, trace });
  await killReplicas(state);
  return result;
}

async function runFaultPhase(state) {
  const { random, provider, orders, offers, payments, shop, replicas } = state;
  replicas.length = Number(random.pickWeightedKey({ 1: 3, 2: 4, 3: 1 }));
  await replaceDeadReplicas(state);
  const initialTargets = [
    ...orders.filter(({ registration }) => registration === "initial"),
    ...offers.filter(() => random.nextBoolean(0.7)),
  ];
  for (const target of initialTargets) void registerTarget(random.pickItem(replicas), target);
  await state.waitUntilIdle();
  // Requests are not awaited, so that they overlap with later steps.
  const steps = {
    advancePayment: () => provider.advancePayment(),
    sendWebhook: (replica) => void provider.sendWebhook(replica),
    sendForgedWebhook: (replica) => void provider.sendForgedWebhook(replica),
    registerTarget: (replica) => void registerTarget(replica, random.pickItem(listRegistrableTargets(state))),
    cancelOrder: (replica) => void (orders.length > 0 && cancelOrder(replica, random.pickItem(orders))),
    debitWallet: (replica) => void debitWallet(replica),
    syncPayment: (replica) => void (payments.length > 0 && syncPayment(replica, random.pickItem(payments))),
    enterPayment: (replica) => void (payments.length > 0 && enterPayment(replica, random.pickItem(payments))),
    sweepSource: (replica) => void sweepSource(replica, random.pickItem(SOURCES)),
    pauseDestination: (replica) => void pauseDestination(replica, random.pickItem(shop.destinations).name),
    resumeDestination: (replica) => void resumeDestination(replica, random.pickItem(shop.destinations).name),
    runDueJobs,
    stopReplica: (replica) => void replica.stop(),
    backUpOrRestore: () => backUpOrRestore(state),
    async resolveReview(replica) {
      const review = random.pickItem(await state.listOpenReviews());
      if (review) void resolveReview(replica, review);
    },
    async advanceClock() {
      const longDelayMs = random.pickItem([10 * MINUTE_MS, 2 * HOUR_MS, 4 * DAY_MS]);
      state.clock.advanceBy(random.nextBoolean(0.12) ? longDelayMs : random.pickItem([1, 2, 4, 8, 21]) * SECOND_MS);
      await replaceDeadReplicas(state);
    },
  };
  const stepCount = random.nextInteger(60, 140);
  for (let index = 0; index < stepCount && state.violations.length === 0; index++) {
    await steps[random.pickWeightedKey(STEP_WEIGHTS)](random.pickItem(replicas));
    if (random.nextBoolean(0.4)) await state.waitUntilIdle();
    else if (random.nextBoolean(0.5)) await setImmediate();
  }
}

const listRegistrableTargets = ({ orders, offers }) => [
  ...orders.filter(({ registration }) => registration === "initial" || registration === "late"),
  ...offers,
];

function runDueJobs(replica) {
  if (!replica.isServerless) return;
  replica
    .handleRequest((paidonce) => paidonce.runDue())
    .catch((error) => replica.state.logEvent(`runDue fails: ${error.message}`));
}

async function replaceDeadReplicas(state) {
  for (const [index, replica] of state.replicas.entries()) {
    if (replica && !replica.isDead) continue;
    state.replicas[index] = new Replica(state, `replica${++state.lastId}`, state.random.nextBoolean(0.15));
    await state.replicas[index].start();
  }
}

async function killReplicas(state) {
  for (const replica of state.replicas) replica?.kill();
  await state.waitUntilIdle();
}

async function backUpOrRestore(state) {
  const { database, backup, acknowledgedWebhooks, debits } = state;
  if (!database.createBackup) return;
  await state.waitUntilIdle();
  if (!backup) {
    state.logEvent("the database is backed up");
    const bytes = database.createBackup();
    state.backup = { bytes, webhookCount: acknowledgedWebhooks.length, debitCount: debits.length };
    return;
  }
  await killReplicas(state);
  state.logEvent("the backup is restored");
  state.incrementCounter("restores");
  // The provider's timestamps run ahead of the clock by up to 1 ms for each fact.
  state.clock.advanceBy(SECOND_MS);
  await database.restoreBackup(backup.bytes);
  acknowledgedWebhooks.length = backup.webhookCount;
  debits.length = backup.debitCount;
  state.backup = undefined;
  state.pausedDestinations.clear();
  state.restoreCount++;
  await replaceDeadReplicas(state);
}

async function runDrainPhase(state) {
  const { provider, random, replicas, commits } = state;
  state.faultsEnabled = false;
  state.logEvent("the drain phase begins");
  for (const replica of replicas) replica.unfreeze();
  await state.waitUntilIdle();
  // Completes the delayed calls.
  state.clock.advanceBy(MINUTE_MS);
  await state.waitUntilIdle();
  for (const replica of replicas) if (!replica.isReady) replica.kill();
  await replaceDeadReplicas(state);
  const pickReplica = () => random.pickItem(replicas);
  for (const target of listRegistrableTargets(state)) void registerTarget(pickReplica(), target);
  while (provider.unfinishedHistories.length > 0) provider.advancePayment();
  if (state.restoreCount > 0 && !state.dropsWebhooks) provider.outbox.push(...provider.emittedWebhooks);
  for (let round = 0; state.violations.length === 0; round++) {
    // Repeated in every round, because a replica that was frozen may commit a pause late.
    for (const { name, pausedAt } of await state.listRows("destinations")) {
      if (pausedAt !== null) void resumeDestination(pickReplica(), name);
    }
    while (provider.outbox.length > 0) void provider.sendWebhook(pickReplica());
    await state.waitUntilIdle();
    const resolutions = (await state.listOpenReviews()).map((review) => resolveReview(pickReplica(), review));
    const { startedCount } = commits;
    await state.waitUntilIdle();
    await Promise.all(resolutions);
    const jobKeys = await listUnfinishedJobKeys(state);
    // Scheduled sweeps recover dropped webhooks, and first run when the clock advances after round 0.
    const needsSweep = round === 0 && state.dropsWebhooks;
    if (!needsSweep && jobKeys.length + provider.outbox.length === 0 && commits.startedCount === startedCount) return;
    if (round === MAX_DRAIN_ROUNDS) {
      return state.checkInvariant(false, "liveness", `unfinished after ${round} rounds: ${jobKeys.join(", ")}`);
    }
    state.clock.advanceBy(HOUR_MS);
    for (const replica of replicas) runDueJobs(replica);
    await state.waitUntilIdle();
  }
}

async function listUnfinishedJobKeys(state) {
  const results = await Promise.all([
    state.selectFrom("tasks").select("key").where("status", "in", ["pending", "running"]).execute(),
    state.selectFrom("events").select("key").where("status", "in", ["received", "processing"]).execute(),
    state.selectFrom("payments").select("id as key").where("dueAt", "is not", null).execute(),
  ]);
  return results.flat().map(({ key }) => key);
}
