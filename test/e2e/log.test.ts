import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";

const LOG_MODULE_URL = new URL("../../dist/util/log.js", import.meta.url);

test.skipIf(!existsSync("/dev/full"))("a process whose log is on a full disk still exits", async () => {
  const script = `import { createLogger } from "${LOG_MODULE_URL}";
    createLogger("info").info({}, "stopping");
    process.once("beforeExit", () => process.exit(7));`;
  const descriptor = openSync("/dev/full", "w");
  const child = spawn(process.execPath, ["--input-type=module", "-e", script], {
    stdio: ["ignore", descriptor, "inherit"],
  });
  closeSync(descriptor);
  onTestFinished(() => void child.kill("SIGKILL"));
  expect(await once(child, "exit")).toEqual([7, null]);
});
