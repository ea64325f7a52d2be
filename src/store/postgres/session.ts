import type { Pool, PoolClient } from "pg";
import { toStoredText } from "../../util/stored-text.js";
import { groupCounterIncrements, groupWrites, type Operation, type WriteGroup } from "../schema/batch-sql.js";
import { deserializeLookupRows } from "../schema/serialization.js";
import { ConstraintViolationError, type Session, type WriteBatch, WriteConflictError } from "../store.js";
import type { CounterLease } from "./commit-counters.js";
import { runQuery } from "./connection.js";
import { type DatabaseIdentity, IdentityMismatchError } from "./identity.js";
import { IDENTITY_MISMATCH_CODE } from "./identity-sql.js";
import type { Routines } from "./routines.js";

// Unique violation, serialization failure, deadlock, lock timeout.
const WRITE_CONFLICT_CODES = new Set(["23505", "40001", "40P01", "55P03"]);
// Data exception, integrity constraint violation, program limit exceeded.
const REJECTED_ROW_CODE = /^(22|23|54)/;

export interface SessionOptions {
  routines: Routines;
  /** Whether the caller holds the write lock exclusively. Otherwise the write checks that the epoch is unchanged. */
  locked: boolean;
  identity: DatabaseIdentity;
  counter: CounterLease;
  onDatabaseTime(databaseNow: number): void;
}

export function createSession(connection: Pool | PoolClient, options: SessionOptions): Session {
  const { routines, locked, identity, counter, onDatabaseTime } = options;
  // A batch that loads nothing is decided on the `meta` row as last read.
  const epochAtStart = identity.epoch;
  let epoch: number | undefined;

  const load: Session["load"] = async (requests) => {
    const tuples = requests.map(({ lookup, scope, values }) => [lookup, toStoredText(scope), values.map(toStoredText)]);
    const epochAtRequest = identity.epoch;
    const values = [JSON.stringify(tuples), identity.getExpectedJson()];
    const { rows } = await runQuery(connection, `SELECT ${routines.load}($1, $2) AS json`, values).catch((error) => {
      throw error.code === IDENTITY_MISMATCH_CODE ? new IdentityMismatchError() : error;
    });
    const [metaValues, now] = JSON.parse(rows[0].json);
    identity.updateMeta(metaValues, epochAtRequest);
    epoch ??= metaValues[0];
    onDatabaseTime(now);
    return requests.map(({ lookup }, index) => deserializeLookupRows(lookup, JSON.parse(rows[index + 1].json) ?? []));
  };

  async function write(batch: WriteBatch): Promise<void> {
    if (batch.exclusive && !locked) throw new WriteConflictError("The batch needs the exclusive write lock.");
    const loadedEpoch = locked ? null : (epoch ?? epochAtStart);
    const values = [serializeBatch(batch), loadedEpoch, batch.exclusive, identity.getExpectedJson(), counter.id];
    try {
      const { rows } = await runQuery(connection, `SELECT ${routines.write}($1, $2, $3, $4, $5) AS value`, values);
      counter.writtenValue = rows[0].value;
    } catch (error) {
      const { code = "", message } = error as { code?: string; message: string };
      if (code === IDENTITY_MISMATCH_CODE) throw new IdentityMismatchError();
      if (!locked && WRITE_CONFLICT_CODES.has(code)) throw new WriteConflictError(message);
      // Only the message is kept, because the error's `detail` contains the row.
      throw REJECTED_ROW_CODE.test(code) ? new ConstraintViolationError(message) : error;
    }
  }

  return { retry: locked, locked, load, write };
}

function serializeBatch({ changes, increments, now }: WriteBatch): string {
  const json: Partial<Record<Operation, Record<string, unknown[][]>>> = {};
  for (const write of groupWrites(changes)) {
    const { operation, table } = write;
    const rows = operation === "update" ? write.rows.map((row) => expandUpdateRow(write, row)) : write.rows;
    const tables = json[operation] ?? {};
    tables[table.name] = tables[table.name]?.concat(rows) ?? rows;
    json[operation] = tables;
  }
  return JSON.stringify({ tallies: groupCounterIncrements(increments, now), ...json });
}

/** One statement serves all updates of a table, so each row has an element for every column, and ends with its mask. */
function expandUpdateRow({ table, mask }: WriteGroup, values: unknown[]): unknown[] {
  let valueIndex = 0;
  const expanded = table.updated.map((_, index) => (mask & (1 << index) ? values[valueIndex++] : null));
  return expanded.concat(values.slice(valueIndex), mask);
}
