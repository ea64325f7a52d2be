// Compares the database with its recorded identity, and enters restore mode if they differ.
import type { Pool, PoolClient } from "pg";
import type { RestoreReason } from "../../domain/model/config.js";
import { HOUR_MS } from "../../util/time.js";
import type { Dialect } from "../schema/dialect.js";
import { getEnterRestoreSql, INITIAL_META, toMeta } from "../schema/meta.js";
import { CommitCounters } from "./commit-counters.js";
import { runQuery } from "./connection.js";
import {
  CLOCK_SQL,
  getCommitsLostSql,
  IS_ORIGINAL_ROW_SQL,
  META_VALUES_SQL,
  type MetaValues,
  PROBE_SQL,
  type ProbeName,
} from "./identity-sql.js";
import { assertRestoreComplete } from "./migrate.js";

/** Past this many rows, `commit_counters` is pruned to the newest half. */
export const MAX_COUNTER_ROWS = 512;
const PROBE_NAMES = Object.keys(PROBE_SQL) as ProbeName[];
/** No privilege or no such function, not supported, wrong state, raised by an extension, internal. */
const PROBE_REFUSED = /^(42|0A|55|P0|XX)...$/;

type ProbeValues = Record<ProbeName, string | null>;

interface Observation {
  meta: MetaValues | null;
  stored: (ProbeValues & { is_original_row: boolean }) | null;
  actual: ProbeValues;
  commitsLost: boolean;
  readOnly: boolean;
  /** Another process has committed within the last hour, and replication is not synchronous. */
  hasAsynchronousPeers: boolean;
  counterRowCount: number;
  newestCounter: Record<string, number> | null;
}

/** A load or a write found a restore signal. `checkIdentity` decides what it means. */
export class IdentityMismatchError extends Error {
  constructor() {
    super("The database differs from its recorded identity: it was restored, copied or failed over.");
  }
}

function getRestoreReason({ stored, actual, commitsLost }: Observation, isCurrent: boolean): RestoreReason | undefined {
  const isDifferent = (name: ProbeName): boolean =>
    Boolean(stored?.[name] && actual[name] && stored[name] !== actual[name]);
  if (stored && !stored.is_original_row)
    return isDifferent("database_oid") || isDifferent("system_identifier") ? "dump" : "schema_dump";
  if (isDifferent("database_oid")) return "clone";
  if (commitsLost) return "commits_lost";
  // Only pg_upgrade moves the original row to another cluster, and it resets the timeline.
  return isDifferent("timeline") && !isDifferent("system_identifier") && !isCurrent ? "timeline" : undefined;
}

const isRecorded = ({ stored, actual }: Observation): boolean =>
  stored?.is_original_row === true &&
  PROBE_NAMES.every((name) => actual[name] === null || stored[name] === actual[name]);

export class DatabaseIdentity {
  readonly counters = new CommitCounters();
  meta = INITIAL_META;
  /** `meta.epoch` as last read. */
  epoch = 0;
  private probes: ProbeName[] = [];
  private probesKnown = false;
  /** As of the last check. */
  private hasAsynchronousPeers = false;

  constructor(
    private readonly pool: Pool,
    private readonly schema: string,
    private readonly table: Dialect["table"],
    /** Runs `work` in a transaction that holds the write lock exclusively. */
    private readonly withWriteLock: (work: (client: PoolClient) => Promise<void>) => Promise<void>,
  ) {}

  getProbeNames(): string[] {
    const optional = this.probes.filter((name) => name !== "system_identifier");
    return ["transaction_id", ...optional, "commit_counter"];
  }

  /** Returns the `expected` argument of the load and write routines. */
  getExpectedJson(): string {
    return JSON.stringify({ probes: this.probes, counters: this.counters.getExpectedValues() });
  }

  /** `epochAtRequest` is `epoch` from when the query was sent. An out-of-order response is ignored. */
  updateMeta([epoch, ...fields]: MetaValues, epochAtRequest: number): void {
    if (epoch < this.epoch && this.epoch !== epochAtRequest) return;
    this.epoch = epoch;
    this.meta = toMeta(fields);
  }

  /** One read if nothing has changed. With `declaredReason`, enters restore mode even if no signal differs. */
  check(declaredReason?: RestoreReason): Promise<void> {
    return this.counters.runCheck(async (isCurrent) => {
      if (!this.probesKnown) this.probes = await this.findProbes();
      // After an error, the address may lead to a host that refuses other functions.
      this.probesKnown = false;
      const epochAtRequest = this.epoch;
      let observation = await this.observeDatabase(this.pool);
      const isUnchanged =
        isRecorded(observation) && !observation.commitsLost && observation.counterRowCount <= MAX_COUNTER_ROWS;
      if (declaredReason || !((isUnchanged && observation.meta) || observation.readOnly)) {
        await this.withWriteLock(async (client) => {
          // A failover may have lost the last commits of a peer, which this process has not seen.
          await this.recordChanges(client, isCurrent && !this.hasAsynchronousPeers, declaredReason);
          observation = await this.observeDatabase(client);
        });
      }
      this.probesKnown = true;
      if (observation.meta) this.updateMeta(observation.meta, epochAtRequest);
      // A standby may lag, so it must not replace what the primary showed.
      if (observation.readOnly) return;
      this.counters.recordObservation(observation.newestCounter ?? {});
      this.hasAsynchronousPeers = observation.hasAsynchronousPeers;
    });
  }

  private async findProbes(): Promise<ProbeName[]> {
    const probes: ProbeName[] = [];
    for (const name of PROBE_NAMES) {
      try {
        await runQuery(this.pool, `SELECT ${PROBE_SQL[name]}`);
        probes.push(name);
      } catch (error) {
        if (!PROBE_REFUSED.test((error as { code?: string }).code ?? "")) throw error;
      }
    }
    return probes;
  }

  private async observeDatabase(connection: Pool | PoolClient): Promise<Observation> {
    const { table } = this;
    const actual = PROBE_NAMES.map((name) => `'${name}', ${this.probes.includes(name) ? PROBE_SQL[name] : "NULL"}`);
    const floor = `(SELECT commit_counter_floor FROM ${table("meta")})`;
    const sql = `SELECT json_build_object(
      'meta', (SELECT ${META_VALUES_SQL} FROM ${table("meta")} m),
      'stored', (SELECT to_json(i) FROM (SELECT *, ${IS_ORIGINAL_ROW_SQL} AS is_original_row FROM ${table("database_identity")}) i),
      'actual', json_build_object(${actual}),
      'commitsLost', ${getCommitsLostSql(table, "$1::jsonb", floor)},
      'readOnly', current_setting('transaction_read_only') = 'on',
      'hasAsynchronousPeers', current_setting('synchronous_standby_names') = '' AND EXISTS (
        SELECT FROM ${table("commit_counters")} WHERE id <> ALL ($2::text[]) AND value > ${CLOCK_SQL} - ${HOUR_MS}000),
      'counterRowCount', (SELECT count(*) FROM ${table("commit_counters")}),
      'newestCounter', (SELECT json_build_object(id, value) FROM ${table("commit_counters")} ORDER BY value DESC LIMIT 1)
    ) AS json`;
    const expectedValues = JSON.stringify(this.counters.getExpectedValues());
    const { rows } = await runQuery(connection, sql, [expectedValues, this.counters.ownIds]);
    return JSON.parse(rows[0].json);
  }

  private async recordChanges(client: PoolClient, isCurrent: boolean, declaredReason?: RestoreReason): Promise<void> {
    const { table } = this;
    await assertRestoreComplete(client, this.schema);
    // Read again under the lock, since another process may have recorded the same change.
    const observation = await this.observeDatabase(client);
    const { meta, actual, stored, counterRowCount } = observation;
    if (!meta) throw new Error(`The table ${table("meta")} is empty. Restore its data.`);
    const reason = getRestoreReason(observation, isCurrent) ?? declaredReason;
    if (reason) await this.enterRestoreMode(client, reason);
    if (reason || !isRecorded(observation)) {
      // A value that this role cannot read is kept, unless it describes the database before a restore.
      const values = PROBE_NAMES.map((name) => actual[name] ?? (reason ? null : stored?.[name]));
      const identity = table("database_identity");
      await runQuery(client, `DELETE FROM ${identity}`);
      await runQuery(client, `INSERT INTO ${identity} (one, ${PROBE_NAMES}) VALUES (1, $1, $2, $3)`, values);
      await runQuery(client, `UPDATE ${identity} SET writer_xid = xmin::text, table_oid = tableoid::text`);
    }
    if (counterRowCount > MAX_COUNTER_ROWS) {
      await runQuery(
        client,
        `UPDATE ${table("meta")} SET commit_counter_floor = greatest(commit_counter_floor,
           (SELECT value FROM ${table("commit_counters")} ORDER BY value DESC OFFSET ${MAX_COUNTER_ROWS / 2} LIMIT 1));
         DELETE FROM ${table("commit_counters")} WHERE value <= (SELECT commit_counter_floor FROM ${table("meta")})`,
      );
    }
  }

  /**
   * Raises the floor, so that other processes do not report the same restore again. The epoch takes the clock's value,
   * because the restored epoch plus one may be the very epoch that a batch loaded before the restore.
   */
  private async enterRestoreMode(client: PoolClient, reason: RestoreReason): Promise<void> {
    await runQuery(client, getEnterRestoreSql(this.table, reason));
    await runQuery(
      client,
      `UPDATE ${this.table("meta")} SET epoch = greatest(epoch, ${CLOCK_SQL}),
         commit_counter_floor = greatest(commit_counter_floor, ${CLOCK_SQL}, $1)`,
      [Math.max(0, ...Object.values(this.counters.getExpectedValues()))],
    );
  }
}
