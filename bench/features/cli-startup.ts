import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { getCliPath } from "../build.ts";
import { createDatabase } from "../harness/database.ts";
import { getMedian } from "../harness/statistics.ts";
import { createTempDirectory } from "../harness/temp-directory.ts";
import { measureDurationsMs } from "../harness/time.ts";
import type { LibraryTarget } from "../scenarios/scenario.ts";
import { createConfig } from "../targets/paidonce/api.ts";

/** Returns the median duration of two CLI commands in milliseconds, by row heading. */
export async function measureCliStartup(
  { build, store }: LibraryTarget,
  runs: number,
): Promise<Record<string, number>> {
  using directory = createTempDirectory();
  await using database = await createDatabase(store);
  writeFileSync(join(directory.path, "paidonce.yaml"), JSON.stringify(createConfig(database.location)));
  const cliPath = getCliPath(build);
  const runCommand = (command: string) => execFileSync(process.execPath, [cliPath, command], { cwd: directory.path });
  runCommand("migrate");

  const mediansMs: Record<string, number> = {};
  for (const command of ["--help", "status"]) {
    const durationsMs = await measureDurationsMs(runs, () => runCommand(command));
    mediansMs[`paidonce ${command}, start to exit`] = getMedian(durationsMs);
  }
  return mediansMs;
}
