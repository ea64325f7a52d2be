import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { createEmptyDatabase } from "../../support/databases.js";
import { startHttpServer } from "../../support/mock-server.js";
import { openTestApp } from "../../support/test-app.js";

const openApp = () => openTestApp(createEmptyDatabase("sqlite"));

test("webhooks that each come on a new connection share their commits", async () => {
  const app = await openApp();
  const port = Number(new URL(await startHttpServer(app.paidonce.nodeHandler)).port);
  await app.waitUntilIdle();
  const commits = vi.spyOn((await app.getContext()).store, "runSession");
  const statuses = Array.from({ length: 40 }, async () => {
    const { headers, body } = app.signWebhook();
    const lines = Object.entries({ ...headers, host: "localhost", "content-length": body.length });
    const socket = connect(port, "127.0.0.1");
    socket.write(`POST /webhooks/shop HTTP/1.1\r\n${lines.map((line) => line.join(": ")).join("\r\n")}\r\n\r\n${body}`);
    return String(await once(socket, "data")).slice(9, 12);
  });
  expect(new Set(await Promise.all(statuses))).toEqual(new Set(["200"]));
  expect(commits.mock.calls.length).toBeLessThan(5);
});

test("a bad signature closes the connection, so its sender has to reconnect", async () => {
  const url = await startHttpServer((await openApp()).paidonce.nodeHandler);
  const { status, headers } = await fetch(`${url}/webhooks/shop`, { method: "POST", body: "{}" });
  expect([status, headers.get("connection")]).toEqual([401, "close"]);
});

test("webhooks that have waited too long behind full batches are rejected, and workers' commands are not", async () => {
  const context = await (await openApp()).getContext();
  const command = { apply: () => "stored" };
  const outcome = context.execute(command);
  const webhooks = Array.from({ length: 600 }, () =>
    context.execute(command, { bodyBytes: 100 }).catch(({ code }) => code),
  );
  const clockMock = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 4500);
  onTestFinished(() => clockMock.mockRestore());
  const statuses = await Promise.all(webhooks);
  expect([await outcome, statuses[0], statuses.at(-1)]).toEqual(["stored", "unavailable", "stored"]);
});
