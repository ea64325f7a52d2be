import { fileURLToPath } from "node:url";
import { startVitest } from "vitest/node";

/** Runs the `*.check.ts` files in `directory`, filtered by the command line. They install packages, which takes minutes. */
export async function runChecks(directory) {
  await startVitest("test", process.argv.slice(2), {
    config: false,
    run: true,
    root: fileURLToPath(new URL("../../..", import.meta.url)),
    include: [`${directory}/*.check.ts`],
    globalSetup: "test/e2e/package/pack.ts",
    fileParallelism: false,
    reporters: "verbose",
    testTimeout: 900_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 100 } },
  });
}
