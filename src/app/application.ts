import { parseSettings, type Settings } from "../config/settings.js";
import { createStoppingError } from "../engine/commit/committer.js";
import { AppContext } from "../engine/context.js";
import { createDomainConfig } from "../engine/domain-config.js";
import type { PeriodicJob } from "../engine/jobs/background-work.js";
import { syncOffers } from "../features/matching/configured-offers.js";
import { openStore } from "../store/open.js";
import { recordCreationTime, recordRestoreTime } from "../store/queries/restore.js";
import { raceWithSignal } from "../util/abort.js";
import { PaidOnceError } from "../util/errors.js";
import { createPeriodicJobs, registerJobHandlers } from "./jobs.js";

/** Fits the sixty seconds that many serverless hosts allow, with room for the last attempt's timeout. */
const DEFAULT_BUDGET_MS = 40_000;

export interface ApplicationOptions {
  /** False for a process that leaves deliveries to the server, as the CLI's commands do. */
  delivers?: boolean;
  openStore?: typeof openStore;
}

/** The composition root. It opens the `AppContext` on first use, and again after a failure or `stop()`. */
export class Application {
  /** Those of the open context. */
  periodicJobs: PeriodicJob[] = [];
  private settings: Settings | undefined;
  private opening: Promise<AppContext> | undefined;
  private closing: Promise<void> | undefined;
  private willStartWorkers = false;

  constructor(
    private readonly userOptions: unknown,
    private readonly options: ApplicationOptions = {},
  ) {}

  /** Throws if the options are invalid. */
  getSettings(): Settings {
    this.settings ??= parseSettings(this.userOptions);
    return this.settings;
  }

  open(): Promise<AppContext> {
    this.opening ??= this.createContext().catch((error: unknown) => {
      this.opening = undefined;
      throw error;
    });
    return this.opening;
  }

  async start(): Promise<void> {
    this.willStartWorkers = true;
    await this.closing;
    const { jobs, background } = await this.openWithSources();
    if (jobs.hasWorkers || background.signal.aborted) return;
    jobs.open();
    jobs.startPolling();
    for (const job of this.periodicJobs) void background.runPeriodically(job);
  }

  /** Runs the due jobs and each periodic job once. After `budgetMs` it starts nothing more. */
  async runDue(budgetMs = DEFAULT_BUDGET_MS): Promise<void> {
    const context = await this.openWithSources();
    const { jobs, background, settings } = context;
    const budget = new AbortController();
    const cancelTimer = settings.clock.after(budgetMs, () => budget.abort(new Error("runDue() is out of time")));
    const signal = AbortSignal.any([budget.signal, background.signal]);
    const errors: unknown[] = [];
    {
      using _draining = jobs.drain(signal);
      for (const job of this.periodicJobs)
        void background.track(job.run(signal).catch((error: unknown) => void (signal.aborted || errors.push(error))));
      await raceWithSignal(context.waitUntilIdle(), signal).catch(() => {});
      cancelTimer();
    }
    await background.waitForActiveWork();
    if (errors.length > 0) throw errors[0];
  }

  /** Finishes what is in flight and closes the database. */
  stop(): Promise<void> {
    this.willStartWorkers = false;
    this.closing ??= this.closeContext().finally(() => {
      this.opening = this.closing = undefined;
    });
    return this.closing;
  }

  private async openWithSources(): Promise<AppContext> {
    const context = await this.open();
    for (const name of context.settings.sources.keys()) await context.sources.prepare(name);
    return context;
  }

  private async createContext(): Promise<AppContext> {
    const settings = this.getSettings();
    const store = await (this.options.openStore ?? openStore)(settings.database);
    try {
      const config = await createDomainConfig(settings, store);
      const context = new AppContext(settings, store, config, () => this.willStartWorkers);
      registerJobHandlers(context);
      this.periodicJobs = createPeriodicJobs(context);
      await recordCreationTime(store, context.now());
      if (this.options.delivers ?? true) {
        await recordRestoreTime(store, context.now());
        await syncOffers(context);
        context.jobs.open();
      }
      return context;
    } catch (cause) {
      await store.close();
      throw cause instanceof PaidOnceError
        ? cause
        : new PaidOnceError("unavailable", "The database could not be opened.", { cause });
    }
  }

  private async closeContext(): Promise<void> {
    const context = await this.opening?.catch(() => undefined);
    if (!context) return;
    // The handlers in flight may still call the API, so `open()` returns this context until they have ended.
    await context.stopWorkers();
    this.opening = Promise.reject(createStoppingError());
    this.opening.catch(() => {});
    await context.close();
  }
}
