import { setImmediate, setTimeout } from "node:timers/promises";
import { START_TIME, TestClock } from "../support/clock.ts";
import { SimulatedProvider } from "./provider.ts";
import { generatePurchases } from "./purchases.ts";
import { SeededRandom } from "./seeded-random.ts";
import { SimulatedShop } from "./shop.ts";

/** Group commit waits one turn of the event loop for a batch to fill, so a single idle turn is not conclusive. */
const REQUIRED_IDLE_TURNS = 3;
const MAX_COMMITS_PER_INSTANT = 2000;

/** The state that the actors of one seed share. */
export class SimulationState {
  clock = new TestClock();
  replicas = [];
  faultsEnabled = true;
  restoreCount = 0;
  acknowledgedWebhooks = [];
  debits = [];
  dismissedReviews = [];
  /** The replica that last claimed each task, by task key. */
  leaseHolders = new Map();
  /** The destinations for which `pause` has returned, with no `resume` or restore since. */
  pausedDestinations = new Set();
  resumeCalls = { startedCount: 0, runningCount: 0 };
  commits = { startedCount: 0, runningCount: 0 };
  lastId = 0;
  trace = [];
  counters = {};
  violations = [];

  constructor(seed, database, injectedBug) {
    const random = new SeededRandom(seed);
    Object.assign(this, { random, database, injectedBug });
    this.faultRateMultiplier = random.pickItem([0.3, 1, 1, 1.6]);
    this.hasFindOrder = random.nextBoolean(0.3);
    this.dropsWebhooks = random.nextBoolean(0.25);
    this.shop = new SimulatedShop(this);
    const destinationNames = this.shop.destinations.map(({ name }) => name);
    Object.assign(this, generatePurchases(random, destinationNames, this.hasFindOrder));
    this.provider = new SimulatedProvider(this);
  }

  /** Returns the model's payment for a payment id or one of its aliases. */
  findPayment(id) {
    return this.payments.find((payment) => payment.id === id?.split("-")[0]);
  }

  shouldInjectFault(probability) {
    return this.faultsEnabled && this.random.nextBoolean(probability * this.faultRateMultiplier);
  }

  logEvent(text) {
    this.trace.push(`${(this.clock.now() - START_TIME) / 1000}s ${text}`);
  }

  incrementCounter(name, increment = 1) {
    this.counters[name] = (this.counters[name] ?? 0) + increment;
  }

  checkInvariant(condition, invariant, detail) {
    if (condition) return;
    this.violations.push({ invariant, detail });
    this.logEvent(`VIOLATION (${invariant}): ${detail}`);
  }

  trackCommit(commit) {
    this.commits.startedCount++;
    this.commits.runningCount++;
    return commit.finally(() => this.commits.runningCount--);
  }

  /** Waits until no work can proceed unless the clock advances. */
  async waitUntilIdle() {
    const { commits, database } = this;
    const commitLimit = commits.startedCount + MAX_COMMITS_PER_INSTANT;
    let idleTurnCount = 0;
    while (idleTurnCount < REQUIRED_IDLE_TURNS) {
      const { startedCount } = commits;
      const wasBusy = database.isBusy();
      await (wasBusy ? setTimeout() : setImmediate());
      if (commits.startedCount > commitLimit) {
        throw new Error(`Livelock: more than ${MAX_COMMITS_PER_INSTANT} commits without the clock advancing.`);
      }
      const isBusy = wasBusy || database.isBusy() || commits.runningCount > 0 || commits.startedCount > startedCount;
      idleTurnCount = isBusy ? 0 : idleTurnCount + 1;
    }
  }

  /** Starts a query on the shared store, which bypasses the replicas and their faults. */
  selectFrom(table) {
    return this.database.store.db.selectFrom(table);
  }

  listRows(table) {
    return this.selectFrom(table).selectAll().execute();
  }

  async listOpenReviews() {
    const reviews = await this.selectFrom("reviews").selectAll().where("status", "=", "open").orderBy("seq").execute();
    return reviews.map((review) => ({ ...review, actions: JSON.parse(review.actions) }));
  }
}
