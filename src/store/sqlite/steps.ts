import { LOOKUPS, type LoadRequest, type LookupName, ROW_KEYS } from "../../domain/unit-of-work/lookups.js";
import { LIMITED_LOOKUPS } from "../../domain/unit-of-work/unit-of-work.js";
import { toStoredText } from "../../util/stored-text.js";
import {
  COUNTER_COLUMNS,
  COUNTER_UPSERT,
  getLookupCondition,
  groupCounterIncrements,
  groupWrites,
  type WriteGroup,
} from "../schema/batch-sql.js";
import { type Column, getColumnName, TABLES } from "../schema/tables.js";
import type { WriteBatch } from "../store.js";
import { sqliteDialect } from "./dialect.js";
import type { Step } from "./runner.js";

const { table: getTableName } = sqliteDialect;
const getAssignments = (columns: Column[]): string[] => columns.map(({ name }) => `${name} = ?`);

const COUNTER_SQL = `INSERT INTO ${getTableName("tallies")} AS t (${COUNTER_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?) ${COUNTER_UPSERT}`;

function getLoadSql(lookup: LookupName): string {
  const { name, loaded } = TABLES[LOOKUPS[lookup].table];
  let condition = getLookupCondition(lookup, "?");
  if (LIMITED_LOOKUPS.has(lookup)) {
    // SQLite has no lateral join, so a correlated subquery applies the limit to each value. Without its outer SELECT,
    // SQLite scans the table and runs the subquery for each row.
    const key = ROW_KEYS[name].map((field) => getColumnName(field as string));
    const subquery = `SELECT ${key} FROM ${getTableName(name)} WHERE ${condition}`;
    condition = `(${key.map((column) => `t.${column}`)}) IN (SELECT * FROM (${subquery}))`;
  }
  const columns = loaded.map((column) => `t.${column.name}`);
  return `SELECT ${columns} FROM (SELECT value FROM json_each(?)) requested CROSS JOIN ${getTableName(name)} t WHERE ${condition}`;
}

const LOAD_SQL = new Map((Object.keys(LOOKUPS) as LookupName[]).map((lookup) => [lookup, getLoadSql(lookup)]));

export function getLoadSteps(requests: readonly LoadRequest[]): Step[] {
  return requests.map(({ lookup, scope, values }) => [
    "read",
    LOAD_SQL.get(lookup) as string,
    [[JSON.stringify(values.map(toStoredText)), toStoredText(scope)]],
  ]);
}

// OR FAIL avoids a statement journal. After a failure the whole transaction is rolled back anyway.
function getWriteSql({ table: { name, guard }, operation, columns }: WriteGroup): string {
  if (operation === "insert") {
    const values = columns.map(({ type }) => (type === "bytes" ? "unhex(?)" : "?"));
    return `INSERT OR FAIL INTO ${getTableName(name)} (${columns.map((column) => column.name)}) VALUES (${values})`;
  }
  const where = `WHERE ${getAssignments(guard).join(" AND ")}`;
  if (operation === "delete") return `DELETE FROM ${getTableName(name)} ${where}`;
  return `UPDATE OR FAIL ${getTableName(name)} SET ${[...getAssignments(columns), "lock_version = lock_version + 1"]} ${where}`;
}

export function getWriteSteps({ changes, increments, now }: WriteBatch): Step[] {
  const writes = groupWrites(changes).map((write): Step => ["guarded", getWriteSql(write), write.rows]);
  return [...writes, ["write", COUNTER_SQL, groupCounterIncrements(increments, now)]];
}
