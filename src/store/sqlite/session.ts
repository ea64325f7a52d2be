import type { Database } from "better-sqlite3";
import { deserializeLookupRows } from "../schema/serialization.js";
import { ConstraintViolationError, type Session, type SessionWork, WriteConflictError } from "../store.js";
import { type DatabaseIdentity, READ_COMMIT_COUNT, READ_META } from "./identity.js";
import { createStep, type Runner, type Step } from "./runner.js";
import { getLoadSteps, getWriteSteps } from "./steps.js";

export const BEGIN = createStep("write", "BEGIN IMMEDIATE");
const BEGIN_DEFERRED = createStep("write", "BEGIN");
const COMMIT = createStep("write", "COMMIT");
/** `data_version` changes whenever another connection commits. */
const READ_DATA_VERSION = createStep("read", "PRAGMA data_version");
const CHECK_DATA_VERSION_SQL = "SELECT 1 FROM pragma_data_version WHERE data_version = ?";

interface SessionOptions extends Pick<Session, "retry" | "locked"> {
  read: Runner;
  write: Runner;
  /** Receives the `commit_count` that the write has set. */
  onWrite(commitCount: number): void;
}

export function createSession(identity: DatabaseIdentity, { read, write, onWrite, ...state }: SessionOptions): Session {
  return {
    ...state,
    async load(requests) {
      const { expectedCommitCount } = identity;
      const [metaRows, ...results] = await read([READ_META, ...getLoadSteps(requests)]);
      identity.acceptLoad(metaRows as unknown[][], expectedCommitCount);
      return requests.map(({ lookup }, index) => deserializeLookupRows(lookup, results[index] ?? []));
    },
    async write(batch) {
      try {
        const results = await write([...getWriteSteps(batch), identity.getIncrementStep(), READ_COMMIT_COUNT]);
        onWrite((results as [[[number]]])[0][0][0]);
      } catch (error) {
        throw classifyError(error as Error);
      }
    },
  };
}

/** Runs `work` on the main thread in one write transaction, which excludes all other writers. */
export async function runLocked<T>(
  db: Database,
  run: Runner,
  identity: DatabaseIdentity,
  work: SessionWork<T>,
  retry: boolean,
): Promise<T> {
  let commitCount: number | undefined;
  const onWrite = (count: number): void => {
    commitCount = count;
  };
  run([BEGIN]);
  try {
    const result = await work(createSession(identity, { read: run, write: run, onWrite, retry, locked: true }));
    run([COMMIT]);
    if (commitCount !== undefined) identity.recordCommit(commitCount);
    return result;
  } finally {
    // After some failures, such as a full disk, SQLite has rolled back by itself.
    if (db.inTransaction) db.exec("ROLLBACK");
  }
}

/**
 * Runs `work` through the writer thread, which must hold no lock while it waits for the main thread: the application's
 * own write to the same file would block the main thread and deadlock. Instead, the write fails if another connection
 * has committed since the first load.
 */
export function runOnWriterThread<T>(run: Runner, identity: DatabaseIdentity, work: SessionWork<T>): Promise<T> {
  let versionGuard: Step | undefined;
  const read: Runner = async (steps) => {
    const [version, ...results] = await run([BEGIN_DEFERRED, READ_DATA_VERSION, ...steps, COMMIT]);
    versionGuard ??= ["guarded", CHECK_DATA_VERSION_SQL, version as unknown[][]];
    return results;
  };
  const write: Runner = (steps) => run([BEGIN, ...(versionGuard ? [versionGuard] : []), ...steps, COMMIT]);
  const onWrite = (commitCount: number): void => identity.recordCommit(commitCount);
  return work(createSession(identity, { read, write, onWrite, retry: false, locked: false }));
}

function classifyError(error: Error & { code?: string }): Error {
  if (error.code === "ROW_CHANGED") return new WriteConflictError(error.message);
  const isRejectedRow = /^SQLITE_(CONSTRAINT|TOOBIG|MISMATCH)/.test(error.code ?? "");
  return isRejectedRow ? new ConstraintViolationError(error.message) : error;
}
