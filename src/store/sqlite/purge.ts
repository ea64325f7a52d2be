import { setTimeout } from "node:timers/promises";
import { PaidOnceError } from "../../util/errors.js";
import { getErrorMessage } from "../../util/log.js";
import { MARK_PURGED_SQL } from "./connect.js";
import { type CheckpointResult, createStep, type Runner } from "./runner.js";
import { startThread } from "./thread.js";

const IS_PURGED_SQL =
  "SELECT 1 FROM paidonce_meta WHERE purged_schema_cookie = (SELECT schema_version FROM pragma_schema_version)";
const READ_IS_PURGED = createStep("read", IS_PURGED_SQL);
const VACUUM = createStep("write", "VACUUM");
const MARK_PURGED = createStep("write", MARK_PURGED_SQL);
const TRUNCATE_WAL = createStep("read", "PRAGMA wal_checkpoint(TRUNCATE)");
const CHECKPOINT_RETRY_MS = 50;
const MAX_CHECKPOINT_ATTEMPTS = 1200;

/**
 * Empties the WAL, on a worker thread. With `secure_delete`, nothing else holds deleted data, unless our pages were
 * written without it: by format 1, or by another program's `VACUUM`. In that case the file is first rebuilt, once.
 */
export async function purgeDeletedData(path: string): Promise<void> {
  const thread = startThread(path);
  try {
    const run = await thread.started;
    const [purgedRows] = await run([READ_IS_PURGED]);
    if (purgedRows?.length === 0) await run([VACUUM, MARK_PURGED]);
    await truncateWal(run);
  } catch (cause) {
    const message = `The rows are erased, but copies may remain in the free space of ${path} or in its WAL: ${getErrorMessage(cause)}. Erase again to remove them.`;
    throw new PaidOnceError("unavailable", message, { cause });
  } finally {
    await thread.close();
  }
}

async function truncateWal(run: Runner): Promise<void> {
  for (let attempt = 1; attempt <= MAX_CHECKPOINT_ATTEMPTS; attempt++) {
    const [[[busy, pageCount]]] = (await run([TRUNCATE_WAL])) as [[CheckpointResult]];
    if (!busy) return;
    // -1 means that another connection is running a checkpoint, for which SQLite does not apply the busy timeout.
    if (pageCount !== -1) break;
    await setTimeout(CHECKPOINT_RETRY_MS);
  }
  throw new Error("another connection has a long transaction open");
}
