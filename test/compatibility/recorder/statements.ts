import { createRequire } from "node:module";
import { join } from "node:path";
import { type Dialect, SCHEMA_PLACEHOLDER } from "../support/database.ts";

/**
 * Intercepts the database driver of the release. Returns a map, filled as the release runs, of each distinct statement
 * that writes or names the column `version`. PostgreSQL statements have their parameters, and there is one call of the
 * write routine for each combination of operations and tables.
 */
export function interceptStatements(releaseDirectory: string, dialect: Dialect, schema: string) {
  const require = createRequire(join(releaseDirectory, "package.json"));
  const [prototype, method] =
    dialect === "sqlite" ? [require("better-sqlite3").prototype, "prepare"] : [require("pg").Client.prototype, "query"];
  const original = prototype[method];
  const statements = new Map<string, { sql: string; values?: unknown[] }>();

  prototype[method] = function (query, ...rest) {
    const sql = (query.text ?? query).replaceAll(schema, SCHEMA_PLACEHOLDER);
    const values = query.values ?? rest[0];
    if (/^(insert|update|delete)|^select.*(\bversion\b|\.(load|write)_)/is.test(sql)) {
      const batch = sql.includes(".write_") ? Object.entries(JSON.parse(values[0])) : [];
      const tables = batch.map(([operation, rows]) => (operation === "tallies" ? "" : operation + Object.keys(rows)));
      statements.getOrInsert(sql + tables, { sql, values });
    }
    return original.call(this, query, ...rest);
  };
  return {
    statements,
    [Symbol.dispose]() {
      prototype[method] = original;
    },
  };
}
