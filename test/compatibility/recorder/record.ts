// Records the fixtures in ../format-1 with a built release. See ../README.md.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import Database from "better-sqlite3";
import { HOUR_MS } from "../support/clock.ts";
import { createDatabase, type Dialect, SCHEMA_PLACEHOLDER, type TestDatabase } from "../support/database.ts";
import { type Deployment, startDeployment, type Webhook } from "../support/deployment.ts";
import { copyDocumentedCode } from "./docs.ts";
import { dumpRows, TABLES } from "./dump.ts";
import { recordResponses } from "./responses.ts";
import { createActions, recordPendingTasks, runScenario, START_TIME } from "./scenario.ts";
import { interceptStatements } from "./statements.ts";

const ROUTINE_SUFFIX = /(?<=\.(?:load|write)_)[0-9a-f]{12}/g;

const postgresUrl = process.env.TEST_DATABASE_URL;
if (process.argv.length !== 3 || !postgresUrl) {
  console.error("Usage: TEST_DATABASE_URL=postgres://… node test/compatibility/recorder/record.ts RELEASE_DIRECTORY");
  process.exit(2);
}
const releaseDirectory = resolve(process.argv[2]);
const { createPaidOnce } = await import(pathToFileURL(join(releaseDirectory, "dist/index.js")).href);

function runReleaseCli({ directory }: TestDatabase, options: object, ...args: string[]) {
  writeFileSync(join(directory, "paidonce.yaml"), JSON.stringify(options));
  const main = join(releaseDirectory, "dist/cli/main.js");
  return execFileSync(process.execPath, [main, ...args], { cwd: directory, encoding: "utf8" });
}

function writeFixture(dialect: Dialect, name: string, content: string) {
  const directory = join(import.meta.dirname, "../format-1", dialect);
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, name), content);
}

/** Formats JSON with one line for each value at `depth`. */
function formatJson(value, depth: number): string {
  if (depth === 0 || typeof value !== "object") return JSON.stringify(value);
  if (Array.isArray(value)) return `[\n${value.map((item) => formatJson(item, depth - 1)).join(",\n")}\n]`;
  const lines = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}: ${formatJson(item, depth - 1)}`);
  return `{\n${lines.join(",\n")}\n}`;
}

/** Writes `rows` and the responses of `deployment`, with what the release delivers when it resumes from `rows`. */
async function saveFixture(
  dialect: Dialect,
  name: string,
  sql: { schema: string; rows: string },
  deployment: Deployment,
  webhooks: Webhook[],
) {
  const { providerData } = deployment;
  const now = deployment.clock.toISOString();
  const responses = await recordResponses(deployment);
  await using copy = await createDatabase(dialect, postgresUrl);
  await copy.executeScript(sql.schema + sql.rows);
  await using resumed = await startDeployment(createPaidOnce, copy.options, now, providerData);
  await resumed.runDueAfter(2 * HOUR_MS);
  const deliveries = resumed.deliveries.filter(({ body }) => body.type !== "alert");
  writeFixture(dialect, `${name}.sql`, sql.rows);
  writeFixture(dialect, `${name}.json`, `${formatJson({ now, webhooks, providerData, deliveries, responses }, 2)}\n`);
}

async function recordFullDatabase(dialect: Dialect, schema: string) {
  await using database = await createDatabase(dialect, postgresUrl);
  await database.executeScript(schema);
  using interception = interceptStatements(releaseDirectory, dialect, database.options.schema);
  await using deployment = await startDeployment(createPaidOnce, database.options, START_TIME, {
    mollie: [],
    gateway: [],
  });
  const webhooks = [];
  const endRequests = await runScenario(deployment, createActions(deployment, webhooks));
  const rows = await dumpRows(database);
  for (const table of TABLES) assert.match(rows, new RegExp(`INSERT INTO \\S+[._]${table} `), `${table} has no rows`);
  // A routine's name ends in a hash of its text, which includes the schema name.
  const statements = formatJson([...interception.statements.values()], 1).replace(
    ROUTINE_SUFFIX,
    () => schema.match(ROUTINE_SUFFIX)[0],
  );
  writeFixture(dialect, "statements.json", `${statements}\n`);
  await saveFixture(dialect, "full", { schema, rows }, deployment, webhooks);
  await endRequests();
}

async function recordRestoredDatabases(dialect: Dialect, schema: string) {
  const providerData = { mollie: [], gateway: [] };
  const webhooks = [];
  await using original = await createDatabase(dialect, postgresUrl);
  {
    await using deployment = await startDeployment(createPaidOnce, original.options, START_TIME, providerData);
    const actions = createActions(deployment, webhooks);
    await actions.storeCutOver();
    await actions.payOrder("delivered");
    await recordPendingTasks(actions);
  }
  const backupPath = join(original.directory, "backup.db");
  runReleaseCli(
    original,
    original.options,
    ...(dialect === "sqlite" ? ["backup", backupPath] : ["migrate", "--restored"]),
  );
  const backup = dialect === "sqlite" ? new Database(backupPath) : undefined;
  const queryRows = backup ? async (sql: string) => backup.prepare(sql).all() : original.queryRows;
  const rows = await dumpRows({ ...original, queryRows });
  backup?.close();

  await using restored = await createDatabase(dialect, postgresUrl);
  await restored.executeScript(schema + rows);
  await using deployment = await startDeployment(
    createPaidOnce,
    restored.options,
    "2026-12-01T12:00:00Z",
    providerData,
  );
  await saveFixture(dialect, "restore-pending", { schema, rows }, deployment, webhooks);
  deployment.overrides.set('"ord-pending"', () => ({ status: 503, headers: { "retry-after": "1800" } }));
  await deployment.runDueAfter(HOUR_MS);
  await saveFixture(dialect, "restore-dated", { schema, rows: await dumpRows(restored) }, deployment, webhooks);
}

copyDocumentedCode(releaseDirectory, join(import.meta.dirname, "../release-docs"));
for (const dialect of ["sqlite", "postgres"] as const) {
  await using scratch = await createDatabase(dialect, postgresUrl);
  const schema = runReleaseCli(scratch, { schema: SCHEMA_PLACEHOLDER }, "migrate", "--sql", dialect);
  writeFixture(dialect, "schema.sql", `${schema.trim()}\n`);
  await recordFullDatabase(dialect, schema);
  await recordRestoredDatabases(dialect, schema);
}
