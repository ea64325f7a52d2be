import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { connect } from "node:net";
import express from "express";
import { expect, it, onTestFinished, vi } from "vitest";
import { BODY_TIMEOUT_MS } from "../../../src/http/body.js";
import { handleWebhook } from "../../../src/http/webhook.js";
import { startHttpServer } from "../../support/mock-server.js";
import { describeEachStore, TERMS } from "../../support/test-app.js";

/** Writes a raw HTTP request, and returns the first chunk of the response. */
async function sendRawRequest(url: string, head: string, body = "") {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  socket.write(`POST /webhooks/shop HTTP/1.1\r\nHost: localhost\r\n${head}\r\n\r\n${body}`);
  return String((await once(socket, "data"))[0]);
}

describeEachStore("the HTTP handlers", (open) => {
  it("respond identically through `webhook`, `fetch` and `nodeHandler`, with or without a trailing slash", async () => {
    const app = await open({ basePath: "/pay" });
    const url = await startHttpServer(app.paidonce.nodeHandler);
    const webhook = app.signWebhook();
    const responses = [
      await app.paidonce.webhook("shop")(webhook.toRequest()),
      await app.paidonce.fetch(webhook.toRequest("http://localhost/pay/webhooks/shop/")),
      await fetch(webhook.toRequest(`${url}/pay/webhooks/shop/?from=provider`)),
      await fetch(`${url}/pay/healthz`),
      await fetch(webhook.toRequest(`${url}/pay/webhooks/other`)),
      await fetch(`${url}/pay/webhooks/shop`),
    ];
    expect(responses.map(({ status }) => status)).toEqual([200, 200, 200, 200, 404, 405]);
    expect(await app.countRows()).toMatchObject({ events: 1, payments: 1 });
  });

  it("return a 500 that names the middleware after express.json(), and 200 before it or after express.raw()", async () => {
    const app = await open();
    const server = express()
      .use("/before", app.paidonce.nodeHandler)
      .use("/raw", express.raw({ type: "*/*" }), app.paidonce.nodeHandler)
      .use(express.json())
      .use("/after", app.paidonce.nodeHandler)
      .get("/before/own-page", (_, response) => response.send("the app's"));
    const url = await startHttpServer(server);
    const postWebhook = (mount: string) => fetch(app.signWebhook().toRequest(`${url}/${mount}/webhooks/shop`));
    const rejected = await postWebhook("after");
    expect([rejected.status, (await rejected.json()).detail]).toEqual([500, expect.stringContaining("express.json()")]);
    expect([(await postWebhook("before")).status, (await postWebhook("raw")).status]).toEqual([200, 200]);
    expect(await (await fetch(`${url}/before/own-page`)).text()).toBe("the app's");
    const consumedRequest = app.signWebhook().toRequest();
    await consumedRequest.json();
    expect((await app.paidonce.webhook("shop")(consumedRequest)).status).toBe(500);
  });

  it("reject a body over 1 MiB before it has all arrived", async () => {
    const app = await open();
    const url = await startHttpServer(app.paidonce.nodeHandler);
    expect(await sendRawRequest(url, "Content-Length: 1048577")).toMatch(/^HTTP\/1.1 413/);
    expect(await sendRawRequest(url, "Transfer-Encoding: chunked", `200000\r\n${"x".repeat(1_100_000)}`)).toMatch(
      /^HTTP\/1.1 413/,
    );
    const endless = new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(65_536)) });
    const request = new Request("http://localhost/", { method: "POST", body: endless, duplex: "half" });
    expect((await app.paidonce.webhook("shop")(request)).status).toBe(413);
    expect((await app.postWebhook({ headers: {}, body: Buffer.alloc(1_048_576) })).status).toBe(401);
  });

  it("keep the connection open under a proxy that is still sending a rejected body", async () => {
    const app = await open();
    let pendingResponse: ServerResponse;
    const url = await startHttpServer((request, response) => {
      pendingResponse = response;
      app.paidonce.nodeHandler(request, response);
    });
    expect(await sendRawRequest(url, "Connection: close\r\nContent-Length: 1048577")).toMatch(/^HTTP\/1.1 413/);
    expect(pendingResponse.writableEnded).toBe(false);
  });

  it("route health checks, other methods and unknown paths identically on both transports", async () => {
    const app = await open();
    const url = await startHttpServer(app.paidonce.nodeHandler);
    for (const [method, path, status] of [
      ["HEAD", "/healthz", 200],
      ["GET", "/readyz?probe=1", 200],
      ["POST", "/healthz", 404],
      ["GET", "/webhooks/shop", 405],
      ["GET", "/webhooks/shop/extra", 404],
      ["GET", "/v1/orders", 401],
    ] as const) {
      const request = new Request(url + path, { method });
      const responses = [await app.paidonce.fetch(request), await fetch(request)];
      expect(
        responses.map((response) => response.status),
        `${method} ${path}`,
      ).toEqual([status, status]);
    }
  });

  it("time out a slow sender", async () => {
    const app = await open();
    await app.waitUntilIdle();
    vi.useFakeTimers({ toFake: ["setTimeout"] });
    const pendingResponse = app.paidonce.webhook("shop")(
      new Request("http://localhost/", { method: "POST", body: new ReadableStream(), duplex: "half" }),
    );
    vi.advanceTimersByTime(BODY_TIMEOUT_MS);
    vi.useRealTimers();
    expect((await pendingResponse).status).toBe(408);
  });

  it("return 503 and store nothing when the commit fails, and accept the provider's retry", async () => {
    const app = await open();
    await app.paidonce.orders.put("o", TERMS);
    await app.waitUntilIdle();
    const { store } = await app.getContext();
    const { runSession } = store;
    vi.spyOn(store, "runSession").mockImplementationOnce((work) =>
      runSession((session) => work({ ...session, write: () => Promise.reject(new Error("disk full")) })),
    );
    const webhook = app.signWebhook({ reference: "o" });
    const rejected = await app.postWebhook(webhook);
    expect([rejected.status, rejected.headers.get("retry-after")]).toEqual([503, "5"]);
    expect([app.delivered, await app.countRows()]).toMatchObject([[], { events: 0, payments: 0, tasks: 0 }]);
    expect((await app.postWebhook(webhook)).status).toBe(200);
    await app.waitUntilIdle();
    expect(app.delivered).toHaveLength(1);
  });

  it("share commits, and return 503 once the queue is full", async () => {
    const app = await open({ offers: { pro: { ...TERMS, source: "shop", providerKey: "42" } }, delivers: true });
    await app.waitUntilIdle();
    const context = await app.getContext();
    const { runSession } = context.store;
    let rejectedCount = 0;
    // Blocks the first commit until the queue is full and the remaining webhooks are rejected.
    const sessions = vi.spyOn(context.store, "runSession").mockImplementation(async (...args) => {
      await vi.waitUntil(() => rejectedCount >= 104, { interval: 5, timeout: 4000 });
      return runSession(...args);
    });
    const application = { getSettings: () => context.settings, open: async () => context };
    const webhook = app.signWebhook({ providerKey: "42" });
    async function postWebhook() {
      const request = { ...webhook, method: "POST", readBody: async () => webhook.body };
      const { status } = await handleWebhook(application, "shop", request);
      if (status === 503) rejectedCount++;
      return status;
    }
    const firstStatus = postWebhook();
    await vi.waitUntil(() => sessions.mock.calls.length === 1, { interval: 1 });
    const statuses = await Promise.all(Array.from({ length: 4200 }, postWebhook));
    expect([200, 503].map((status) => statuses.filter((actual) => actual === status).length)).toEqual([4096, 104]);
    expect(await firstStatus).toBe(200);
    expect(sessions.mock.calls.length).toBeLessThan(15);
  });

  it("log no secret, signature, body or buyer's data, and throttle the log of rejections", async () => {
    const app = await open();
    await app.paidonce.orders.put("o", TERMS);
    for (const reference of ["o", "typed by the buyer"])
      await app.sendPayment({ reference, email: "noor@example.org" });
    for (let index = 0; index < 50; index++) await app.postWebhook({ ...app.signWebhook(), body: "noor@example.org" });
    await app.advanceClock(10_000);
    expect(JSON.stringify(app.logEntries)).not.toMatch(/noor|typed by|fixture-secret|sha256=/);
    expect(app.logEntries.filter(({ message }) => message === "webhook rejected").map(({ count }) => count)).toEqual([
      1, 49,
    ]);
  });
});
