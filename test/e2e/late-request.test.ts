import { expect, onTestFinished, test } from "vitest";
import { createHttpClient } from "../../src/util/http-client.js";
import { startMockShop } from "../support/mock-server.js";

test("does not send a request if the event loop is blocked past `timeoutMs`", async () => {
  const shop = await startMockShop();
  const http = createHttpClient();
  onTestFinished(() => http.close());
  const request = { url: new URL(shop.url), method: "POST" as const, headers: {}, maxBytes: 100 };
  await http.send({ ...request, body: "opens the connection", timeoutMs: 10_000 });
  await new Promise(setImmediate);

  const lateResponse = http.send({ ...request, body: "late", timeoutMs: 1000 });
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1050);
  await expect(lateResponse).rejects.toMatchObject({ sent: false });
  expect(shop.requests.map(({ body }) => body)).toEqual(["opens the connection"]);
});
