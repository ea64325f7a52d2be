import type { Settings } from "../config/settings.js";
import { isInRestoreMode } from "../domain/tasks/restore.js";
import type { Command } from "../domain/unit-of-work/command.js";
import type { Store } from "../store/store.js";
import { systemClock } from "../util/clock.js";
import type { Logger } from "../util/log.js";
import { Committer, type CommitterDependencies, type HandlerTransaction } from "./commit/committer.js";
import { TaskClaimer } from "./commit/task-claimer.js";
import type { MutableDomainConfig } from "./domain-config.js";
import { BackgroundWork } from "./jobs/background-work.js";
import { JobQueue } from "./jobs/job-queue.js";
import { RejectionLog } from "./rejection-log.js";
import { SourceState } from "./sources/source-state.js";

export interface ExecuteOptions {
  /** No caller waits for the jobs that the command creates. */
  background?: boolean;
  /** The size of a webhook's body. Under overload only webhooks are rejected. */
  bodyBytes?: number;
  /** Commits the command outside the shared batches, so that a large import delays no webhook. */
  isolated?: boolean;
  /** Commits the command in one transaction with a `transactional` handler's writes. */
  transaction?: HandlerTransaction;
}

/** The open database, configuration and engine. Every feature takes it as its first argument. */
export class AppContext {
  readonly log: Logger;
  readonly background: BackgroundWork;
  readonly jobs: JobQueue;
  readonly sources: SourceState;
  readonly rejections: RejectionLog;
  private readonly committerDependencies: CommitterDependencies;
  private readonly committer: Committer;
  /** On PostgreSQL, claims and outcomes are committed concurrently with webhooks. SQLite has one writer. */
  private readonly deliveryCommitter: Committer;

  constructor(
    readonly settings: Settings,
    readonly store: Store,
    readonly config: MutableDomainConfig,
    willStartWorkers: () => boolean,
  ) {
    const { clock, log } = settings;
    const { now } = this;
    const claimer = new TaskClaimer(settings);
    this.log = log;
    this.background = new BackgroundWork(clock, log);
    this.jobs = new JobQueue({ store, clock, now, background: this.background, claimer });
    this.sources = new SourceState({ settings, store, config, now }, willStartWorkers);
    this.rejections = new RejectionLog(store, clock, log);
    this.committerDependencies = {
      store,
      config,
      clock,
      now,
      claimer,
      onCommit: (commit) => this.jobs.handleCommit(commit),
    };
    this.committer = new Committer(this.committerDependencies);
    this.deliveryCommitter = store.dialect === "postgres" ? new Committer(this.committerDependencies) : this.committer;
  }

  /** The time for leases and domain rules. On PostgreSQL it is the database's, so that replicas agree. */
  readonly now = (): number => {
    const { clock } = this.settings;
    return clock === systemClock ? clock.now() + this.store.skewMs : clock.now();
  };

  /** Whether new requests should be rejected. */
  get overloaded(): boolean {
    return this.committer.overloaded;
  }

  /** The only way to change money rows. Resolves once the command's changes are on disk. */
  execute<T>(command: Command<T>, { background, bodyBytes, isolated, transaction }: ExecuteOptions = {}): Promise<T> {
    if (transaction) return this.committer.commitWithHandler(command, transaction);
    if (isolated) return new Committer(this.committerDependencies).submit(command);
    if (command.deliveryPhase) return this.deliveryCommitter.submit(command);
    if (background || this.jobs.hasWorkers) return this.committer.submit(command, bodyBytes);
    // Without workers, no periodic job refreshes the sources, and the process may be frozen once it has responded.
    return this.background.waitForSpawnedWork(async () => {
      const names = [...this.settings.sources.keys()];
      if (isInRestoreMode(this.config, this.now()) || !names.every((name) => this.sources.hasCutover(name)))
        await this.sources.refresh();
      return this.committer.submit(command, bodyBytes);
    });
  }

  async waitUntilIdle(): Promise<void> {
    do {
      await this.background.waitForActiveWork();
      await this.committer.waitUntilIdle();
    } while (this.background.hasActiveWork);
  }

  /** Rejects new webhooks, starts no more jobs, and waits for those in flight, which can still execute commands. */
  async stopWorkers(): Promise<void> {
    this.committer.rejectWebhooks();
    this.jobs.stop();
    this.background.stop();
    await this.waitUntilIdle();
  }

  async close(): Promise<void> {
    await Promise.all([this.committer.close(), this.deliveryCommitter.close()]);
    await this.rejections.close();
    await this.settings.http.close();
    await this.store.close();
  }
}
