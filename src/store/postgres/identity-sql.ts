// The tables and conditions by which a restore of a PostgreSQL database is detected.

import type { Dialect } from "../schema/dialect.js";
import { META_FIELDS } from "../schema/meta.js";
import { getColumnName } from "../schema/tables.js";

type QualifyTable = Dialect["table"];

/** The database's clock in microseconds. */
export const CLOCK_SQL = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint";

/** The epoch, followed by the values of `META_FIELDS`. */
export type MetaValues = [epoch: number, ...fields: unknown[]];
export const META_VALUES_SQL = `json_build_array(m.epoch, ${META_FIELDS.map((field) => `m.${getColumnName(field)}`)})`;

/** The values that a host may refuse to report, by their column in `database_identity`. */
export const PROBE_SQL = {
  database_oid: "(SELECT oid::text FROM pg_database WHERE datname = current_database())",
  // `pg_control_checkpoint` reports a new timeline only after the next checkpoint. A standby has no current WAL file.
  timeline: "CASE WHEN NOT pg_is_in_recovery() THEN left(pg_walfile_name(pg_current_wal_lsn()), 8) END",
  system_identifier: "(SELECT system_identifier::text FROM pg_control_system())",
};

export type ProbeName = keyof typeof PROBE_SQL;

/**
 * True for the `database_identity` row unless a dump has inserted it again. Freezing, VACUUM FULL and pg_upgrade keep
 * both `xmin` and the table's OID. The OID covers a new cluster that happens to reach the same transaction id.
 */
export const IS_ORIGINAL_ROW_SQL = "(writer_xid = xmin::text AND table_oid = tableoid::text)";

/**
 * `database_identity` stays empty until the first open, because a migration tool may run this inside a savepoint, whose
 * rows get another `xmin`. Format 1's routines are dropped, so that a format 1 process cannot call them.
 */
export function getIdentitySql(schema: string, table: QualifyTable): string {
  return `CREATE TABLE ${table("database_identity")} (
  one integer PRIMARY KEY CONSTRAINT database_identity_has_one_row CHECK (one = 1),
  writer_xid text, table_oid text, database_oid text, timeline text, system_identifier text
);
CREATE TABLE ${table("commit_counters")} (id text COLLATE "C" PRIMARY KEY, value bigint NOT NULL);
ALTER TABLE ${table("meta")} ADD COLUMN commit_counter_floor bigint NOT NULL DEFAULT 0;
DO $$
DECLARE signature regprocedure;
BEGIN
  FOR signature IN SELECT oid FROM pg_proc
    WHERE pronamespace = '"${schema}"'::regnamespace AND proname ~ '^(load|write)_[0-9a-f]{12}$'
  LOOP EXECUTE 'DROP FUNCTION ' || signature; END LOOP;
END $$;`;
}

/** True if the database lacks a commit in `counters`, a jsonb object from counter id to value. `floor` is `commit_counter_floor`. */
export function getCommitsLostSql(table: QualifyTable, counters: string, floor: string): string {
  return `EXISTS (SELECT FROM jsonb_each_text(${counters}) e WHERE e.value::bigint > ${floor}
      AND e.value::bigint > coalesce((SELECT c.value FROM ${table("commit_counters")} c WHERE c.id = e.key), 0))`;
}

export const IDENTITY_MISMATCH_CODE = "PO001";

/**
 * Returns the PL/pgSQL that reads the `meta` row into `m` and raises `IDENTITY_MISMATCH_CODE` if a signal differs. Each
 * probe has its own statement, because privileges are checked even for a branch of an expression that is not evaluated.
 * A read-only database passes, since it can neither record its identity nor commit a batch.
 */
export function getIdentityCheckSql(table: QualifyTable): string {
  const probes = (["database_oid", "timeline"] as const).map(
    (name) =>
      `IF expected->'probes' ? '${name}' THEN differs := differs OR stored.${name} IS DISTINCT FROM (${PROBE_SQL[name]}); END IF;`,
  );
  return `SELECT * INTO m FROM ${table("meta")} WHERE one = 1;
  DECLARE stored record; differs boolean;
  BEGIN
    SELECT database_oid, timeline INTO stored FROM ${table("database_identity")} WHERE one = 1 AND ${IS_ORIGINAL_ROW_SQL}
      AND NOT ${getCommitsLostSql(table, "expected->'counters'", "m.commit_counter_floor")};
    differs := NOT FOUND OR m.one IS NULL;
    ${probes.join("\n    ")}
    IF differs AND current_setting('transaction_read_only') = 'off' THEN RAISE SQLSTATE '${IDENTITY_MISMATCH_CODE}'; END IF;
  END;`;
}
