import { buffer } from "node:stream/consumers";
import express from "express";
import { expect, test } from "vitest";
import { PROBE_HEADER } from "../../../../src/features/webhooks/probe.js";
import { MINUTE_MS, START_TIME, TestClock } from "../../../support/clock.js";
import { startHttpServer } from "../../../support/mock-server.js";
import { describeEachStore, SHOP, type TestApp } from "../../../support/test-app.js";
import { dumpTables, USDT_SOURCE } from "./fixtures.js";

const runProbes = async ({ paidonce }: TestApp, url: string, source?: string) =>
  (await paidonce.doctor({ url, source })).checks.filter(({ name }) => name.endsWith(".url"));
const expectFinding = (detail: string) => [{ status: "finding", detail: expect.stringContaining(detail) }];

describeEachStore("doctor's probe", (open) => {
  test("passes for each kind of signature, and leaves no row, counter, log line or delivery", async () => {
    const sources = {
      shop: SHOP,
      usdt: USDT_SOURCE,
      cards: { provider: "stripe", secrets: ["whsec_old", "whsec_new"] },
      bank: {
        provider: "redsys",
        account: "999008881",
        secrets: [Buffer.from("a 24-byte key for a test").toString("base64")],
      },
    };
    const delivered = [];
    const destinations = {
      default: { types: ["order.paid", "event.other"], handler: (delivery) => void delivered.push(delivery) },
    };
    const app = await open({ sources, destinations } as never);
    await app.waitUntilIdle();
    const [before, logEntries] = [await dumpTables(app), app.logEntries.length];
    const checks = await runProbes(app, await startHttpServer(app.paidonce.nodeHandler));
    expect(checks.map(({ status }) => status)).toEqual(["ok", "ok", "ok", "ok"]);
    expect(checks[2].detail).toContain("stripe-signature");
    await app.waitUntilIdle();
    expect([await dumpTables(app), app.logEntries.length, delivered]).toEqual([before, logEntries, []]);
  });

  test("is rejected without its header, and a valid webhook with that header is not stored", async () => {
    const app = await open();
    let capturedRequest: { headers: Record<string, string>; body: Buffer };
    const url = await startHttpServer(async (request, response) => {
      capturedRequest = { headers: request.headers as never, body: await buffer(request) };
      response.end();
    });
    await runProbes(app, url);
    const { [PROBE_HEADER]: signature, ...headers } = capturedRequest.headers;
    expect((await app.postWebhook({ headers, body: capturedRequest.body })).status).toBe(401);
    const validWebhook = app.signWebhook();
    const postWithProbeHeader = (value: string) =>
      app.postWebhook({ ...validWebhook, headers: { ...validWebhook.headers, [PROBE_HEADER]: value } });
    expect([(await postWithProbeHeader("junk")).status, (await postWithProbeHeader(signature)).status]).toEqual([
      401, 200,
    ]);
    expect(await app.countRows()).toMatchObject({ events: 0, payments: 0, reviews: 0, tasks: 0 });
  });

  test("reports a server with other secrets, without the source, or with a wrong clock", async () => {
    const app = await open();
    const probeServer = async (options: object) =>
      runProbes(app, await startHttpServer((await open(options)).paidonce.nodeHandler));
    expect(await probeServer({ sources: { shop: { ...SHOP, secrets: ["stale-secret"] } } })).toMatchObject(
      expectFinding("secrets for this source differ"),
    );
    expect(await probeServer({ sources: { renamed: SHOP } })).toMatchObject(expectFinding('no source "shop"'));
    expect(await probeServer({ clock: new TestClock(START_TIME + 8 * MINUTE_MS) })).toMatchObject(
      expectFinding("480 s off"),
    );
  });

  test("reports a body parser, and an app that re-serializes the JSON", async () => {
    const app = await open();
    const parsingApp = express().use(express.json()).use(app.paidonce.nodeHandler);
    expect(await runProbes(app, await startHttpServer(parsingApp))).toMatchObject(expectFinding("express.json()"));
    const rewritingApp = express().use(express.json(), async ({ headers, body }, response) => {
      const { "content-length": _, ...rest } = headers;
      response.end(await (await app.postWebhook({ headers: rest as never, body: JSON.stringify(body) })).text());
    });
    expect(await runProbes(app, await startHttpServer(rewritingApp))).toMatchObject(expectFinding("alters the body"));
  });

  test("accepts an origin, a mount path or a full webhook URL", async () => {
    const app = await open({ basePath: "/pay", sources: { shop: SHOP, usdt: USDT_SOURCE } });
    const paths = [];
    const url = await startHttpServer((request, response) => {
      paths.push(request.url);
      response.end();
    });
    for (const path of ["", "/api/", "/webhooks/usdt/"]) await runProbes(app, url + path);
    await runProbes(app, `${url}/hooks/one`, "shop");
    expect(paths.sort().join(" ")).toBe(
      "/api/webhooks/shop /api/webhooks/usdt /hooks/one /pay/webhooks/shop /pay/webhooks/usdt /webhooks/usdt/",
    );
  });
});
