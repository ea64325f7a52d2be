import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, inject, onTestFinished } from "vitest";
import { createPaidOnce } from "../../../src/index.ts";
import { createDatabase, type Dialect, type TestDatabase } from "./database.ts";
import { type Deployment, startDeployment } from "./deployment.ts";

export const ROOT_DIRECTORY = join(import.meta.dirname, "../../..");
export const FIXTURE_NAMES = ["full", "restore-pending", "restore-dated"];
const postgresUrl: string | undefined = inject("postgresUrl");

/** Text that is generated for each response, by the end of its path. Stored text is compared exactly. */
const GENERATED_PROSE = /\.verdict\.(summary|nextStep)$|\.timeline\.\d+\.text$|\.caveat$|^\.body\.title$/;
/** The caller's own JSON, and a wallet's units, where an additional key is a difference. */
const CLOSED_OBJECTS = /\.(data|balances|customer)$/;

export function describeDialects(title: string, defineTests: (dialect: Dialect) => void) {
  describe(`${title} (sqlite)`, () => defineTests("sqlite"));
  describe.skipIf(!postgresUrl)(`${title} (postgres)`, () => defineTests("postgres"));
}

export function readFixtureFile(dialect: Dialect, name: string) {
  return readFileSync(join(import.meta.dirname, "../format-1", dialect, name), "utf8");
}

/** Returns an empty database that is deleted when the test ends. */
export async function createTestDatabase(dialect: Dialect) {
  const database = await createDatabase(dialect, postgresUrl);
  onTestFinished(() => database[Symbol.asyncDispose]());
  return database;
}

/** Returns a database at format 1 with the rows of the fixture `name`. */
export async function loadFixture(dialect: Dialect, name: string) {
  const database = await createTestDatabase(dialect);
  await database.executeScript(
    `BEGIN; ${readFixtureFile(dialect, "schema.sql")}${readFixtureFile(dialect, `${name}.sql`)} COMMIT;`,
  );
  return database;
}

/** Configures the current code for `database`, at the time of the recording `name`. */
export async function openFixture(database: TestDatabase, name: string, options = {}) {
  const recording = JSON.parse(readFixtureFile(database.dialect, `${name}.json`));
  const deployment = await startDeployment(
    createPaidOnce,
    { ...database.options, ...options },
    recording.now,
    recording.providerData,
  );
  onTestFinished(() => deployment[Symbol.asyncDispose]());
  return { ...deployment, recording };
}

/** Returns `actual` without the fields that `expected` lacks, and with its prose where both have a non-empty string. */
export function projectOnto(actual, expected, path = "") {
  if (typeof actual === "string" && typeof expected === "string")
    return actual && GENERATED_PROSE.test(path) ? expected : actual;
  if (!actual || !expected || typeof actual !== "object" || typeof expected !== "object") return actual;
  if (Array.isArray(actual)) return actual.map((item, index) => projectOnto(item, expected[index], `${path}.${index}`));
  if (CLOSED_OBJECTS.test(path) && path !== ".body.data") return actual;
  return Object.fromEntries(
    Object.keys(expected).map((key) => [key, projectOnto(actual[key], expected[key], `${path}.${key}`)]),
  );
}

export async function expectRecordedResponses({ getResponse, recording }: Deployment & { recording }) {
  for (const [path, recorded] of Object.entries<{ status: number; body: object }>(recording.responses)) {
    const expected =
      recorded.status < 400 ? recorded : { ...recorded, body: { ...recorded.body, detail: expect.any(String) } };
    const actual = await getResponse(path);
    expect.soft(projectOnto(actual, expected), path).toEqual(expected);
  }
}

/** Runs Node with `args`, and with no environment variables but `env`. */
export function runNode(args: string[], cwd: string, env = {}) {
  return new Promise<{ exitCode: unknown; stdout: string; stderr: string }>((resolve) => {
    execFile(process.execPath, args, { cwd, env, timeout: 50_000 }, (error, stdout, stderr) =>
      resolve({ exitCode: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
}

export const runCli = (args: string[], cwd: string, env = {}) =>
  runNode([join(ROOT_DIRECTORY, "dist/cli/main.js"), ...args], cwd, env);
