import type { Pool, PoolClient, QueryResult } from "pg";
import { raceWithSignal } from "../../util/abort.js";
import { SCHEMA_VERSION } from "../migrations/index.js";
import { createQueryBuilder } from "../queries/query-builder.js";
import { type SessionWork, type Store, WriteConflictError } from "../store.js";
import type { CounterLease } from "./commit-counters.js";
import { createPool, runInTransaction, runQuery } from "./connection.js";
import { createPostgresDialect } from "./dialect.js";
import { DatabaseIdentity, IdentityMismatchError } from "./identity.js";
import { migrate } from "./migrate.js";
import { getRoutines, LOCK_TIMEOUT, SCHEMA_VERSION_MESSAGE } from "./routines.js";
import { createSession } from "./session.js";
import { assertSameTransaction, createTransactionHandle, MARK_TRANSACTION_SQL } from "./transaction-handle.js";

/** The longest time for which a frozen process can hold the write lock. */
const IDLE_TIMEOUT_MS = 5000;
const IDLE_TIMEOUT_SQL = `SET LOCAL idle_in_transaction_session_timeout = ${IDLE_TIMEOUT_MS}`;
/** A smaller difference is attributed to network latency. */
const MIN_SKEW_MS = 1000;
const DURABLE_COMMIT_SQL =
  "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') IN ('off', 'local')";
const WRITE_STATEMENT = /^\s*(with\b.*\b)?(insert\s+into|update|delete\s+from)\s/is;

/**
 * A session's first attempt is optimistic: one round trip to load, one to write, and no transaction open in between.
 * After a write conflict, it is retried under the exclusive write lock, which all writers otherwise share, so the retry
 * cannot conflict.
 */
export async function openPostgres(database: string | Pool, schema: string, mayMigrate: boolean): Promise<Store> {
  const pool = typeof database === "string" ? createPool(database) : database;
  const close = async (): Promise<void> => (pool === database ? undefined : pool.end());
  const dialect = createPostgresDialect(schema);
  const routines = getRoutines(dialect);
  let skewMs = 0;

  const lockSql = `SET LOCAL lock_timeout = '${LOCK_TIMEOUT}'; ${IDLE_TIMEOUT_SQL};
    SELECT pg_advisory_xact_lock(${routines.lock})`;
  const identity = new DatabaseIdentity(pool, schema, dialect.table, (work) =>
    runInTransaction(pool, IDLE_TIMEOUT_MS, work, `${DURABLE_COMMIT_SQL}; ${lockSql}`),
  );

  function runWork<T>(
    connection: Pool | PoolClient,
    work: SessionWork<T>,
    counter: CounterLease,
    locked: boolean,
  ): Promise<T> {
    const startedAt = Date.now();
    const onDatabaseTime = (databaseNow: number): void => {
      // The database read its clock between the two local readings, even if this process was suspended.
      const [minSkewMs, maxSkewMs] = [databaseNow - Date.now(), databaseNow - startedAt];
      if (skewMs < minSkewMs - MIN_SKEW_MS || skewMs > maxSkewMs + MIN_SKEW_MS)
        skewMs = Math.round((minSkewMs + maxSkewMs) / 2);
    };
    return work(createSession(connection, { routines, locked, identity, counter, onDatabaseTime }));
  }

  /** Counts the commit that `commit` makes. If it finds a restore signal, the identity is checked before it rejects. */
  async function countCommit<T>(commit: (counter: CounterLease) => Promise<T>): Promise<T> {
    using counter = identity.counters.acquireLease();
    try {
      const result = await commit(counter);
      counter.acknowledge();
      return result;
    } catch (error) {
      if (error instanceof IdentityMismatchError) await identity.check();
      throw error;
    }
  }

  function runSession<T>(work: SessionWork<T>): Promise<T> {
    const [firstAttempt, retry] = refreshMetaOnRetry(work);
    const runLocked = (): Promise<T> =>
      countCommit((counter) =>
        runInTransaction(pool, IDLE_TIMEOUT_MS, (client) => runWork(client, retry, counter, true), lockSql),
      );
    return countCommit((counter) => runWork(pool, firstAttempt, counter, false))
      .catch(retryOnError(WriteConflictError, runLocked))
      .catch(retryOnError(IdentityMismatchError, runLocked));
  }

  /** Runs a statement of the query builder. One that writes is refused if the database has another format. */
  async function runStatement(sql: string, values: unknown[]): Promise<QueryResult> {
    if (!WRITE_STATEMENT.test(sql)) return runQuery(pool, sql, values);
    return runInTransaction(pool, IDLE_TIMEOUT_MS, async (client) => {
      const { rows } = await runQuery(client, `SELECT schema_version FROM ${dialect.table("meta")}`);
      const version = rows[0]?.schema_version;
      if (version !== SCHEMA_VERSION) throw new Error(SCHEMA_VERSION_MESSAGE.replace("%", version));
      return runQuery(client, sql, values);
    });
  }

  try {
    await migrate(pool, schema, mayMigrate);
    await identity.check();
    await runSession((session) => session.load([]));
  } catch (error) {
    await close();
    throw error;
  }

  return {
    dialect: "postgres",
    hasAsyncWrites: true,
    get meta() {
      return identity.meta;
    },
    set meta(meta) {
      identity.meta = meta;
    },
    get restoreProbes() {
      return identity.getProbeNames();
    },
    checkIdentity: () => identity.check(),
    enterRestoreMode: (reason) => identity.check(reason),
    maxTransactions: Math.max(1, Math.floor((pool.options.max ?? 1) / 2)),
    get skewMs() {
      return skewMs;
    },

    db: createQueryBuilder(dialect, runStatement),
    runSession,

    runTransaction: (handler, work, { signal, timeoutMs }) =>
      countCommit((counter) => {
        const runHandler = async (client: PoolClient): ReturnType<typeof work> => {
          signal.throwIfAborted();
          const { tx, revoke } = createTransactionHandle(client);
          await raceWithSignal(handler(tx), signal).finally(revoke);
          await assertSameTransaction(client, `SAVEPOINT handled; ${IDLE_TIMEOUT_SQL}`);
          const [firstAttempt, retry] = refreshMetaOnRetry(work);
          const runLocked = (): ReturnType<typeof work> =>
            runQuery(client, `ROLLBACK TO handled; ${lockSql}`).then(() => runWork(client, retry, counter, true));
          return runWork(client, firstAttempt, counter, false).catch(retryOnError(WriteConflictError, runLocked));
        };
        return runInTransaction(pool, timeoutMs + IDLE_TIMEOUT_MS, runHandler, MARK_TRANSACTION_SQL);
      }),

    close,
  };
}

function retryOnError<T>(errorClass: new () => Error, retry: () => Promise<T>): (error: unknown) => Promise<T> {
  return (error) => (error instanceof errorClass ? retry() : Promise.reject(error));
}

/** Work that loads nothing would be retried on the same stale `meta`, so its retry starts with an empty load. */
function refreshMetaOnRetry<T>(work: SessionWork<T>): [firstAttempt: SessionWork<T>, retry: SessionWork<T>] {
  let hasLoaded = false;
  const firstAttempt: SessionWork<T> = (session) =>
    work({
      ...session,
      load(requests) {
        hasLoaded = true;
        return session.load(requests);
      },
    });
  return [firstAttempt, (session) => (hasLoaded ? work(session) : session.load([]).then(() => work(session)))];
}
