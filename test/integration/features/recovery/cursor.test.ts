import { expect, onTestFinished, test, vi } from "vitest";
import { fetchPages } from "../../../../src/providers/shared/pagination.js";
import { saveProgress } from "../../../../src/store/queries/sweeps.js";
import { DAY_MS, HOUR_MS, MINUTE_MS, START_TIME, TestClock } from "../../../support/clock.js";
import { createJsonResponse } from "../../../support/mock-server.js";
import { signal } from "../../../support/providers/adapter.js";
import { createPayment, KEY, startMollieMock } from "../../../support/providers/mollie/mock.js";
import {
  createGatewayOrder,
  createGatewaySource,
  createLinkPayments,
  getRecoveryStatus,
  openPayRequestApp,
  runSweep,
  toIso,
  USDT,
} from "../../../support/recovery.js";
import { describeEachStore } from "../../../support/test-app.js";

/** A source whose provider filters by time, and which has no single queries that could find a payment. */
function createFilteringSource() {
  const rows: ReturnType<typeof createGatewayOrder>[] = [];
  const lookup = ({ since }) => rows.filter(({ paidAt }) => paidAt >= Date.parse(since));
  return { rows, sources: { shop: createGatewaySource(lookup, { lookupBy: ["since"] }) } };
}

describeEachStore("the sweep cursor", (open) => {
  test("clock jump: a cursor in the future is rewound, and the next sweep is due", async () => {
    const { rows, sources } = createFilteringSource();
    const app = await open({ sources, start: false });
    await app.paidonce.orders.put("ord-1", USDT);
    await app.paidonce.runDue();
    app.clock.advanceBy(DAY_MS);
    await app.paidonce.runDue();
    app.clock.advanceBy(-DAY_MS + 5 * HOUR_MS);
    rows.push(createGatewayOrder("1", "ord-1", "completed", START_TIME + HOUR_MS));
    await app.paidonce.runDue();
    expect(app.delivered).toHaveLength(1);
    expect(await getRecoveryStatus(app)).toMatchObject({ readUntil: toIso(START_TIME + 5 * HOUR_MS), failing: null });
  });

  test("clock jump: the cursor does not pass the provider's clock, and the rate limiter recovers", async () => {
    const { app, mock } = await openPayRequestApp(open, { start: false });
    mock.intercept = (_, response) =>
      ({ ...(response as object), headers: { date: new Date(START_TIME + MINUTE_MS).toUTCString() } }) as never;
    app.clock.advanceBy(DAY_MS);
    await runSweep(app);
    expect((await getRecoveryStatus(app)).readUntil).toBe(toIso(START_TIME + MINUTE_MS + 999));

    mock.queuedResponses.push({ status: 429, headers: { "retry-after": "1" } });
    await runSweep(app);
    app.clock.advanceBy(-DAY_MS + MINUTE_MS);
    mock.add(...createLinkPayments(1));
    expect(await runSweep(app)).toMatchObject({ recovered: 1 });
  });

  test("a provider's clock that is stopped for an hour is a failure", async () => {
    const { app, mock } = await openPayRequestApp(open);
    mock.intercept = (_, response) =>
      ({ ...(response as object), headers: { date: new Date(START_TIME).toUTCString() } }) as never;
    for (const delay of [5 * MINUTE_MS, 5 * MINUTE_MS, HOUR_MS]) await app.advanceClock(delay);
    expect((await getRecoveryStatus(app)).failing.reason).toContain("has not moved");
  });

  test("listed late: a downloaded payment is recorded by the next sweep, unless it predates `since`", async () => {
    const { app, mock } = await openPayRequestApp(open);
    await app.advanceClock(2 * HOUR_MS);
    mock.add(...createLinkPayments(2, START_TIME - 1000));
    await app.advanceClock(5 * MINUTE_MS);
    expect(app.delivered.map(({ payment }) => payment.id)).toEqual(["1001"]);
    expect(await runSweep(app)).toMatchObject({ listed: 0 });
  });

  test("listed late: the same with Mollie", async () => {
    const mock = await startMollieMock();
    onTestFinished(mock.close);
    const shop = { provider: "mollie", since: toIso(START_TIME), api: { key: KEY, url: mock.url } };
    const app = await open({ sources: { shop } });
    await app.advanceClock(2 * HOUR_MS);
    mock.put(createPayment("tr_1", { createdAt: toIso(START_TIME), paidAt: toIso(START_TIME) }));
    expect(await runSweep(app)).toMatchObject({ listed: 1, recovered: 1 });
    expect(await runSweep(app)).toMatchObject({ listed: 0 });
  });

  test.each([2 * HOUR_MS, 3 * DAY_MS])("listed late by %d ms: the daily pass finds it", async (delay) => {
    const { rows, sources } = createFilteringSource();
    const app = await open({ sources });
    await app.paidonce.orders.put("ord-1", USDT);
    await app.advanceClock(10 * DAY_MS);
    const paidAt = app.clock.now();
    await app.advanceClock(delay);
    rows.push(createGatewayOrder("1", "ord-1", "completed", paidAt));
    await app.advanceClock(HOUR_MS);
    expect(app.delivered).toHaveLength(0);
    await app.advanceClock(23 * HOUR_MS);
    expect(app.delivered).toHaveLength(1);
  });

  test("format 1 state is resumed, and its last days are read again", async () => {
    const { rows, sources } = createFilteringSource();
    const app = await open({ sources, start: false, clock: new TestClock(START_TIME + 10 * DAY_MS) });
    const cursor = app.clock.now() - HOUR_MS;
    const state = { read: { from: START_TIME, to: cursor }, lastRunAt: cursor, lastGoodAt: cursor, recovered: 7 };
    await saveProgress((await app.getContext()).store, "shop", { state, version: 0 });
    rows.push(createGatewayOrder("1", "ord-1", "completed", cursor - 2 * DAY_MS));
    expect(await runSweep(app)).toMatchObject({ from: toIso(cursor - HOUR_MS), recovered: 1 });
    expect(await getRecoveryStatus(app)).toMatchObject({ recovered: 8, readUntil: toIso(app.clock.now()) });
  });

  async function openEndlessList(getRows: (pageNumber: number) => object[]) {
    const mock = await startMollieMock();
    onTestFinished(mock.close);
    const shop = { provider: "mollie", since: toIso(START_TIME), api: { key: KEY, url: mock.url } };
    const app = await open({ sources: { shop } });
    mock.intercept = ({ url }) => {
      if (url.pathname !== "/v2/payments") return undefined;
      const pageNumber = Number(url.searchParams.get("from")) + 1;
      const next = { href: `${mock.url}/v2/payments?from=${pageNumber}` };
      return createJsonResponse(200, { _embedded: { payments: getRows(pageNumber) }, _links: { next } });
    };
    return app;
  }
  const hasAlert = (app) => JSON.stringify(app.logEntries).includes("sweep_failing");

  test("endless pages with no new rows: the sweep fails and alerts", async () => {
    const app = await openEndlessList(() => []);
    await app.advanceClock(15 * MINUTE_MS);
    expect(await getRecoveryStatus(app)).toMatchObject({
      failing: { reason: expect.stringContaining("does not end") },
      readUntil: toIso(START_TIME),
    });
    await app.advanceClock(15 * MINUTE_MS);
    expect(hasAlert(app)).toBe(true);
  });

  test("endless pages with new rows: `sweep_failing` is raised after an hour", async () => {
    const app = await openEndlessList((pageNumber) => [createPayment(`tr_${pageNumber}`, { status: "expired" })]);
    const waitUntil = (assertion) => vi.waitFor(assertion, { interval: 10, timeout: 30_000 });
    app.clock.advanceBy(15 * MINUTE_MS);
    await waitUntil(async () => expect((await app.countRows()).payments).toBeGreaterThan(1));
    expect(await getRecoveryStatus(app)).toMatchObject({ running: true, failing: null });
    app.clock.advanceBy(HOUR_MS);
    await waitUntil(() => expect(hasAlert(app)).toBe(true));
  });
});

test("followPages fails after 10,000 pages of new rows", async () => {
  let pageCount = 0;
  const client = { get: async () => ++pageCount };
  const read = (page) => ({ items: [page], next: new URLSearchParams({ after: String(page) }) });
  const pages = fetchPages(client as never, { path: "/payments", signal }, read);
  await expect(Array.fromAsync(pages)).rejects.toThrow("did not end within 10000 pages");
  expect(pageCount).toBe(10_000);
});
