import { setImmediate as waitForNextTurn } from "node:timers/promises";
import type { DomainConfig } from "../../domain/model/config.js";
import type { Command, CommandResult } from "../../domain/unit-of-work/command.js";
import { type Change, UnitOfWork } from "../../domain/unit-of-work/unit-of-work.js";
import { ConstraintViolationError, type Session, type Store } from "../../store/store.js";
import type { Clock } from "../../util/clock.js";
import { PaidOnceError } from "../../util/errors.js";
import { CommitQueue, QueuedCommand } from "./commit-queue.js";
import { HandlerPreemption } from "./handler-preemption.js";
import { executeWithLoads, prefetchRows, writeChanges } from "./session-steps.js";
import type { ClaimedTask, TaskClaimer } from "./task-claimer.js";

/** Providers time out after five to fifteen seconds, so no webhook is queued behind a commit that is older than this. */
const MAX_STALL_MS = 5000;
const MAX_BATCHING_TURNS = 128;
/** A request takes one turn of the event loop to be accepted, one to be read, and one in the admission limiter. */
const IDLE_TURN_COUNT = 3;
/** With fewer commands, there is too little work to pipeline. */
const MIN_PIPELINED_COMMANDS = 16;
/** How long acknowledgements wait for the next batch to reach its write. */
const MAX_ACKNOWLEDGEMENT_DELAY_MS = 10;

/** What a transaction stored. */
export interface Commit {
  changes: readonly Change[];
  /** The new tasks that it also claimed. Each has a reserved worker slot. */
  claimedTasks: readonly ClaimedTask[];
}

export interface CommitterDependencies {
  store: Store;
  config: DomainConfig;
  clock: Clock;
  now(): number;
  claimer: TaskClaimer;
  /** Called after each transaction has committed. `AppContext` passes it to `JobQueue.handleCommit`, which starts the jobs. */
  onCommit(commit: Commit): void;
}

export interface HandlerTransaction {
  runHandler(tx: unknown): Promise<void>;
  signal: AbortSignal;
  timeoutMs: number;
}

export const createStoppingError = (): PaidOnceError =>
  new PaidOnceError("unavailable", "paidonce is stopping. Try again.");

/** Group commit: the commands that arrive during one transaction share the next. A single command is not delayed. */
export class Committer {
  private readonly queue = new CommitQueue();
  private draining: Promise<void> | undefined;
  private current: { batch: readonly QueuedCommand[]; startedAt: number } | undefined;
  private lastCommand: Promise<unknown> | undefined;
  private lastWebhook: Promise<unknown> | undefined;
  private state: "open" | "stopping" | "closed" = "open";
  /** Only on SQLite do webhooks wait for a transactional handler. */
  private readonly preemption: HandlerPreemption | undefined;

  constructor(private readonly dependencies: CommitterDependencies) {
    if (dependencies.store.dialect === "sqlite") this.preemption = new HandlerPreemption(dependencies.clock);
  }

  get overloaded(): boolean {
    if (this.queue.length === 0) return false;
    return this.queue.isFull || performance.now() - (this.current?.startedAt ?? Infinity) > MAX_STALL_MS;
  }

  submit<T>(command: Command<T>, bodyBytes = 0): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const entry = new QueuedCommand(command, bodyBytes, resolve, reject);
    if (this.state === "closed" || (this.state === "stopping" && entry.isWebhook))
      return Promise.reject(createStoppingError());
    this.queue.enqueue(entry);
    this.draining ??= this.drainQueue();
    this.lastCommand = promise;
    if (entry.isWebhook) {
      this.lastWebhook = promise;
      this.preemption?.notifyWebhookWaiting();
    }
    return promise;
  }

  /** Runs a handler and then `command` in one transaction. If either throws, both are rolled back. */
  async commitWithHandler<T>(command: Command<T>, { runHandler, signal, timeoutMs }: HandlerTransaction): Promise<T> {
    const { store, config, now, onCommit } = this.dependencies;
    const runPreemptibleHandler = (tx: unknown): Promise<void> => {
      const isWebhookWaiting = this.queue.hasWebhooks || hasWebhooks(this.current?.batch ?? []);
      return this.preemption?.runHandler(() => runHandler(tx), isWebhookWaiting, signal) ?? runHandler(tx);
    };
    const runCommand = async (session: Session): Promise<{ value: T; changes: Change[] }> => {
      const uow = new UnitOfWork(config, now());
      const [result] = await executeWithLoads(session, uow, [command], now);
      if (!result?.ok) throw result?.error;
      return { value: result.value as T, changes: await writeChanges(session, uow) };
    };
    const waitForWebhooks = (): Promise<unknown> => Promise.allSettled([this.lastWebhook]);
    const limits = { signal, timeoutMs, now, waitForWebhooks };
    const { value, changes } = await store.runTransaction(runPreemptibleHandler, runCommand, limits);
    onCommit({ changes, claimedTasks: [] });
    return value;
  }

  /** While stopping, waits only for the commands submitted so far, since callers may keep the queue from emptying. */
  async waitUntilIdle(): Promise<void> {
    if (this.state === "stopping") await Promise.allSettled([this.lastCommand]);
    else while (this.draining) await this.draining;
  }

  /** Other commands are still accepted, since the deliveries in flight submit them. */
  rejectWebhooks(): void {
    this.state = "stopping";
  }

  /** Rejects every new command, and commits those that were accepted. */
  close(): Promise<void> {
    this.state = "closed";
    return this.waitUntilIdle();
  }

  /**
   * Pipelines commits under load: batch N is acknowledged while batch N+1 is written. Senders that wait for their
   * responses would otherwise all be in one batch, so the first batch of a pipeline takes half of the queue.
   */
  private async drainQueue(): Promise<void> {
    let acknowledgePrevious: (() => void) | undefined;
    do {
      if (!acknowledgePrevious) await this.waitForBatch();
      const batch = this.queue.takeBatch(!acknowledgePrevious && this.canPipeline() ? 0.5 : 1);
      this.current = { batch, startedAt: performance.now() };
      const acknowledge = await this.commitBatch(batch, { canExtend: true, duringWrite: acknowledgePrevious });
      this.current = undefined;
      acknowledgePrevious?.();
      acknowledgePrevious = this.canPipeline()
        ? createOnceWithTimeout(MAX_ACKNOWLEDGEMENT_DELAY_MS, acknowledge)
        : void acknowledge();
    } while (this.queue.length > 0);
    this.draining = undefined;
  }

  private canPipeline(): boolean {
    return this.queue.length >= MIN_PIPELINED_COMMANDS && this.dependencies.store.hasAsyncWrites;
  }

  /**
   * Waits for the requests that have already reached this host. Node accepts one connection per turn of its event loop,
   * and a SQLite batch blocks the loop, so a provider that opens a connection for each webhook would get one per batch.
   */
  private async waitForBatch(): Promise<void> {
    for (let turn = 0, idleTurnCount = 0; turn < MAX_BATCHING_TURNS && idleTurnCount < IDLE_TURN_COUNT; turn++) {
      const previousLength = this.queue.length;
      await waitForNextTurn();
      if (this.overloaded) return;
      idleTurnCount = this.queue.length > previousLength ? 0 : idleTurnCount + 1;
    }
  }

  /** Loads, executes, claims and writes one batch. Returns the function that acknowledges its webhooks. */
  private async commitBatch(
    batch: QueuedCommand[],
    { canExtend, duringWrite }: { canExtend?: boolean; duringWrite?: () => void } = {},
  ): Promise<() => void> {
    const { store, config, now, claimer, onCommit } = this.dependencies;
    let claimedTasks: ClaimedTask[] = [];
    let committed: { results: CommandResult[]; changes: Change[] };
    try {
      // After a write conflict, the store calls this function again.
      committed = await store.runSession(async (session) => {
        claimer.releaseSlots(claimedTasks.splice(0));
        const uow = new UnitOfWork(config, now());
        if (batch.some(({ command }) => !command.deliveryPhase)) claimer.prefetchDestinationStates(uow);
        await prefetchRows(session, uow, getCommands(batch));
        if (canExtend && !session.locked) await this.extendBatch(batch, session, uow);
        batch.sort((a, b) => Number(a.command.deliveryPhase === "claim") - Number(b.command.deliveryPhase === "claim"));
        const results = await executeWithLoads(session, uow, getCommands(batch), now);
        claimedTasks = claimer.claimNewTasks(uow);
        if (duringWrite) setImmediate(duringWrite);
        return { results, changes: await writeChanges(session, uow) };
      }, batch.length);
    } catch (error) {
      claimer.releaseSlots(claimedTasks);
      return this.handleFailedBatch(batch, error);
    }
    const { results, changes } = committed;
    onCommit({ changes, claimedTasks });
    settlePromises(batch, results, ({ isWebhook }) => !isWebhook);
    return () => settlePromises(batch, results, ({ isWebhook }) => isWebhook);
  }

  /**
   * Adds to a large batch of webhooks the outcomes and claims that arrive during its load, so that worker slots are not
   * idle for a whole batch. A batch without webhooks is not extended: its load may be older than an outcome's claim.
   */
  private async extendBatch(batch: QueuedCommand[], session: Session, uow: UnitOfWork): Promise<void> {
    if (batch.length < MIN_PIPELINED_COMMANDS || !hasWebhooks(batch)) return;
    await this.dependencies.claimer.waitForSlots(batch.length);
    const added = this.queue.takeDeliveryCommands(batch.length);
    batch.push(...added);
    await prefetchRows(session, uow, getCommands(added));
  }

  /** Bisects a batch that violates a constraint, so that only the command with the invalid row fails. */
  private async handleFailedBatch(batch: QueuedCommand[], cause: unknown): Promise<() => void> {
    if (cause instanceof ConstraintViolationError && batch.length > 1) {
      const middle = batch.length >> 1;
      (await this.commitBatch(batch.slice(0, middle)))();
      return this.commitBatch(batch.slice(middle));
    }
    const message = "The database could not store this. Try again.";
    const error =
      cause instanceof ConstraintViolationError ? cause : new PaidOnceError("unavailable", message, { cause });
    return () => {
      for (const { reject } of batch) reject(error);
    };
  }
}

const hasWebhooks = (batch: readonly QueuedCommand[]): boolean => batch.some(({ isWebhook }) => isWebhook);
const getCommands = (batch: readonly QueuedCommand[]): Command[] => batch.map(({ command }) => command);

function settlePromises(
  batch: readonly QueuedCommand[],
  results: readonly CommandResult[],
  isSelected: (entry: QueuedCommand) => boolean,
): void {
  for (const [index, entry] of batch.entries()) {
    if (!isSelected(entry)) continue;
    const { ok, value, error } = results[index] as CommandResult;
    if (ok) entry.resolve(value as never);
    else entry.reject(error);
  }
}

/** Returns a function that runs `action` once. A timer calls it after `delayMs`. */
function createOnceWithTimeout(delayMs: number, action: () => void): () => void {
  // Each batch references this function for the previous one, so keeping `action` would retain every batch.
  const pending = [action];
  const runOnce = (): void => {
    clearTimeout(timer);
    pending.pop()?.();
  };
  const timer = setTimeout(runOnce, delayMs);
  return runOnce;
}
