import { describe, expect, onTestFinished, test } from "vitest";
import { mercadopago } from "../../../../src/providers/mercadopago/index.js";
import { mollie } from "../../../../src/providers/mollie/index.js";
import { paypal } from "../../../../src/providers/paypal/index.js";
import { TestClock } from "../../../support/clock.js";
import { createJsonResponse, startMockApi } from "../../../support/mock-server.js";
import { createAdapter, getApi, signal } from "../../../support/providers/adapter.js";

describe.each([
  { provider: mollie, pointer: { kind: "payment", id: "tr_1" }, more: {} },
  { provider: mercadopago, pointer: { kind: "payment", id: "1" }, more: {} },
  { provider: paypal, pointer: { kind: "capture", id: "C1" }, more: { clientId: "client" } },
])("calls to $provider.title, which publishes no limit", ({ provider, pointer, more }) => {
  async function openApi(rateLimit?: object) {
    const token = { access_token: "token", expires_in: 3600 };
    const mock = await startMockApi(({ method }) =>
      method === "POST" ? createJsonResponse(200, token) : createJsonResponse(404, {}),
    );
    onTestFinished(mock.close);
    const clock = new TestClock();
    const source = { secrets: ["secret"], api: { key: "key", url: mock.url, rateLimit, ...more } };
    return { mock, pacingDelaysMs: clock.pacingDelaysMs, api: getApi(createAdapter(provider, source, { clock })) };
  }
  const callConcurrently = (count: number, call: () => Promise<unknown>) =>
    Promise.all(Array.from({ length: count }, call));

  test("rate-limits unauthenticated calls without delaying signed pointers", async () => {
    const { api, pacingDelaysMs } = await openApi();
    await callConcurrently(25, () => api.fetch({ ...pointer, unsigned: true }, signal));
    await callConcurrently(60, () => api.fetch(pointer, signal));
    expect(pacingDelaysMs).toEqual([]);
    await api.byId(pointer.id, {}, signal);
    expect(pacingDelaysMs[0]).toBe(1000);
  });

  test("a source's rateLimit applies to every call", async () => {
    const { api, pacingDelaysMs } = await openApi({ requests: 2, per: "1m" });
    await callConcurrently(5, () => api.fetch(pointer, signal));
    expect(pacingDelaysMs).toEqual([60_000, 60_000, 120_000]);
  });

  test("a 429 also delays later calls", async () => {
    const { api, mock, pacingDelaysMs } = await openApi();
    await api.fetch(pointer, signal);
    mock.queuedResponses.push(createJsonResponse(429, {}, { "retry-after": "7" }));
    await api.fetch(pointer, signal);
    await api.fetch(pointer, signal);
    expect(pacingDelaysMs).toEqual([7000, 7000]);
  });
});
