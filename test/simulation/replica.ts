import { SECOND_MS, START_TIME } from "../support/clock.ts";
import { createInstance } from "./internals.ts";
import { getTerms, SOURCES } from "./purchases.ts";

/** One paidonce process. It can be killed or frozen between any two database calls or external calls. */
export class Replica {
  isDead = false;
  isReady = false;
  /** The attempt number with which this replica last claimed each task, by task key. */
  claimedAttempts = new Map();
  /** While the replica is frozen, the continuations that wait for it to be unfrozen. */
  #frozenContinuations;
  /** The `reject` functions of the requests in flight. */
  #pendingRejects = new Set();
  #instance;

  constructor(state, name, isServerless) {
    Object.assign(this, { state, name, isServerless });
    const since = new Date(START_TIME).toISOString();
    const createSource = (secret) => ({ provider: "simulated", secrets: [secret], account: "own-account", since });
    const logError = (fields, message) => state.logEvent(`${name} logs ${message} ${JSON.stringify(fields)}`);
    const findOrder = (payment) => this.callExternal(async () => this.#findOrder(payment));
    const options = {
      database: "replaced-by-the-shared-store.db",
      providers: [state.provider.createDefinition(this)],
      sources: Object.fromEntries(SOURCES.map((source) => [source, createSource(source)])),
      destinations: state.shop.createDestinationOptions(this),
      findOrder: state.hasFindOrder ? findOrder : undefined,
      clock: { now: () => state.clock.now(), after: (delayMs, callback) => this.#setTimer(delayMs, callback) },
      log: { debug() {}, info() {}, warn() {}, error: logError },
    };
    state.injectedBug?.mutateOptions?.(options);
    this.#instance = createInstance(options, () => this.#wrapStore(state.database.store));
    this.paidonce = state.injectedBug?.wrapPaidOnce?.(this.#instance.paidonce) ?? this.#instance.paidonce;
  }

  async start() {
    await this.#instance.open({
      // Rows are written in id order, so random ids would make a seed nondeterministic.
      generateId: () => String(++this.state.lastId).padStart(6, "0"),
      // Periodic jobs more than double the duration of a seed, so they run only if sweeps are needed.
      runsPeriodicJobs: this.state.dropsWebhooks,
    });
    if (!this.isServerless) await this.paidonce.start();
    this.isReady = true;
  }

  /** Calls `handler` with this replica's paidonce, as a request would. Rejects if the replica dies first. */
  handleRequest(handler) {
    return new Promise((resolve, reject) => {
      if (this.isDead || !this.isReady) return reject(new Error("connection refused"));
      this.#pendingRejects.add(reject);
      const response = this.#waitUntilRunning().then(() => handler(this.paidonce));
      response.then(resolve, reject).finally(() => this.#pendingRejects.delete(reject));
    });
  }

  kill() {
    if (this.isDead) return;
    this.state.logEvent(`${this.name} is killed`);
    this.state.incrementCounter("processes killed");
    this.#exit();
  }

  async stop() {
    this.state.logEvent(`${this.name} shuts down`);
    this.isReady = false;
    await this.paidonce.stop();
    this.#exit();
  }

  #exit() {
    this.isDead = true;
    for (const reject of this.#pendingRejects) reject(new Error("connection reset"));
  }

  #freeze() {
    if (this.#frozenContinuations) return;
    const { state } = this;
    state.logEvent(`${this.name} is frozen`);
    state.incrementCounter("processes frozen");
    this.#frozenContinuations = [];
    state.clock.after(state.random.pickItem([5, 25, 60, 600]) * SECOND_MS, () => this.unfreeze());
  }

  unfreeze() {
    const continuations = this.#frozenContinuations;
    if (!continuations) return;
    this.state.logEvent(`${this.name} is unfrozen`);
    this.#frozenContinuations = undefined;
    for (const resume of continuations) resume();
  }

  /** Never resolves if the replica is dead. */
  async #waitUntilRunning() {
    while (this.#frozenContinuations) await new Promise((resume) => this.#frozenContinuations.push(resume));
    if (this.isDead) await waitForever();
  }

  #setTimer(delayMs, callback) {
    let isCancelled = false;
    const onTimeout = () => this.#waitUntilRunning().then(() => isCancelled || callback());
    const cancelTimer = this.state.clock.after(delayMs, onTimeout);
    return () => {
      isCancelled = true;
      cancelTimer();
    };
  }

  /** Calls a provider or the shop. The replica may be killed or frozen before it receives the response. */
  async callExternal(sendRequest) {
    if (this.isDead) await waitForever();
    try {
      const response = sendRequest();
      this.#injectProcessFault(0.1);
      return await response;
    } finally {
      await this.#waitUntilRunning();
    }
  }

  #findOrder({ reference }) {
    if (this.state.shouldInjectFault(0.3)) throw new Error("the app is unavailable");
    const order = this.state.orders.find((candidate) => candidate.reference === reference);
    return order?.registration === "findOrder" ? { reference, terms: getTerms(order) } : null;
  }

  #injectProcessFault(probability) {
    if (!this.isReady || !this.state.shouldInjectFault(probability)) return;
    if (this.state.random.nextBoolean(0.3)) this.kill();
    else this.#freeze();
  }

  #injectConnectionFault(phase) {
    if (!this.isReady || !this.state.shouldInjectFault(0.06)) return;
    this.state.logEvent(`${this.name} loses its database connection ${phase} a commit`);
    this.state.incrementCounter(`failures ${phase} a commit`);
    throw new Error("the connection to the database was lost");
  }

  async #commitWithFaults(commit) {
    this.#injectProcessFault(0.01);
    await this.#waitUntilRunning();
    this.#injectConnectionFault("before");
    try {
      const result = await this.state.trackCommit(commit());
      this.#injectConnectionFault("after");
      return result;
    } finally {
      this.#injectProcessFault(0.02);
      await this.#waitUntilRunning();
    }
  }

  #wrapStore(store) {
    const wrapWork = (work) => (session) => work(this.#wrapSession(session));
    return {
      ...store,
      db: store.db.withPlugin({
        transformQuery: ({ node }) => node,
        transformResult: ({ result }) => this.#waitUntilRunning().then(() => result),
      }),
      runSession: (work) => this.#commitWithFaults(() => store.runSession(wrapWork(work))),
      runTransaction: (handler, work, options) =>
        this.#commitWithFaults(() => store.runTransaction(handler, wrapWork(work), options)),
      close: async () => {},
    };
  }

  #wrapSession(session) {
    const wrapped = { ...session, write: (batch) => session.write(batch).then(() => this.#checkTaskChanges(batch)) };
    const mapRow = this.state.injectedBug?.mapLoadedRow;
    if (mapRow) {
      const mapRows = (rows) => rows.map((row) => mapRow(row, this));
      wrapped.load = async (requests) => (await session.load(requests)).map(mapRows);
    }
    return wrapped;
  }

  /** Only the holder of an unexpired lease may record an outcome, and no task of a paused destination is claimed. */
  #checkTaskChanges({ changes, now }) {
    const { state, name } = this;
    for (const { table, before, after } of changes) {
      if (table !== "tasks") continue;
      state.logEvent(`${name} sets ${after.type} for ${after.subject} at ${after.destination} to ${after.status}`);
      const endsLease = before?.status === "running" && before.dueAt > now && after.status !== "running";
      const holder = state.leaseHolders.get(after.key);
      state.checkInvariant(!endsLease || holder === this, "fencing", `${name} ended the lease of ${holder?.name}`);
      if (after.status !== "running" || after.attempts === before?.attempts) continue;
      state.leaseHolders.set(after.key, this);
      this.claimedAttempts.set(after.key, after.attempts);
      const isPaused = state.pausedDestinations.has(after.destination);
      state.checkInvariant(!isPaused, "pause", `${name} claimed a task while ${after.destination} was paused`);
    }
  }
}

const waitForever = () => new Promise(() => {});
