import type { Database } from "better-sqlite3";
import { raceWithSignal } from "../../util/abort.js";
import type { Mutex } from "../../util/mutex.js";
import { type SessionWork, TransactionEndedError, type TransactionOptions } from "../store.js";
import type { DatabaseIdentity } from "./identity.js";
import { createRunner, type Runner } from "./runner.js";
import { BEGIN, createSession } from "./session.js";

/** Webhooks wait while handlers hold the write lock, so no further handler joins a transaction of this age. */
const MAX_GROUP_MS = 10;
const MAX_GROUP_SIZE = 64;
/** After a transaction this long, every webhook that arrived during it commits before the next handler starts. */
const LONG_TRANSACTION_MS = 100;

/** One handler's call, and the work that completes its task. */
interface HandlerCall extends TransactionOptions {
  handler(tx: Database): Promise<void>;
  work: SessionWork<unknown>;
  resolve(result: never): void;
  reject(error: unknown): void;
  /** Runs in a transaction of its own, because a group commit that included it violated a constraint. */
  isolated?: true;
}

/**
 * Runs transactional handlers one at a time on a dedicated connection, with group commit. Each shares a savepoint with
 * its task's completion, so that the two are committed or rolled back together.
 */
export class HandlerTransactionRunner {
  /** The number of handlers that recently fitted into `MAX_GROUP_MS`. */
  capacity = 1;
  private readonly queue: HandlerCall[] = [];
  private isDraining = false;
  /** The `commit_count` in the open transaction, as of the last handler that succeeded. */
  private commitCount = 0;
  private connection: { db: Database; run: Runner } | undefined;

  constructor(
    private readonly connect: () => Database,
    private readonly identity: DatabaseIdentity,
    private readonly writeMutex: Mutex,
  ) {}

  async enqueue(call: HandlerCall): Promise<void> {
    this.queue.push(call);
    if (this.isDraining) return;
    this.isDraining = true;
    while (this.queue.length > 0) {
      const { now, waitForWebhooks } = this.queue[0] as HandlerCall;
      const startedAt = now();
      await this.writeMutex.runExclusive(() => this.runGroup());
      if (now() - startedAt >= LONG_TRANSACTION_MS) await waitForWebhooks?.();
    }
    this.isDraining = false;
  }

  close(): void {
    const db = this.connection?.db;
    this.connection = undefined;
    try {
      db?.close();
    } catch {
      // `close` throws while a handler is iterating over a query, so release the lock and reject further writes.
      db?.unsafeMode().exec(`${db.inTransaction ? "ROLLBACK; " : ""}PRAGMA query_only = ON`);
    }
  }

  private async runGroup(): Promise<void> {
    const results = new Map<HandlerCall, unknown>();
    const { now, isolated } = this.queue[0] as HandlerCall;
    const endAt = now() + MAX_GROUP_MS;
    let failure: { call: HandlerCall; error: unknown } | undefined;
    do {
      const call = this.queue.shift() as HandlerCall;
      try {
        results.set(call, await this.runHandler(call, results.size === 0));
      } catch (error) {
        failure = { call, error };
      }
    } while (!failure && !isolated && this.queue[0] && !this.queue[0].isolated && now() < endAt);
    this.capacity =
      now() < endAt ? Math.min(Math.max(this.capacity, results.size * 2), MAX_GROUP_SIZE) : Math.max(results.size, 1);
    if (results.size > 0) this.commitGroup(results, failure !== undefined);
    if (!failure) return;
    // A handler that failed or timed out may still be running, and must not write outside the transaction.
    this.close();
    failure.call.reject(failure.error);
  }

  private async runHandler({ handler, work, signal }: HandlerCall, isFirst: boolean): Promise<unknown> {
    if (isFirst) {
      this.identity.prepareTransaction();
      this.commitCount = 0;
    }
    const db = this.connection?.db ?? this.connect();
    this.connection ??= { db, run: createRunner(db) };
    if (isFirst) this.connection.run([BEGIN]);
    db.exec("SAVEPOINT paidonce_task");
    signal.throwIfAborted();
    db.exec("SAVEPOINT paidonce_handler");
    await raceWithSignal(handler(db), signal).finally(() => releaseHandlerSavepoint(db));
    const { run } = this.connection;
    let { commitCount } = this;
    const onWrite = (count: number): void => {
      commitCount = count;
    };
    const session = createSession(this.identity, { read: run, write: run, onWrite, retry: true, locked: true });
    const result = await work(session);
    db.exec("RELEASE paidonce_task");
    this.commitCount = commitCount;
    return result;
  }

  private commitGroup(results: Map<HandlerCall, unknown>, rollBackLast: boolean): void {
    try {
      this.connection?.db.exec(rollBackLast ? "ROLLBACK TO paidonce_task; COMMIT" : "COMMIT");
      this.identity.recordCommit(this.commitCount);
      for (const [call, result] of results) call.resolve(result as never);
    } catch (error) {
      this.close();
      // A deferred constraint fails at COMMIT, and the error does not identify the handler that violated it.
      const mustIsolate = results.size > 1 && (error as { code?: string }).code?.startsWith("SQLITE_CONSTRAINT");
      if (mustIsolate)
        this.queue.unshift(...[...results.keys()].map((call): HandlerCall => ({ ...call, isolated: true })));
      else for (const call of results.keys()) call.reject(error);
    }
  }
}

/** The savepoint is gone if the handler ended the transaction, even if it then began another. */
function releaseHandlerSavepoint(db: Database): void {
  try {
    db.exec("RELEASE paidonce_handler");
  } catch (error) {
    throw (error as Error).message.startsWith("no such savepoint") ? new TransactionEndedError() : error;
  }
}
