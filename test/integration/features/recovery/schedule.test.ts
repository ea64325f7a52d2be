import { expect, test, vi } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS, START_TIME, TestClock } from "../../../support/clock.js";
import {
  createGatewayOrder,
  createGatewaySource,
  createLinkPayments,
  getRecoveryStatus,
  LINK_OFFERS,
  runSweep,
  startPayRequestSource,
  toIso,
  USDT,
} from "../../../support/recovery.js";
import { describeEachStore, SHOP } from "../../../support/test-app.js";

/** A lookup whose calls stay pending until the test resolves them. */
function createPendingLookup() {
  const resolvers: ((rows: object[]) => void)[] = [];
  const lookup = ({ since }) => (since ? new Promise((resolve) => resolvers.push(resolve)) : []);
  return {
    lookup,
    resolvers,
    waitForCalls: (times: number) =>
      vi.waitFor(() => expect(resolvers).toHaveLength(times), { interval: 5, timeout: 10_000 }),
  };
}

describeEachStore("the schedule", (open) => {
  test("replicas share one schedule", async () => {
    const { mock, source } = await startPayRequestSource();
    const first = await open({ sources: { shop: source }, start: false });
    const replicas = [first, await first.openReplica({ start: false }), await first.openReplica({ start: false })];
    for (const minutes of [0, 1, 4, 5]) {
      first.clock.advanceBy(minutes * MINUTE_MS);
      await Promise.all(replicas.map(({ paidonce }) => paidonce.runDue()));
    }
    expect(mock.queries).toHaveLength(3);
    expect((await first.callApi("GET", "/v1/sources")).body.data).toMatchObject([
      { name: "shop", recovery: { covers: "all", running: false, nextDueAt: toIso(START_TIME + 15 * MINUTE_MS) } },
    ]);
  });

  test("a slow sweep keeps its lease", async () => {
    const { lookup, resolvers, waitForCalls } = createPendingLookup();
    const app = await open({ sources: { shop: createGatewaySource(lookup, { recoverEvery: "10s" }) }, start: false });
    const other = await app.openReplica({ start: false });
    const slow = runSweep(app);
    await waitForCalls(1);
    const { db } = (await app.getContext()).store;
    for (let step = 0; step < 5; step++) {
      app.clock.advanceBy(20_000);
      const readLeaseExpiry = async () =>
        JSON.parse((await db.selectFrom("sweeps").selectAll().executeTakeFirst()).state).leaseUntil;
      await vi.waitFor(async () => expect(await readLeaseExpiry()).toBe(app.clock.now() + MINUTE_MS), {
        interval: 5,
        timeout: 10_000,
      });
      await other.paidonce.runDue();
    }
    expect(resolvers).toHaveLength(1);
    expect((await getRecoveryStatus(other)).running).toBe(true);
    resolvers[0]([]);
    await expect(slow).resolves.toMatchObject({ to: toIso(START_TIME) });
  });

  test("a frozen replica loses its lease, and cannot overwrite its successor's state", async () => {
    const { lookup, resolvers, waitForCalls } = createPendingLookup();
    const frozen = await open({ sources: { shop: createGatewaySource(lookup) }, start: false });
    await frozen.paidonce.orders.put("ord-1", USDT);
    const stale = runSweep(frozen).catch((error) => error);
    await waitForCalls(1);

    const other = await frozen.openReplica({ clock: new TestClock(START_TIME + 2 * MINUTE_MS), start: false });
    const due = other.paidonce.runDue();
    await waitForCalls(2);
    resolvers[1]([createGatewayOrder("1", "ord-1")]);
    await due;
    resolvers[0]([createGatewayOrder("1", "ord-1")]);
    expect(await stale).toMatchObject({ code: "conflict", message: expect.stringContaining("took over") });
    expect(await getRecoveryStatus(other)).toMatchObject({
      readUntil: toIso(START_TIME + 2 * MINUTE_MS),
      failing: null,
      recovered: 1,
    });
    expect(frozen.delivered).toHaveLength(1);
  });

  test("a source that hangs or fails stalls no other", async () => {
    const { lookup, resolvers, waitForCalls } = createPendingLookup();
    const { mock, source } = await startPayRequestSource();
    mock.add(...createLinkPayments(1));
    const broken = createGatewaySource(() => Promise.reject(new Error("key sk_secret")), {
      secrets: ["another-secret"],
    });
    const app = await open({
      sources: { hung: createGatewaySource(lookup), broken, shop: source },
      offers: LINK_OFFERS,
      start: false,
    });
    await app.paidonce.start();
    await waitForCalls(1);
    await vi.waitFor(() => expect(app.delivered).toHaveLength(1), { interval: 5, timeout: 10_000 });
    resolvers[0]([]);
    await app.waitUntilIdle();
    expect((await getRecoveryStatus(app, "broken")).failing.reason).toMatch(/^The lookup function threw \(Error\)/);
    expect((await getRecoveryStatus(app)).failing).toBeNull();
  });

  test("runDue() respects `budgetMs`, and sweeps without progress become a failure", async () => {
    const { lookup, waitForCalls } = createPendingLookup();
    const app = await open({ sources: { shop: createGatewaySource(lookup) }, start: false });
    for (let call = 1; call <= 3; call++) {
      expect(await getRecoveryStatus(app)).toMatchObject({ failing: null, running: false });
      const due = app.paidonce.runDue({ budgetMs: 1000 });
      await waitForCalls(call);
      app.clock.advanceBy(1000);
      await due;
    }
    expect(await getRecoveryStatus(app)).toMatchObject({
      failing: { reason: expect.stringContaining("budgetMs") },
      readUntil: null,
    });
  });

  test("a source without an API responds with 409", async () => {
    const app = await open({ sources: { shop: SHOP } });
    expect(await getRecoveryStatus(app)).toMatchObject({ covers: "nothing", nextDueAt: null });
    const expected = { status: 409, body: { detail: expect.stringContaining("Set sources.shop.api") } };
    expect(await app.callApi("POST", "/v1/sources/shop/recover")).toMatchObject(expected);
    expect(await app.callApi("POST", "/v1/payments/shop/1/sync")).toMatchObject(expected);
  });
});

describeEachStore("a lookup that cannot list", (open) => {
  async function openGateway(respond: (reference: string) => unknown = () => []) {
    const polledReferences: string[] = [];
    const lookup = ({ reference }) => polledReferences.push(reference) && respond(reference);
    const app = await open({
      sources: { shop: createGatewaySource(lookup, { lookupBy: ["reference"] }) },
      start: false,
    });
    const putOrder = (reference: string, overrides = {}) =>
      app.paidonce.orders.put(reference, { ...USDT, ...overrides });
    return { app, polledReferences, putOrder };
  }

  test("recovers open orders, and reports a caveat", async () => {
    const { app, putOrder } = await openGateway((reference) => [createGatewayOrder("1", reference)]);
    await putOrder("ord-1");
    const caveat = expect.stringContaining("cannot list");
    expect(await runSweep(app)).toMatchObject({ covers: "known", caveat, from: null, asked: 1, recovered: 1 });
    expect(await getRecoveryStatus(app)).toMatchObject({ covers: "known", caveat, readUntil: null });
    await expect(runSweep(app, { from: toIso(START_TIME) })).rejects.toThrow("cannot list");
    expect(app.delivered).toHaveLength(1);
  });

  test("fails the sweep unless `lookupBy` declares it", async () => {
    const app = await open({ sources: { shop: createGatewaySource(() => null) }, start: false });
    await expect(runSweep(app)).rejects.toThrow("lookupBy");
  });

  test("polls orders round-robin within the rate limit, and abandoned orders do not starve a new one", async () => {
    const { app, polledReferences, putOrder } = await openGateway();
    await Promise.all(Array.from({ length: 70 }, (_, n) => putOrder(`old-${n}`)));
    app.clock.advanceBy(2 * DAY_MS);
    await putOrder("new");
    for (let sweep = 0; sweep < 3; sweep++) {
      const before = polledReferences.length;
      await app.paidonce.runDue();
      expect(polledReferences.length - before).toBeLessThanOrEqual(600 / 12);
      expect(polledReferences.slice(before)).toContain("new");
      app.clock.advanceBy(5 * MINUTE_MS);
    }
    expect(new Set(polledReferences).size).toBe(71);
  });

  test("polls an order that expired during an outage once", async () => {
    const { app, polledReferences, putOrder } = await openGateway();
    await app.paidonce.runDue();
    await putOrder("expired", { expiresAt: toIso(START_TIME + HOUR_MS) });
    for (const wait of [10 * DAY_MS, HOUR_MS]) {
      app.clock.advanceBy(wait);
      await app.paidonce.runDue();
    }
    expect(polledReferences).toEqual(["expired"]);
  });

  test("a lookup that is down for days stays failing, and its orders are polled when it recovers", async () => {
    let isDown = true;
    const { app, putOrder } = await openGateway((reference) =>
      isDown ? "unavailable" : [createGatewayOrder("1", reference)],
    );
    await putOrder("expired", { expiresAt: toIso(START_TIME + HOUR_MS) });
    for (let day = 1; day <= 8; day++) {
      await app.paidonce.runDue();
      expect((await getRecoveryStatus(app)).failing).toMatchObject({ since: toIso(START_TIME), count: day });
      app.clock.advanceBy(DAY_MS);
    }
    isDown = false;
    await app.paidonce.runDue();
    expect(app.delivered).toHaveLength(1);
  });

  test("a request that always fails is reported, and does not block the others", async () => {
    const { app, putOrder } = await openGateway((reference) =>
      reference === "poison" ? "unavailable" : [createGatewayOrder("1", reference)],
    );
    await putOrder("good");
    await putOrder("poison");
    await app.paidonce.runDue();
    expect((await getRecoveryStatus(app)).failing).not.toBeNull();
    app.clock.advanceBy(5 * MINUTE_MS);
    await app.paidonce.runDue();
    expect(app.delivered).toHaveLength(1);
  });
});
