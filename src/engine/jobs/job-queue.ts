import type { Change } from "../../domain/unit-of-work/unit-of-work.js";
import { findNextJobs, findNonEmptyQueues, type JobKind } from "../../store/queries/jobs.js";
import type { Store } from "../../store/store.js";
import type { Clock } from "../../util/clock.js";
import type { Commit } from "../commit/committer.js";
import type { TaskClaimer } from "../commit/task-claimer.js";
import type { BackgroundWork } from "./background-work.js";
import { type JobHandler, WorkerPool } from "./worker-pool.js";

/** Polling finds the jobs that other processes left. This process's own jobs start without it. */
const POLL_INTERVAL_MS = 2000;

interface Dependencies {
  store: Store;
  clock: Clock;
  now(): number;
  background: BackgroundWork;
  claimer: TaskClaimer;
}

/** The transactional outbox's consumer: one worker pool for each destination or source, and one poll for all of them. */
export class JobQueue {
  hasWorkers = false;
  private readonly pools: Record<JobKind, Map<string, WorkerPool>> = {
    delivery: new Map(),
    fetch: new Map(),
    findOrder: new Map(),
  };
  private readonly listeners: ((commit: Commit) => void)[] = [];
  /** The signal of each `runDue()` in progress. */
  private readonly drainSignals = new Set<AbortSignal>();
  private timer: { time: number; cancel(): void } | undefined;

  constructor(private readonly dependencies: Dependencies) {}

  register<Claimed>(kind: JobKind, name: string, handler: JobHandler<Claimed>): void {
    const { store, now, background, claimer } = this.dependencies;
    const pool = new WorkerPool(handler, {
      now,
      findNextJobs: (limit) => findNextJobs(store, kind, name, limit),
      schedulePoll: (time) => this.schedulePoll(time),
      track: (work) => void background.track(work, `a ${kind} job of ${name}`),
    });
    this.pools[kind].set(name, pool);
    if (kind === "delivery") claimer.registerSlots(name, pool.slots);
  }

  /** `listener` sees each commit before its jobs start. */
  onCommit(listener: (commit: Commit) => void): void {
    this.listeners.push(listener);
  }

  handleCommit(commit: Commit): void {
    for (const listener of this.listeners) listener(commit);
    for (const claimed of commit.claimedTasks) this.pools.delivery.get(claimed.task.destination)?.startJob(claimed);
    for (const change of commit.changes) this.enqueueJob(change);
  }

  /** From now on, the jobs that this process commits start at once. */
  open(): void {
    for (const pool of this.getPools()) pool.setOpen(true);
  }

  startPolling(): void {
    this.hasWorkers = true;
    this.poll();
  }

  /** Starts every due job, until `signal` aborts or the result is disposed. */
  drain(signal: AbortSignal): Disposable {
    this.drainSignals.add(signal);
    this.poll();
    return {
      [Symbol.dispose]: () => {
        this.drainSignals.delete(signal);
        if (signal.aborted) for (const pool of this.getPools()) pool.clearQueue();
      },
    };
  }

  /** A request on a serverless host must not start a backlog, because its process may be frozen once it responds. */
  drainBacklog(kind: JobKind, name: string): void {
    if (this.hasWorkers || this.drainSignals.values().some(({ aborted }) => !aborted))
      this.pools[kind].get(name)?.drainBacklog();
  }

  stop(): void {
    this.hasWorkers = false;
    this.timer?.cancel();
    for (const pool of this.getPools()) pool.setOpen(false);
  }

  private enqueueJob({ table, before, after }: Change): void {
    if (table === "tasks" && after && !before) this.dependencies.claimer.recordRoute(after);
    if (!after || !("dueAt" in after) || after.dueAt === null) return;
    if (table === "tasks" && after.status === "pending")
      this.pools.delivery.get(after.destination)?.enqueue(after, after.dueAt);
    if (table === "events") this.pools.fetch.get(after.source)?.enqueue({ key: after.key }, after.dueAt);
    if (table === "payments") this.pools.findOrder.get(after.source)?.enqueue({ key: after.id }, after.dueAt);
  }

  private poll(): void {
    const { store, now, background } = this.dependencies;
    const startDueQueues = async (): Promise<void> => {
      for (const { kind, name, dueAt } of await findNonEmptyQueues(store)) {
        if (dueAt <= now()) this.drainBacklog(kind, name);
        else this.schedulePoll(dueAt);
      }
    };
    void background.track(startDueQueues().finally(() => this.schedulePoll(Infinity)));
  }

  private schedulePoll(requestedTime: number): void {
    const { clock, now } = this.dependencies;
    const time = Math.min(requestedTime, now() + POLL_INTERVAL_MS);
    if (!this.hasWorkers || (this.timer && this.timer.time <= time)) return;
    this.timer?.cancel();
    const cancel = clock.after(time - now(), () => {
      this.timer = undefined;
      this.poll();
    });
    this.timer = { time, cancel };
  }

  private getPools(): WorkerPool[] {
    return Object.values(this.pools).flatMap((pools) => [...pools.values()]);
  }
}
