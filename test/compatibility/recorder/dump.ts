import { SCHEMA_PLACEHOLDER, type TestDatabase } from "../support/database.ts";

export const TABLES = `meta sources secrets events payments aliases waits orders offers tasks entries balances reviews
  audits alerts tallies rejections sweeps`.split(/\s+/);

function formatLiteral(value: unknown, isSqlite: boolean): string {
  if (value === null) return "NULL";
  if (typeof value === "number") return String(value);
  const quoted = `'${String(value).replaceAll("'", "''")}'`;
  if (!Buffer.isBuffer(value)) return quoted;
  return isSqlite ? `CAST(${quoted} AS blob)` : `convert_to(${quoted}, 'UTF8')`;
}

/** Returns the SQL that replaces the content of a new format 1 schema with that of `database`. Bodies must be UTF-8. */
export async function dumpRows(database: TestDatabase): Promise<string> {
  const isSqlite = database.dialect === "sqlite";
  const statements = [`DELETE FROM ${database.getTableName("meta")};`];
  for (const name of TABLES) {
    const table = database.getTableName(name);
    const rows = await database.queryRows(`SELECT * FROM ${table} ORDER BY 1, 2`);
    if (rows.length === 0) continue;
    const tuples = rows.map((row) => `(${Object.values(row).map((value) => formatLiteral(value, isSqlite))})`);
    const hasIdentity = !isSqlite && "seq" in rows[0];
    statements.push(
      `INSERT INTO ${table} ${hasIdentity ? "OVERRIDING SYSTEM VALUE " : ""}VALUES\n${tuples.join(",\n")};`,
    );
    if (hasIdentity) statements.push(`SELECT setval(pg_get_serial_sequence('${table}', 'seq'), ${rows.at(-1).seq});`);
  }
  const sql = `${statements.join("\n")}\n`;
  return isSqlite ? sql : sql.replaceAll(database.options.schema, SCHEMA_PLACEHOLDER);
}
