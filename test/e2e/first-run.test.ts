import { execFile, spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { parseEnv } from "node:util";
import { expect, it, onTestFinished, vi } from "vitest";
import { findFreePort } from "../../scripts/free-port.ts";
import { writeStarterConfig } from "../../src/cli/starter-config.js";
import { readConfigFile } from "../../src/config/file.js";
import { parseSettings } from "../../src/config/settings.js";
import { PROVIDERS } from "../../src/providers/registry.js";
import { createTempDirectory } from "../support/databases.js";
import { startHttpServer, startMockShop } from "../support/mock-server.js";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

const runCli = (cwd: string, args: string[], env = {}) =>
  new Promise<{ code: number; output: string }>((resolve) =>
    execFile(process.execPath, [MAIN, ...args], { cwd, env: { ...process.env, ...env } }, (error, stdout, stderr) =>
      resolve({ code: (error?.code as number) ?? 0, output: stdout + stderr }),
    ),
  );

async function initProject(edit: (yaml: string) => string = (yaml) => yaml) {
  const directory = createTempDirectory();
  await runCli(directory, ["init"]);
  const path = join(directory, "paidonce.yaml");
  const port = await findFreePort();
  writeFileSync(path, edit(readFileSync(path, "utf8").replace("8787", `${port}`)));
  return {
    directory,
    path,
    url: `http://127.0.0.1:${port}`,
    env: parseEnv(readFileSync(join(directory, ".env"), "utf8")),
  };
}

async function startServer(cwd: string) {
  const child = spawn(process.execPath, [MAIN, "serve"], { cwd, stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const lines: string[] = [];
  createInterface(child.stdout).on("line", (line) => lines.push(line));
  await vi.waitUntil(() => lines.some((line) => line.includes("npx paidonce")), 30_000);
  return { lines, stop: async () => child.kill("SIGTERM") && (await once(child, "close"))[0] };
}

it("the command that `serve` prints causes a first delivery", async () => {
  const { directory, url } = await initProject();
  const server = await startServer(directory);
  expect(server.lines.join("\n")).toContain(`${url}/webhooks/shop`);
  const suggestedArgs = server.lines.at(-1).trim().split(" ").slice(2);
  expect(await runCli(directory, suggestedArgs)).toMatchObject({
    code: 0,
    output: expect.stringContaining("200 200 200 200 200"),
  });
  expect(await server.stop()).toBe(0);
  expect(server.lines.filter((line) => line.includes('"msg":"delivered"'))).toHaveLength(1);
  expect(JSON.parse((await runCli(directory, ["status", "--json"])).output)).toMatchObject({
    reviews: { count: 0 },
    sources: [{ name: "shop" }],
  });
  for (const file of [".env", "paidonce.db"]) expect(statSync(join(directory, file)).mode & 0o077).toBe(0);
});

it("a PayRequest webhook that is posted five times concurrently calls the shop once", async () => {
  const shop = await startMockShop();
  const { directory, url, env } = await initProject((yaml) =>
    yaml.replace(/log: true.*/, `url: ${shop.url}`).replace("# secret:", "secret:"),
  );
  const server = await startServer(directory);
  const order = {
    method: "PUT",
    headers: { authorization: `Bearer ${env.PAIDONCE_KEY}` },
    body: '{"amount":"19.90","currency":"EUR"}',
  };
  expect((await fetch(`${url}/v1/orders/ord-7K2M9Q`, order)).status).toBe(201);
  const body = `{"event":"payment.succeeded","timestamp":"2026-11-03T09:15:07+01:00","data":{"id":80417,"amount":19.90,"currency":"EUR","description":"ord-7K2M9Q","payment_link_id":3051,"payment_method":"ideal","reference":"tr_Zx81QmLp4d","paid_at":"${new Date().toISOString()}","customer":{"id":612,"name":"Noor Visser","email":"noor@example.org"}}}`;
  const headers = {
    "x-payrequest-signature": `sha256=${createHmac("sha256", env.PAYREQUEST_SECRET).update(body).digest("hex")}`,
  };
  const responses = await Promise.all(
    Array.from({ length: 5 }, () => fetch(`${url}/webhooks/shop`, { method: "POST", headers, body })),
  );
  expect(responses.map(({ status }) => status)).toEqual([200, 200, 200, 200, 200]);
  expect(await server.stop()).toBe(0);
  expect(shop.requests.map((request) => JSON.parse(request.body).data.payment.id)).toEqual(["80417"]);
});

it("common configuration errors exit with a message that names the fix", async () => {
  const { directory, path } = await initProject();
  const yaml = readFileSync(path, "utf8");
  const occupiedAddress = new URL(await startHttpServer(() => {})).host;
  const cases: [string, object, number, RegExp][] = [
    [
      yaml,
      { PAYREQUEST_SECRET: "" },
      2,
      /^paidonce.yaml: sources.shop.secrets\[0\]: is empty. Copy.*PAYREQUEST_SECRET/,
    ],
    [yaml.replace("${PAIDONCE_KEY}", "${UNSET_KEY}"), {}, 2, /apiKeys.ops.key: needs UNSET_KEY, which is not set/],
    [yaml.replace('["${PAYREQUEST_SECRET}"]', '["hunter2"'), {}, 2, /^paidonce.yaml: (?!.*hunter2).* at line \d+/s],
    [yaml.replace(/listen: .*/, `listen: ${occupiedAddress}`), {}, 1, /the port is taken/],
    [
      yaml.replace("./paidonce.db", `postgres://u:hunter2@127.0.0.1:${await findFreePort()}/db`),
      {},
      1,
      /^Cannot use PostgreSQL: (?!.*hunter2).*is running/,
    ],
    [yaml.replace("./paidonce.db", "./missing/paidonce.db"), {}, 2, /directory exists/],
  ];
  for (const [text, env, code, message] of cases) {
    writeFileSync(path, text);
    expect(await runCli(directory, ["serve"], env)).toEqual({ code, output: expect.stringMatching(message) });
  }
});

it.each(PROVIDERS.map(({ name }) => name))(
  "`init` writes a %s configuration that starts, and overwrites nothing",
  async (provider) => {
    const path = join(createTempDirectory(), "paidonce.yaml");
    const { env } = process;
    process.env = { ...env };
    const stdoutSpy = vi.spyOn(process.stdout, "write").mockReturnValue(true);
    onTestFinished(() => {
      process.env = env;
      stdoutSpy.mockRestore();
    });
    writeStarterConfig(path, provider);
    writeStarterConfig(path, "stripe");
    expect(parseSettings((await readConfigFile(path)).options).sources.get("shop").provider.name).toBe(provider);
  },
);

it("a YAML number keeps the digits that were written", async () => {
  const path = join(createTempDirectory(), "paidonce.yaml");
  writeFileSync(
    path,
    `\ufeffdatabase: x.db
sources: { shop: { provider: payrequest, secrets: [s], since: 2027-01-01T00:00:00Z } }
offers:
  1: { source: shop, providerKey: 9007199254740993, amount: 0.123456789012345678, currency: USDT, credit: {} }
  2: { source: shop, providerKey: 007, amount: 19.90, currency: EUR, credit: {} }`,
  );
  expect(parseSettings((await readConfigFile(path)).options).offers).toMatchObject([
    { providerKey: "9007199254740993", terms: { amount: "0.123456789012345678" } },
    { providerKey: "007", terms: { amount: "19.9" } },
  ]);
});
