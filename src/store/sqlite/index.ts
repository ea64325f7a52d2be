import type { Database, Statement } from "better-sqlite3";
import { PaidOnceError } from "../../util/errors.js";
import { Mutex } from "../../util/mutex.js";
import { createQueryBuilder, type StatementResult } from "../queries/query-builder.js";
import { type Store, WriteConflictError } from "../store.js";
import { createConnector, migrate, readSchemaVersion } from "./connect.js";
import { sqliteDialect } from "./dialect.js";
import { HandlerTransactionRunner } from "./handler-transactions.js";
import { assertSchemaVersion, DatabaseIdentity } from "./identity.js";
import { purgeDeletedData } from "./purge.js";
import { createRunner } from "./runner.js";
import { runLocked, runOnWriterThread } from "./session.js";
import { WriterThreads } from "./writer-threads.js";

const MAX_CACHED_STATEMENTS = 200;

/** Polls and lists repeat a few statements, but each length of an `IN` list is a new one, so the oldest is evicted. */
function createStatementCache(db: Database): (sql: string) => Statement {
  const cache = new Map<string, Statement>();
  return (sql) => {
    const statement = cache.getOrInsertComputed(sql, () => db.prepare(sql));
    if (cache.size > MAX_CACHED_STATEMENTS) cache.delete(cache.keys().next().value as string);
    return statement;
  };
}

export async function openSqlite(path: string, mayMigrate: boolean): Promise<Store> {
  const connect = await createConnector(path);
  const main = connect();
  const identity = new DatabaseIdentity(path);
  const checkIdentityNow = (): void => {
    if (!identity.isCurrent(main)) identity.update(main);
  };
  try {
    migrate(main, mayMigrate);
    checkIdentityNow();
  } catch (error) {
    main.close();
    throw error;
  }
  const runOnMain = createRunner(main);
  // Queries read on a separate connection, so that they never see uncommitted rows.
  const reader = connect();
  const prepareOnReader = createStatementCache(reader);
  const threads = new WriterThreads(path);

  function assertOpen(): void {
    if (!main.open) throw new PaidOnceError("unavailable", "The database is closed, because paidonce has stopped.");
  }
  function connectIfOpen(): Database {
    assertOpen();
    return connect();
  }
  const runStatement = main.transaction((sql: string, values: unknown[]): StatementResult => {
    assertSchemaVersion(readSchemaVersion(main));
    const statement = main.prepare(sql);
    if (!statement.reader) return { rows: [], rowCount: statement.run(values).changes };
    const rows = statement.all(values) as object[];
    return { rows, rowCount: rows.length };
  });

  const writeMutex = new Mutex();
  function withWriteLock<T>(write: () => T | Promise<T>): Promise<T> {
    return writeMutex.runExclusive(() => {
      assertOpen();
      identity.prepareTransaction();
      return write();
    });
  }
  const handlerRunner = new HandlerTransactionRunner(connectIfOpen, identity, writeMutex);

  return {
    dialect: "sqlite",
    skewMs: 0,
    get meta() {
      return identity.meta;
    },
    set meta(meta) {
      identity.meta = meta;
    },
    get restoreProbes() {
      return identity.probes;
    },
    async checkIdentity() {
      assertOpen();
      if (!identity.isCurrent(reader)) await withWriteLock(checkIdentityNow);
    },
    enterRestoreMode: (reason) => withWriteLock(() => identity.update(main, reason)),
    purgeDeletedData: () =>
      withWriteLock(() => {
        assertSchemaVersion(readSchemaVersion(main));
        return purgeDeletedData(path);
      }),
    get maxTransactions() {
      return handlerRunner.capacity;
    },
    get hasAsyncWrites() {
      return threads.isReady;
    },

    db: createQueryBuilder(sqliteDialect, async (sql, values) => {
      assertOpen();
      const statement = prepareOnReader(sql);
      if (statement.readonly) return { rows: statement.all(values) as object[], rowCount: 0 };
      return withWriteLock(() => runStatement.immediate(sql, values));
    }),

    runSession: (work, commandCount = 1) =>
      withWriteLock(async () => {
        const writer = threads.getWriter(commandCount);
        try {
          if (writer) return await runOnWriterThread(writer, identity, work);
          return await runLocked(main, runOnMain, identity, work, false);
        } catch (error) {
          if (!(error instanceof WriteConflictError)) throw error;
          // The cause may be a restore under the open connection.
          checkIdentityNow();
          return runLocked(main, runOnMain, identity, work, true);
        }
      }),

    runTransaction: (handler, work, options) =>
      new Promise((resolve, reject) => void handlerRunner.enqueue({ ...options, handler, work, resolve, reject })),

    close: () =>
      writeMutex.runExclusive(async () => {
        await threads.close();
        for (const connection of [handlerRunner, reader, main]) connection.close();
      }),
  };
}
