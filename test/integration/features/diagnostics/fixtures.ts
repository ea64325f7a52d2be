import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { onTestFinished, vi } from "vitest";
import { startPayRequestMock } from "../../../support/providers/payrequest/mock.js";
import { createCallbackHeaders } from "../../../support/providers/uugate/headers.js";
import { SHOP, type TestApp } from "../../../support/test-app.js";

export const USDT_SOURCE = {
  provider: "uugate",
  secrets: ["uugate-fixture-secret"],
  paidStatuses: ["completed"],
  unpaidStatuses: ["confirming"],
  failedStatuses: ["expired"],
  fields: { txHash: "txHash" },
};

/** Posts a UUGate callback to the source `usdt`, by default of 25 USDT on ETH. */
export async function postUsdtCallback(app: TestApp, fields: object, signedAt = app.clock.now()) {
  const body = JSON.stringify({ chainCode: "ETH", tokenSymbol: "USDT", amount: "25", status: "completed", ...fields });
  const response = await app.postWebhook(
    { headers: createCallbackHeaders(body, USDT_SOURCE.secrets[0], signedAt), body },
    "usdt",
  );
  await app.waitUntilIdle();
  return response;
}

/** Starts a PayRequest API mock, and returns it with a source `shop` that uses it. */
export async function startShopApi() {
  const mock = await startPayRequestMock();
  onTestFinished(() => mock.close());
  return { mock, sources: { shop: { ...SHOP, api: mock.api } } };
}

/** Every row of every table. */
export async function dumpTables(app: TestApp) {
  const { db } = (await app.getContext()).store;
  const tables = `meta sources secrets events payments aliases waits orders offers tasks entries balances reviews audits
    alerts tallies rejections sweeps destinations backlogs`.split(/\s+/);
  return Promise.all(
    tables.map(async (table) => [
      table,
      await db
        .selectFrom(table as never)
        .selectAll()
        .execute(),
    ]),
  );
}

/** Starts a server process. Resolves with a function that stops it, once it listens on `port`. */
export async function startProgram(command: string, args: string[], port: number) {
  const child = spawn(command, args, { stdio: ["ignore", "ignore", "pipe"] });
  let stderr = "";
  child.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  const closed = once(child, "close");
  const stopProgram = async () => {
    child.kill();
    await closed;
  };
  const assertListening = async () => {
    const socket = connect(port, "127.0.0.1");
    await once(socket, "connect").finally(() => socket.destroy());
  };
  await vi.waitFor(assertListening, { timeout: 20_000 }).catch(async (cause) => {
    await stopProgram();
    throw new Error(`${command} did not start: ${stderr}`, { cause });
  });
  return stopProgram;
}
