// A batch is loaded by one function call and written by another. PL/pgSQL caches their plans in each backend, so they
// are as fast as named prepared statements and still work through a transaction pooler.

import { LOOKUPS, type LookupName } from "../../domain/unit-of-work/lookups.js";
import { computeDigest } from "../../util/keys.js";
import { SCHEMA_VERSION } from "../migrations/index.js";
import {
  COUNTER_COLUMNS,
  COUNTER_UPSERT,
  getLookupCondition,
  OPERATIONS,
  type Operation,
} from "../schema/batch-sql.js";
import type { Dialect } from "../schema/dialect.js";
import { type Column, TABLES, type Table } from "../schema/tables.js";
import { CLOCK_SQL, getIdentityCheckSql, META_VALUES_SQL } from "./identity-sql.js";

export const LOCK_TIMEOUT = "10s";

// Plans are cached, so one made for a nearly empty table must also suit a large one.
const PLANNER_SETTINGS = `SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off
  SET enable_mergejoin = off SET plan_cache_mode = force_generic_plan SET jit = off`;

/** `%` stands for the database's version. */
export const SCHEMA_VERSION_MESSAGE = `The database has schema version %, and this paidonce writes version ${SCHEMA_VERSION}. Upgrade paidonce.`;

export interface Routines {
  load: string;
  write: string;
  /** The key of the advisory write lock: shared by optimistic writers, exclusive in a retry. */
  lock: string;
  sql: string;
}

function getValueSql({ type }: Column, index: number): string {
  if (type === "bytes") return `decode(r->>${index}, 'hex')`;
  return type === "integer" ? `(r->>${index})::bigint` : `r->>${index}`;
}

function getWriteStatement({ table }: Dialect, target: Table, operation: Operation): string {
  const { name, inserted, updated, guard } = target;
  const input = `batch->'${operation}'->'${name}'`;
  const rows = `jsonb_array_elements(${input}) r`;
  if (operation === "insert") {
    return `INSERT INTO ${table(name)} (${inserted.map((column) => column.name)}) SELECT ${inserted.map(getValueSql)} FROM ${rows};`;
  }
  const assignedColumns = operation === "update" ? updated : [];
  const assignments = assignedColumns.map(
    (column, index) =>
      `${column.name} = CASE WHEN (r -> -1)::integer & ${1 << index} = 0 THEN t.${column.name} ELSE ${getValueSql(column, index)} END`,
  );
  const statement =
    operation === "delete"
      ? `DELETE FROM ${table(name)} t USING ${rows}`
      : `UPDATE ${table(name)} t SET ${[...assignments, "lock_version = t.lock_version + 1"]} FROM ${rows}`;
  // With a plain `=` on the index's first column, which is one of the key's first two, a plan made while the table had a
  // few rows reads the whole index.
  const conditions = guard.map((column, index) => {
    const value = getValueSql(column, assignedColumns.length + index);
    return `t.${column.name} = ${index < 2 ? `ANY (ARRAY[${value}])` : value}`;
  });
  return `${statement}
      WHERE ${conditions.join(" AND ")};
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written <> jsonb_array_length(${input}) THEN RAISE serialization_failure; END IF;`;
}

function getWriteBody(dialect: Dialect, lock: string): string {
  // PL/pgSQL prepares each condition that it reaches anew in every transaction, so they are nested.
  const steps = OPERATIONS.map((operation) => {
    const tables = Object.values(TABLES).map(
      (table) => `  IF batch->'${operation}' ? '${table.name}' THEN
    ${getWriteStatement(dialect, table, operation)}
  END IF;`,
    );
    return `IF batch ? '${operation}' THEN\n${tables.join("\n")}\nEND IF;`;
  });
  return `(batch jsonb, loaded_epoch bigint, new_epoch boolean, expected jsonb, counter_id text) RETURNS bigint LANGUAGE plpgsql
  ${PLANNER_SETTINGS} SET lock_timeout = '${LOCK_TIMEOUT}' AS $$
DECLARE written bigint; m record; counter_value bigint;
BEGIN
  -- A 2xx response requires a durable commit, whatever the server's default.
  IF current_setting('synchronous_commit') IN ('off', 'local') THEN PERFORM set_config('synchronous_commit', 'on', true); END IF;
  -- A null epoch means that the caller has held the lock exclusively since before its load.
  IF loaded_epoch IS NOT NULL THEN
    PERFORM pg_advisory_xact_lock_shared(${lock});
    -- A row that another writer holds is about to change, so waiting for it would gain nothing and might deadlock.
    PERFORM set_config('lock_timeout', '100ms', true);
  END IF;
  ${getIdentityCheckSql(dialect.table)}
  IF m.schema_version <> ${SCHEMA_VERSION} THEN RAISE '${SCHEMA_VERSION_MESSAGE}', m.schema_version; END IF;
  IF loaded_epoch IS NOT NULL AND (loaded_epoch <> m.epoch OR current_setting('transaction_isolation') <> 'read committed')
    THEN RAISE serialization_failure; END IF;
  IF new_epoch THEN UPDATE ${dialect.table("meta")} SET epoch = epoch + 1 WHERE one = 1; END IF;
${steps.join("\n")}
  INSERT INTO ${dialect.table("tallies")} AS t (${COUNTER_COLUMNS})
    SELECT r->>0, r->>1, r->>2, (r->>3)::bigint, (r->>4)::integer, (r->>5)::bigint, (r->>6)::bigint
    FROM jsonb_array_elements(batch->'tallies') r ${COUNTER_UPSERT};
  INSERT INTO ${dialect.table("commit_counters")} AS c VALUES (counter_id, greatest(${CLOCK_SQL}, m.commit_counter_floor + 1))
    ON CONFLICT (id) DO UPDATE SET value = greatest(excluded.value, c.value + 1) RETURNING c.value INTO counter_value;
  RETURN counter_value;
END $$;`;
}

/**
 * Checks the identity. Returns the `meta` row and the time, then a JSON array of rows for each request, from one
 * snapshot.
 */
function getLoadBody({ table }: Dialect): string {
  const cases = (Object.keys(LOOKUPS) as LookupName[]).map((lookup) => {
    const { name, loaded } = TABLES[LOOKUPS[lookup].table];
    return `    WHEN '${lookup}' THEN RETURN QUERY
      SELECT json_agg(json_build_array(${loaded.map((column) => `t.${column.name}`)}))::text
      FROM jsonb_array_elements_text(request->2) requested(value) CROSS JOIN LATERAL (
        SELECT * FROM ${table(name)} WHERE ${getLookupCondition(lookup, "in_scope")} OFFSET 0) t;`;
  });
  return `(requests jsonb, expected jsonb) RETURNS SETOF text LANGUAGE plpgsql STABLE
  ${PLANNER_SETTINGS} AS $$
DECLARE request jsonb; in_scope text; m record;
BEGIN
  ${getIdentityCheckSql(table)}
  RETURN NEXT json_build_array(${META_VALUES_SQL}, ${CLOCK_SQL} / 1000)::text;
  FOR request IN SELECT jsonb_array_elements(requests) LOOP
    in_scope := request->>1;
    CASE request->>0
${cases.join("\n")}
    END CASE;
  END LOOP;
END $$;`;
}

/** The names contain a hash of the text, so that two versions of paidonce can run side by side in a rolling upgrade. */
export function getRoutines(dialect: Dialect): Routines {
  const lock = BigInt(`0x${computeDigest(dialect.table("lock")).slice(0, 15)}`).toString();
  const bodies = [getLoadBody(dialect), getWriteBody(dialect, lock)];
  const suffix = computeDigest(bodies.join()).slice(0, 12);
  const [load, write] = [dialect.table(`load_${suffix}`), dialect.table(`write_${suffix}`)];
  const sql = `CREATE OR REPLACE FUNCTION ${load}${bodies[0]}\n\nCREATE OR REPLACE FUNCTION ${write}${bodies[1]}\n`;
  return { load, write, lock, sql };
}
