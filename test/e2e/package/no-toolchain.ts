import { execFileSync } from "node:child_process";
import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createTempDirectory } from "../../support/databases.js";

/** Returns an environment whose PATH has no Python, make or compiler, and a check of whether node-gyp ran in it. */
export function createEnvWithoutToolchain() {
  const directory = createTempDirectory();
  // git runs the last three when it clones.
  for (const program of ["node", "npm", "npx", "git", "sh", "basename", "sed", "uname"]) {
    const path = execFileSync("sh", ["-c", `command -v ${program}`], { encoding: "utf8" }).trim();
    symlinkSync(path, join(directory, program));
  }
  // npm hides the failure of an optional dependency. node-gyp first runs $PYTHON, so this script records the run.
  const [script, marker] = [join(directory, "record-run"), join(directory, "node-gyp-ran")];
  writeFileSync(script, `#!/bin/sh\n: > "${marker}"\nexit 1\n`, { mode: 0o755 });
  return { env: { PATH: directory, PYTHON: script }, hasNodeGypRun: () => existsSync(marker) };
}
