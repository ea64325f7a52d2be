import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HOUR_MS } from "./support/clock.ts";
import { createTemporaryDirectory, SCHEMA_PLACEHOLDER } from "./support/database.ts";
import {
  describeDialects,
  expectRecordedResponses,
  FIXTURE_NAMES,
  loadFixture,
  openFixture,
  runCli,
} from "./support/fixtures.ts";

async function printUpgradeSql(dialect, fromVersion, schema = SCHEMA_PLACEHOLDER) {
  using directory = createTemporaryDirectory();
  writeFileSync(join(directory.path, "paidonce.yaml"), JSON.stringify({ schema }));
  const result = await runCli(["migrate", "--sql", dialect, "--from", String(fromVersion)], directory.path);
  expect(result).toMatchObject({ exitCode: 0, stderr: "" });
  return result.stdout;
}

const getMeta = async (database) => (await database.queryRows(`SELECT * FROM ${database.getTableName("meta")}`))[0];

describeDialects("migrate --sql --from", (dialect) => {
  async function loadWithUpgradeSql(name) {
    const database = await loadFixture(dialect, name);
    return { database, sql: await printUpgradeSql(dialect, 1, database.options.schema) };
  }

  test.for(FIXTURE_NAMES)("%s: upgrades format 1 for a process with migrate: false", async (name) => {
    const { database, sql } = await loadWithUpgradeSql(name);
    const deployment = await openFixture(database, name, { migrate: false });
    await expect(deployment.paidonce.status()).rejects.toThrow("--from");
    await database.executeScript(sql);

    await expectRecordedResponses(deployment);
    expect(await deployment.paidonce.restore.status()).toMatchObject({ active: name !== "full" });
    await deployment.runDueAfter(2 * HOUR_MS);
    const getKeys = (deliveries) => deliveries.flatMap(({ key, body }) => (body.type === "alert" ? [] : key)).sort();
    // The task that was running waits for a review: see format-1.test.ts.
    const expected = deployment.recording.deliveries.filter(({ body }) => body.data.order.reference !== "ord-running");
    expect(getKeys(deployment.deliveries)).toEqual(getKeys(expected));
  });

  test("refuses a database at another version", async () => {
    const { database, sql } = await loadWithUpgradeSql("restore-dated");
    await database.executeScript(sql);
    const meta = await getMeta(database);
    await expect(database.executeScript(sql)).rejects.toThrow("requires paidonce schema version 1");
    expect(await getMeta(database)).toEqual(meta);

    const format1Database = await loadFixture(dialect, "restore-dated");
    const laterSql = await printUpgradeSql(dialect, meta.schema_version, format1Database.options.schema);
    await expect(format1Database.executeScript(laterSql)).rejects.toThrow(
      `requires paidonce schema version ${meta.schema_version}`,
    );
    expect(await getMeta(format1Database)).toMatchObject({ schema_version: 1 });
  });

  test("is atomic, and joins the transaction of a migration tool", async () => {
    const { database, sql } = await loadWithUpgradeSql("restore-dated");
    const meta = await getMeta(database);
    await database.executeScript(`BEGIN; ${sql} ROLLBACK;`);
    expect(await getMeta(database)).toEqual(meta);

    await database.executeScript(`CREATE TABLE ${database.getTableName("destinations")} (id integer)`);
    await expect(database.executeScript(sql)).rejects.toThrow("already exists");
    // A SQLite client that exits after an error rolls back as it closes the connection.
    database.sqlite?.exec("ROLLBACK");
    expect(await getMeta(database)).toEqual(meta);
    expect(await database.queryRows(`SELECT version FROM ${database.getTableName("orders")}`)).toHaveLength(2);
  });
});

test.for([
  ["--sql", "sqlite", "--from", "999"],
  ["--sql", "sqlite", "--from", "0.1.0"],
  ["--from", "1"],
])("migrate rejects %j", async (args) => {
  using directory = createTemporaryDirectory();
  const { exitCode, stdout, stderr } = await runCli(["migrate", ...args], directory.path);
  expect({ stdout, stderr }).toEqual({ stdout: "", stderr: expect.stringContaining("--from") });
  expect(exitCode).not.toBe(0);
});
