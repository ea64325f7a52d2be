import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { findFreePort } from "../../../scripts/free-port.ts";
import { spawnCli } from "../../support/cli-runner.js";
import { createTempDirectory } from "../../support/databases.js";

/** Returns standard output followed by standard error. */
async function runCli(cwd: string, command: string, env = {}) {
  const { stdout, stderr } = await spawnCli(command.split(" "), { cwd, env: { SECRET: "right", ...env } }).result;
  return stdout + stderr;
}

async function startServer(config: object) {
  const directory = createTempDirectory();
  const sources = { shop: { provider: "payrequest", mode: "test", merchant: "north", secrets: ["${SECRET}"] } };
  const listen = `127.0.0.1:${await findFreePort()}`;
  writeFileSync(join(directory, "north.yaml"), JSON.stringify({ database: "north.db", listen, sources, ...config }));
  let welcome = "";
  const server = spawnCli(["serve", "-c", "north.yaml"], { cwd: directory, env: { SECRET: "right" } });
  server.child.stdout.on("data", (text) => {
    welcome += text;
  });
  await vi.waitUntil(() => welcome.includes("npx paidonce"), 30_000);
  const runCommand = (command: string, env = {}) => runCli(directory, command, env);
  /** Runs the last command that `output` suggests. */
  const runSuggestion = (output: string) => runCommand(output.trim().split("npx paidonce ").at(-1));
  const stopServer = () => {
    server.child.kill("SIGTERM");
    return server.result;
  };
  return { welcome, runCommand, runSuggestion, stopServer };
}

it("the suggested commands show the cause of a wrong secret and of an unreachable destination", async () => {
  const { runCommand, runSuggestion, stopServer } = await startServer({
    destinations: { default: { url: `http://127.0.0.1:${await findFreePort()}/`, secret: `whsec_${"A".repeat(44)}` } },
    offers: { pro: { source: "shop", providerKey: "42", amount: "29.00", currency: "EUR" } },
  });
  expect(await runCommand("send shop -c north.yaml", { SECRET: "wrong" })).toMatch(/401.*another secret.*restart/s);
  expect(await runSuggestion(await runCommand("status -c north.yaml"))).toContain("Check the secret");

  const sendOutput = await runCommand("send shop -c north.yaml");
  await vi.waitFor(
    async () => expect(await runSuggestion(sendOutput)).toMatch(/ECONNREFUSED.*Fix destination default/s),
    20_000,
  );
  // A live server retries the task, which is not `pending` during an attempt. If the retries have opened the
  // circuit, `status` prints another suggestion after this one.
  await stopServer();
  const [suggestion] = /See why tasks wait: .*/.exec(await runCommand("status -c north.yaml"));
  expect(await runSuggestion(suggestion)).toContain("ECONNREFUSED");
});

it("`serve` warns when no destination is configured", async () => {
  expect((await startServer({})).welcome).toContain("add destinations.default");
});

it("`init` creates the configuration's directory, and rejects a JavaScript file name", async () => {
  const directory = createTempDirectory();
  expect(await runCli(directory, "init -c new/shop.yaml")).toContain("serve --config new/shop.yaml");
  expect(await runCli(directory, "init -c shop.js")).toContain("ends in .yaml");
  expect(["new/shop.yaml", "new/.env", "shop.js"].map((file) => existsSync(join(directory, file)))).toEqual([
    true,
    true,
    false,
  ]);
});

it("`help` lists a command's own options", async () => {
  expect(await runCli(createTempDirectory(), "help orders put")).toContain("--min-amount");
});
