import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFailed, onTestFinished } from "vitest";
import { startPostgres } from "../../../scripts/postgres.ts";
import { createTempDirectory } from "../../support/databases.js";

type Env = Record<string, string>;

const ENV = { ...process.env, NODE_ENV: undefined, NEXT_TELEMETRY_DISABLED: "1" };

export type Project = ReturnType<typeof createProject>;

/** Creates a project outside the checkout, empty or copied from `templatePath`. It and its processes end with the test. */
export function createProject(templatePath?: string) {
  const directory = createTempDirectory();
  if (templatePath) cpSync(join(inject("source"), templatePath), directory, { recursive: true });
  else writeFileSync(join(directory, "package.json"), '{ "private": true, "type": "module" }');

  function spawnCommand([program, ...args]: string[], env: Env = {}) {
    // In its own process group, because npm and npx leave their children running when they are signalled.
    const child = spawn(program, args, { cwd: directory, env: { ...ENV, ...env }, detached: true, stdio: "pipe" });
    const output = { stdout: "", combined: "" };
    child.stdout.on("data", (chunk) => (output.stdout += chunk));
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output.combined += chunk));
    let isRunning = true;
    const closed = once(child, "close").finally(() => (isRunning = false));
    async function stop(signal = "SIGTERM") {
      if (isRunning) process.kill(-child.pid, signal);
      return (await closed)[0];
    }
    onTestFinished(async () => void (await stop("SIGKILL")));
    return { output, closed, stop };
  }

  return {
    directory: directory,
    read: (file: string) => readFileSync(join(directory, file), "utf8"),
    write: (file: string, text: string) => writeFileSync(join(directory, file), text),

    /** Runs `command`, expects exit code 0, and returns its stdout. */
    async run(command: string[], env?: Env) {
      const { output, closed } = spawnCommand(command, env);
      const [code] = await closed;
      expect(code, `${command.join(" ")}\n${output.combined}`).toBe(0);
      return output.stdout;
    },

    /** Starts a server, and waits until `url` responds with any status. */
    async serve(command: string[], url: string, env?: Env) {
      const server = spawnCommand(command, env);
      onTestFailed(() => console.log(`${command.join(" ")}\n${server.output.combined}`));
      await expect.poll(async () => (await fetch(url)).text()).toBeTypeOf("string");
      return server;
    },
  };
}

/** Writes the project's .env. `values` must contain every variable that its .env.example lists. */
export function writeEnv(project: Project, values: Env) {
  const expectedNames = [...project.read(".env.example").matchAll(/^(\w+)=/gm)].map(([, name]) => name);
  expect(Object.keys(values)).toEqual(expect.arrayContaining(expectedNames));
  const lines = Object.entries(values).map(([name, value]) => `${name}=${value}\n`);
  project.write(".env", lines.join(""));
}

export async function startTestPostgres() {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  return postgres.url;
}
