import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";

const CLI_PATH = join(import.meta.dirname, "../../../dist/cli/main.js");
const MAX_RETAINED_LINES = 30;
const runningChildren = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of runningChildren) child.kill("SIGKILL");
});

/** Spawns Node with `setup` as JSON in TEST_SETUP. The child is killed when this process exits. */
export function spawnNode(args: string[], setup: object) {
  const env = { ...process.env, TEST_SETUP: JSON.stringify(setup) };
  const child = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "pipe"] });
  runningChildren.add(child);
  const exited = once(child, "close").then(([exitCode, signal]) => {
    runningChildren.delete(child);
    return signal ?? exitCode;
  });
  const lastLines: string[] = [];
  const lineListeners = new Set<(line: string) => void>();
  const handle = {
    pid: child.pid,
    /** Resolves to the exit code, or to the name of the terminating signal. */
    exited,
    outputBytes: 0,
    getLastLines: () => lastLines.join("\n"),
    sendSignal: (signal: NodeJS.Signals) => void child.kill(signal),
    stop(signal: NodeJS.Signals = "SIGKILL") {
      child.kill(signal);
      return exited;
    },
    /** Resolves to the match in the next line of stdout or stderr that matches `pattern`. */
    waitForOutput: (pattern: RegExp) =>
      new Promise<RegExpExecArray>((resolve, reject) => {
        const onLine = (line) => pattern.test(line) && lineListeners.delete(onLine) && resolve(pattern.exec(line));
        lineListeners.add(onLine);
        exited.then((status) =>
          reject(new Error(`The process exited with ${status} before printing ${pattern}:\n${handle.getLastLines()}`)),
        );
      }),
  };
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", (line) => {
      handle.outputBytes += line.length + 1;
      if (lastLines.push(line) > MAX_RETAINED_LINES) lastLines.shift();
      for (const onLine of lineListeners) onLine(line);
    });
  }
  return handle;
}

/** Spawns `paidonce serve`. `urlPromise` resolves once it listens. */
export function spawnServer(configPath: string, setup: object, nodeArgs: string[] = []) {
  const server = spawnNode([...nodeArgs, CLI_PATH, "serve", "--config", configPath], setup);
  return Object.assign(server, { urlPromise: server.waitForOutput(/listening on (\S+)/).then(([, url]) => url) });
}
