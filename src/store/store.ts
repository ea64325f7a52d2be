import type { Kysely } from "kysely";
import type { RestoreReason } from "../domain/model/config.js";
import type { Rows, TableName } from "../domain/model/rows.js";
import type { LoadRequest } from "../domain/unit-of-work/lookups.js";
import type { Change, CounterIncrement } from "../domain/unit-of-work/unit-of-work.js";
import type { Database } from "./schema/columns.js";
import type { Dialect } from "./schema/dialect.js";
import type { Meta } from "./schema/meta.js";

/** Persistence for the domain's rows. It contains no business rules. */
export interface Store {
  readonly dialect: Dialect["name"];
  /** For lists, searches and auxiliary tables, without transactions. Domain rows are written through a `Session`. */
  readonly db: Kysely<Database>;
  /** The database's clock minus the local one, so that replicas with skewed clocks agree on leases. */
  readonly skewMs: number;
  /** Whether the event loop keeps running while a batch is written. */
  readonly hasAsyncWrites: boolean;
  /** The number of transactional handlers that can run now without starving webhooks. It varies with load. */
  readonly maxTransactions: number;
  /** The `meta` row as last read. Every session load refreshes it, after the identity checks. */
  meta: Meta;
  /** The names of the restore signals that work on this database. */
  readonly restoreProbes: readonly string[];
  /** Checks every restore signal, and enters restore mode on a mismatch. Opening the store does the same. */
  checkIdentity(): Promise<void>;
  /** Enters restore mode, as a detected restore does. */
  enterRestoreMode(reason: RestoreReason): Promise<void>;
  /** Removes every copy of deleted and overwritten values from the database's files. Writes wait meanwhile. */
  purgeDeletedData?(): Promise<void>;
  /** Runs `work`, retries it after a write conflict, and resolves once its write is durable. */
  runSession<T>(work: SessionWork<T>, commandCount?: number): Promise<T>;
  /**
   * Runs `handler` with the driver's connection, then `work`, in one transaction. If either throws, or `options.signal`
   * aborts, the transaction is rolled back and `tx` is revoked.
   */
  runTransaction<T>(
    handler: (tx: unknown) => Promise<void>,
    work: SessionWork<T>,
    options: TransactionOptions,
  ): Promise<T>;
  close(): Promise<void>;
}

export interface TransactionOptions {
  signal: AbortSignal;
  timeoutMs: number;
  now(): number;
  /** Resolves once the webhooks that are queued at the time of the call have been committed or rejected. */
  waitForWebhooks?(): Promise<unknown>;
}

export type SessionWork<T> = (session: Session) => Promise<T>;

/** Any number of loads, then at most one write. */
export interface Session {
  /** True if the previous attempt ended in a write conflict. */
  readonly retry: boolean;
  /** True if the session holds the write lock, in which case the work must not wait for anything else. */
  readonly locked: boolean;
  load(requests: readonly LoadRequest[]): Promise<Rows[TableName][][]>;
  /** Atomic, with optimistic locking: it fails if a changed row's `lockVersion` is no longer the loaded one. */
  write(batch: WriteBatch): Promise<void>;
}

export interface WriteBatch {
  changes: readonly Change[];
  increments: readonly CounterIncrement[];
  now: number;
  /** The batch is valid only if no other writer has committed since its first load. */
  exclusive: boolean;
}

/** Another writer changed data that the session had loaded. */
export class WriteConflictError extends Error {}

/** The database rejected a row's content, so the batch may succeed without the command that wrote it. */
export class ConstraintViolationError extends Error {}

/** A transactional handler committed or rolled back `tx`, so its effect is not atomic with the task's completion. */
export class TransactionEndedError extends Error {
  constructor() {
    super("The handler ended the transaction itself, so its writes may stand. It must not commit or roll back `tx`.");
  }
}
