import { execFile } from "node:child_process";
import { expect, test } from "vitest";
import { postgresUrl } from "../support/databases.js";
import { INJECTED_BUGS } from "./injected-bugs.ts";

const TIMEOUT_MS = 180_000;

async function runSimulation(...args: string[]) {
  const options = { env: { ...process.env, TEST_DATABASE_URL: postgresUrl }, timeout: TIMEOUT_MS };
  const { promise, resolve, reject } = Promise.withResolvers<string>();
  // A violation gives exit code 1 and still prints the report.
  execFile(process.execPath, ["test/simulation/run.ts", "--json", ...args], options, (error, stdout) =>
    stdout ? resolve(stdout) : reject(error),
  );
  return JSON.parse(await promise);
}

test("preserves every invariant on SQLite under every kind of fault", { timeout: TIMEOUT_MS }, async () => {
  const { failure, counters } = await runSimulation("--seeds", "200");
  expect(failure).toBeUndefined();
  expect(Object.keys(counters)).toEqual(
    expect.arrayContaining([
      ...["transactional", "idempotent", "verify", "manual"].map((name) => `effects at ${name} destinations`),
      ...["accept", "assign", "dismiss", "reprocess", "retry", "mark_done"].map((action) => `${action} decisions`),
      ...["failures before a commit", "failures after a commit", "processes killed", "processes frozen"],
      ...["restores", "debits", "pauses", "webhooks dropped"],
    ]),
  );
});

test.skipIf(!postgresUrl)("preserves every invariant on PostgreSQL", { timeout: TIMEOUT_MS }, async () => {
  const { failure, passedCount } = await runSimulation("--seeds", "4", "--store", "postgres");
  expect(failure).toBeUndefined();
  expect(passedCount).toBe(4);
});

test("is deterministic for a given seed", async () => {
  expect(await runSimulation("--seeds", "5")).toEqual(await runSimulation("--seeds", "5"));
});

test.for(Object.keys(INJECTED_BUGS))("detects the injected bug %s", { timeout: TIMEOUT_MS }, async (name) => {
  const { failure } = await runSimulation("--seeds", "200", "--inject-bug", name);
  expect(failure?.violations).toContainEqual(expect.objectContaining({ invariant: INJECTED_BUGS[name].invariant }));
});
