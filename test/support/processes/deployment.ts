import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished } from "vitest";
import { signWebhook } from "../../../src/testing/index.js";
import { HOUR_MS } from "../clock.js";
import { createEmptyDatabase, postgresUrl, type StoreName } from "../databases.js";
import { startHttpServer } from "../mock-server.js";
import { ADMIN_KEY, SHOP, TERMS } from "../test-app.js";
import { spawnNode, spawnServer } from "./spawn.ts";
import { runSql } from "./sql.ts";

const CONFIG_PATH = join(import.meta.dirname, "config.ts");
const INVOCATION_PATH = join(import.meta.dirname, "serverless-invocation.ts");

/** The setup of a process whose clock is later than the end of every existing lease. */
export const AFTER_LEASE_EXPIRY = { clockOffsetMs: HOUR_MS };

interface PendingRequest {
  path: string;
  body: Record<string, string>;
  respond(body: unknown, status?: number): void;
}

/** A mock shop that holds each request until the test calls `respond`, unless `handlers` has an entry for its path. */
async function startBlockingShop() {
  const requests: PendingRequest[] = [];
  const handlers: Record<string, (request: PendingRequest) => unknown> = {};
  const emitter = new EventEmitter();
  const url = await startHttpServer(async (incoming, response) => {
    const request: PendingRequest = {
      path: incoming.url.slice(1).split("?")[0],
      body: JSON.parse((await text(incoming)) || "{}"),
      respond: (body, status = 200) => void response.writeHead(status).end(JSON.stringify(body)),
    };
    requests.push(request);
    if (handlers[request.path]) request.respond(handlers[request.path](request));
    emitter.emit("request");
  });
  const listRequests = (pathPrefix: string) => requests.filter(({ path }) => path.startsWith(pathPrefix));
  /** Waits for `count` requests to `pathPrefix`, and returns the last of them. */
  async function waitForRequest(pathPrefix: string, count = 1) {
    while (listRequests(pathPrefix).length < count) await once(emitter, "request");
    return listRequests(pathPrefix)[count - 1];
  }
  return { url, handlers, listRequests, waitForRequest };
}

function killAfterTest<Child extends ReturnType<typeof spawnNode>>(child: Child) {
  onTestFinished(async () => void (await child.stop()));
  return child;
}

async function createDeployment(store: StoreName) {
  const databaseOptions = createEmptyDatabase(store);
  const shop = await startBlockingShop();
  const sources: Record<string, object> = { shop: { ...SHOP, since: "2020-01-01T00:00:00Z" } };
  const baseSetup = { databaseOptions, shopUrl: shop.url, sources, apiKey: ADMIN_KEY };
  const signPayment = (id: string, reference: string) => signWebhook(SHOP, { ...TERMS, id, reference });
  const selectValues = async (statement: string) =>
    (await runSql(databaseOptions, statement)).map((row) => Object.values(row)[0]).sort();

  return {
    shop,
    sources,
    signPayment,
    runSql: (statement: string) => runSql(databaseOptions, statement),

    /** Polls until the first column of `statement` equals `expected`, in any order. */
    expectValues: (statement: string, expected: unknown[]) =>
      expect.poll(() => selectValues(statement), { timeout: 30_000 }).toEqual(expected.toSorted()),

    /** Starts a `paidonce serve` process. */
    async startServer(setup: object = {}) {
      const server = killAfterTest(spawnServer(CONFIG_PATH, { ...baseSetup, ...setup }));
      const url = await server.urlPromise;
      const postWebhook = async (source: string, { headers, body }) =>
        (await fetch(`${url}/webhooks/${source}`, { method: "POST", headers, body })).status;
      return Object.assign(server, {
        url,
        postWebhook,
        sendPayment: (id: string, reference: string) => postWebhook("shop", signPayment(id, reference)),
        async putOrder(reference: string, destinations: string[]) {
          const headers = { authorization: `Bearer ${ADMIN_KEY}` };
          const body = JSON.stringify({ ...TERMS, destinations });
          expect((await fetch(`${url}/v1/orders/${reference}`, { method: "PUT", headers, body })).status).toBe(201);
        },
      });
    },

    invokeServerless: (setup: object) => killAfterTest(spawnNode([INVOCATION_PATH], { ...baseSetup, ...setup })),
  };
}

/** Defines a suite for each store. `open` creates an empty database and a mock shop, for real processes to use. */
export function describeEachDeployment(
  title: string,
  defineTests: (open: () => ReturnType<typeof createDeployment>) => void,
) {
  for (const store of ["sqlite", "postgres"] as const) {
    describe.skipIf(store === "postgres" && !postgresUrl)(`${title} (${store})`, () => {
      defineTests(() => createDeployment(store));
    });
  }
}
