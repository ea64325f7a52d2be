// Runs the statements that the release sent to its database, as a process that outlives an upgrade would.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createTestDatabase, describeDialects, loadFixture, readFixtureFile, runCli } from "./support/fixtures.ts";

const LOOKUP_PATTERN = /WHEN '(\w+)' THEN RETURN QUERY/g;

const readStatements = (dialect) => JSON.parse(readFixtureFile(dialect, "statements.json"));

async function upgradeDatabase({ directory, options }) {
  writeFileSync(join(directory, "paidonce.yaml"), JSON.stringify(options));
  expect(await runCli(["migrate"], directory)).toMatchObject({ exitCode: 0 });
}

describeDialects("a format 1 process on an upgraded database", (dialect) => {
  test("fails each load, each update of a versioned row, and each access to sweep and retention state", async () => {
    const database = await loadFixture(dialect, "full");
    const statements = readStatements(dialect);
    const loadSql = statements.find(({ sql }) => sql.includes(".load_"))?.sql;
    const lookups = [...readFixtureFile(dialect, "schema.sql").matchAll(LOOKUP_PATTERN)];
    const guarded = [
      ...statements.filter(({ sql }) => /\bversion\b/.test(sql)),
      ...lookups.map(([, lookup]) => ({ sql: loadSql, values: [JSON.stringify([[lookup, "default", ["missing"]]])] })),
    ];
    // SQLite resolves column names when it prepares a statement.
    const runStatement = async ({ sql, values }) =>
      database.sqlite ? database.sqlite.prepare(sql) : database.queryRows(sql, values);
    expect(guarded.length).toBeGreaterThan(15);
    for (const statement of guarded) await runStatement(statement);

    await upgradeDatabase(database);
    await database.queryRows(`SELECT * FROM ${database.getTableName("meta")}`);
    for (const statement of guarded)
      await expect(runStatement(statement), statement.sql).rejects.toThrow(/\bversion\b|does not exist/);
  });

  // SQLite loads and writes in one transaction, or checks `data_version` between the two.
  test.runIf(dialect === "postgres")("cannot commit a batch that it loaded before the upgrade", async () => {
    const database = await createTestDatabase(dialect);
    await database.executeScript(readFixtureFile(dialect, "schema.sql"));
    const [{ epoch }] = await database.queryRows(`SELECT epoch FROM ${database.getTableName("meta")}`);
    const batches = readStatements(dialect).filter(({ sql }) => sql.includes(".write_"));
    const writeBatch = ({ sql, values: [batch] }) => database.queryRows(sql, [batch, epoch, false]);
    const insertOnly = batches.filter(({ values: [batch] }) => !/"(update|delete)":/.test(batch));
    await writeBatch(insertOnly[1]);

    await upgradeDatabase(database);
    for (const batch of batches)
      await expect(writeBatch(batch)).rejects.toMatchObject({ code: expect.stringMatching(/^(40001|42883)$/) });
  });
});
