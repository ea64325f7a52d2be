// `paidonce serve` with default settings, delivering to the mock shop.
import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "yaml";
import { findFreePort } from "../../../scripts/free-port.ts";
import { getCliPath } from "../../build.ts";
import { trackChild } from "../../harness/child-process.ts";
import { sendAllRequests } from "../../harness/load-generator.ts";
import { buildRequest } from "../../harness/raw-http.ts";
import { getMonotonicMs, withTimeout } from "../../harness/time.ts";
import { generateOrders, type PurchaseRange } from "../../workload/purchases.ts";
import type { LaunchOptions, RunningTarget } from "../target.ts";
import { AUTHORIZATION, createConfig, createHttpStatusChecks, DELIVERY_SECRET } from "./api.ts";

export async function launchServe(options: LaunchOptions): Promise<RunningTarget> {
  const { build, database, shopUrl, directory, execArgv } = options;
  const port = await findFreePort();
  const configFile = join(directory, "paidonce.yaml");
  const config = createConfig(database, { url: shopUrl as string, secret: DELIVERY_SECRET });
  writeFileSync(configFile, stringify({ ...config, listen: `127.0.0.1:${port}` }));

  const logFile = join(directory, "serve.log");
  const logDescriptor = openSync(logFile, "w");
  const args = [...execArgv, getCliPath(build), "serve", "--config", configFile];
  const startMs = getMonotonicMs();
  const child = spawn(process.execPath, args, { cwd: directory, stdio: ["ignore", logDescriptor, logDescriptor] });
  const stop = trackChild(child);
  closeSync(logDescriptor);

  await withTimeout(60_000, "Starting `serve`", waitUntilReady(child, port, logFile));
  return {
    pid: child.pid,
    port,
    startupMs: getMonotonicMs() - startMs,
    registerOrders: (range) => sendAllRequests(port, buildOrderRequests(range)),
    ...createHttpStatusChecks(port),
    stop,
  };
}

export const buildOrderRequests = (range: PurchaseRange): Buffer[] =>
  generateOrders(range).map(({ reference, ...terms }) =>
    buildRequest("PUT", `/v1/orders/${reference}`, AUTHORIZATION, JSON.stringify(terms)),
  );

function isReady(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const request = get({ host: "127.0.0.1", port, path: "/readyz", agent: false });
    request.on("response", (response) => resolve(response.resume().statusCode === 200));
    request.on("error", () => resolve(false));
  });
}

async function waitUntilReady(child: ChildProcess, port: number, logFile: string): Promise<void> {
  while (!(await isReady(port))) {
    const exitStatus = child.exitCode ?? child.signalCode;
    if (exitStatus !== null) throw new Error(`\`serve\` exited with ${exitStatus}:\n${readFileSync(logFile, "utf8")}`);
    await sleep(5);
  }
}
