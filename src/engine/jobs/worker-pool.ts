import { setImmediate } from "node:timers/promises";
import type { JobId } from "../../store/queries/jobs.js";
import { WorkerSlots } from "./worker-slots.js";

const PAGE_SIZE = 1000;

/** Processes the jobs of one queue. Claiming takes a lease, so any number of replicas can run the same handler. */
export interface JobHandler<Claimed = unknown> {
  /** It may change at any time. */
  readonly concurrency: number;
  /** Resolves to the time before which no job can be claimed, if there is one. */
  getBlockedUntil?(): Promise<number | undefined>;
  /** Resolves to undefined if the job is no longer due. */
  claim(id: JobId): Promise<Claimed | undefined>;
  /** May release its slot early, while it records its outcome. */
  run(claimed: Claimed, releaseSlot: () => void): Promise<void>;
}

export interface WorkerPoolDependencies {
  now(): number;
  findNextJobs(limit: number): Promise<(JobId & { dueAt: number })[]>;
  schedulePoll(time: number): void;
  track(work: Promise<void>): void;
}

/** Runs the due jobs of one queue, and claims no more than it can start. */
export class WorkerPool {
  readonly slots: WorkerSlots;
  private isOpen = false;
  private readonly queued = new Map<string, JobId>();
  /** Whether the database may have due jobs that `queued` does not. */
  private hasBacklog = false;
  private isLoading = false;
  private nextTurn: Promise<void> | undefined;

  constructor(
    private readonly handler: JobHandler,
    private readonly dependencies: WorkerPoolDependencies,
  ) {
    this.slots = new WorkerSlots(() => handler.concurrency);
  }

  setOpen(isOpen: boolean): void {
    this.isOpen = isOpen;
    this.clearQueue();
  }

  /** Loads jobs from the database until none is due. */
  drainBacklog(): void {
    this.hasBacklog = true;
    this.dispatchJobs();
  }

  /** Drops the jobs that have not started. They stay due in the database. */
  clearQueue(): void {
    this.queued.clear();
    this.hasBacklog = false;
    this.slots.acceptsReservations = this.isOpen;
  }

  /** Accepts a job that this process has just committed. */
  enqueue(id: JobId, dueAt: number): void {
    if (!this.isOpen) return;
    if (dueAt > this.dependencies.now()) this.dependencies.schedulePoll(dueAt);
    else if (this.queued.size >= PAGE_SIZE) this.hasBacklog = true;
    else if (!this.hasBacklog) this.queued.set(id.key, id);
    this.dispatchJobs();
  }

  /** Runs a job in a slot that has been acquired for it. `claim` is the claimed job, or a promise of it. */
  startJob(claim: unknown): void {
    this.dependencies.track(this.runJob(claim));
  }

  private async runJob(claim: unknown): Promise<void> {
    let state: "claiming" | "running" | "released" = "claiming";
    const releaseSlot = (): void => {
      if (state === "released") return;
      this.slots.release();
      if (state === "running") this.slots.markFinished();
      state = "released";
      this.dispatchJobs();
    };
    try {
      const claimed = await claim;
      if (!claimed) return;
      state = "running";
      this.slots.markRunning();
      await this.waitForNextTurn();
      await this.handler.run(claimed, releaseSlot);
    } catch (error) {
      // The database is failing. The next poll finds the queued jobs again.
      this.clearQueue();
      throw error;
    } finally {
      releaseSlot();
    }
  }

  /** Lets the claiming commit be acknowledged first. Its jobs share the promise, so their outcomes share a commit. */
  private waitForNextTurn(): Promise<void> {
    this.nextTurn ??= setImmediate().then(() => {
      this.nextTurn = undefined;
    });
    return this.nextTurn;
  }

  private dispatchJobs(): void {
    if (!this.isOpen) return;
    for (const [key, id] of this.queued) {
      if (this.slots.freeCount <= 0) break;
      this.queued.delete(key);
      this.slots.acquire();
      this.startJob(this.handler.claim(id));
    }
    this.slots.acceptsReservations = this.queued.size === 0;
    if (this.hasBacklog && !this.isLoading && this.slots.freeCount > 0) this.dependencies.track(this.loadJobs());
  }

  private async loadJobs(): Promise<void> {
    const { findNextJobs, now, schedulePoll } = this.dependencies;
    this.isLoading = true;
    this.hasBacklog = false;
    try {
      const blockedUntil = await this.handler.getBlockedUntil?.();
      if (blockedUntil !== undefined) return schedulePoll(blockedUntil);
      const jobs = await findNextJobs(PAGE_SIZE);
      const time = now();
      const dueJobs = jobs.filter(({ dueAt }) => dueAt <= time);
      if (this.isOpen) for (const job of dueJobs) this.queued.set(job.key, job);
      this.hasBacklog ||= dueJobs.length === PAGE_SIZE;
      schedulePoll(jobs[dueJobs.length]?.dueAt ?? Infinity);
    } finally {
      this.isLoading = false;
      this.dispatchJobs();
    }
  }
}
