import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PassThrough } from "node:stream";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { onTestFinished, vi } from "vitest";
import { runCommand } from "../../src/cli/program.js";
import { createTempDirectory } from "./databases.js";
import type { TestApp } from "./test-app.js";

const MAIN_PATH = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** Starts the built CLI in a child process, which is killed when the test finishes. */
export function spawnCli(args: string[], { cwd = createTempDirectory(), env = {} } = {}) {
  const { promise: result, resolve } = Promise.withResolvers<{ code: unknown; stdout: string; stderr: string }>();
  const options = { cwd, env: { ...process.env, ...env } };
  const child = execFile(process.execPath, [MAIN_PATH, ...args], options, (error, stdout, stderr) =>
    resolve({ code: error ? error.code : 0, stdout, stderr }),
  );
  onTestFinished(() => void child.kill("SIGKILL"));
  return { child, result };
}

/** Writes `config` as paidonce.yaml in a new directory, and returns the file's path. */
function writeConfigFile(config: object) {
  const path = join(createTempDirectory(), "paidonce.yaml");
  writeFileSync(path, JSON.stringify(config));
  return path;
}

/** Returns a function that runs the built CLI on `config`. */
export function createSubprocessCli(config: object, env: Record<string, string> = {}) {
  const configPath = writeConfigFile(config);
  return (...args: string[]) => spawnCli([...args, "--config", configPath], { env }).result;
}

/** The configuration of the app's database and sources. Commands deliver nothing, so the destinations only log. */
export function getCliConfig({ options: { database, schema, sources, destinations } }: TestApp) {
  const logDestinations = Object.fromEntries(Object.keys(destinations).map((name) => [name, { log: true }]));
  return { database, schema, sources, destinations: logDestinations };
}

/**
 * Returns a function that runs a command in this process, which is much faster than a subprocess. With `answerPrompt`,
 * standard input is a TTY, and each confirmation prompt reads that function's result.
 */
export function createInProcessCli(app: TestApp) {
  const configPath = writeConfigFile(getCliConfig(app));
  return async (command: string | string[], answerPrompt?: () => string | Promise<string>) => {
    const result = { out: "", err: "", error: undefined as { code: string; message: string } | undefined };
    const stdin = Object.assign(new PassThrough(), { isTTY: answerPrompt !== undefined });
    const spies = [
      vi.spyOn(process, "stdin", "get").mockReturnValue(stdin as never),
      vi.spyOn(process.stdout, "write").mockImplementation((text) => {
        result.out += text;
        return true;
      }),
      vi.spyOn(process.stderr, "write").mockImplementation((text) => {
        result.err += stripVTControlCharacters(String(text));
        if (String(text).includes("[y/N]")) setImmediate(async () => stdin.write(`${await answerPrompt()}\n`));
        return true;
      }),
    ];
    const args = typeof command === "string" ? command.split(" ") : command;
    try {
      await runCommand([...args, "--config", configPath]);
    } catch (error) {
      result.error = error;
    } finally {
      for (const spy of spies) spy.mockRestore();
    }
    return { ...result, json: () => JSON.parse(result.out) };
  };
}

/** Runs the built CLI in a new temporary directory, with `config` as its configuration file. */
export function runCliWithConfig(config: object | undefined, ...args: string[]) {
  return spawnCli(args, { cwd: config && dirname(writeConfigFile(config)) }).result;
}
