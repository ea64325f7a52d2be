import { expect, it, vi } from "vitest";
import { claimTask } from "../../../../src/domain/tasks/attempt.js";
import { NotDone } from "../../../../src/index.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../../support/clock.js";
import { SIGNING_SECRET, startMockShop } from "../../../support/mock-server.js";
import { ADMIN_KEY, describeEachStore, SHOP, TERMS, type TestApp } from "../../../support/test-app.js";

const createReferences = (count: number, prefix = "o") => Array.from({ length: count }, (_, n) => `${prefix}${n}`);
const getDestination = async (app: TestApp, scope = {}) => (await app.paidonce.destinations.list(scope)).data[0];
const listTasks = async (app: TestApp) => (await app.paidonce.tasks.list({ limit: 1000 })).data;

async function payOrders(app: TestApp, references: string[], source = "shop", merchant = "default") {
  await Promise.all(references.map((reference) => app.paidonce.orders.put(reference, TERMS, { merchant })));
  await Promise.all(references.map((reference) => app.postWebhook(app.signWebhook({ reference }, source), source)));
  await app.waitUntilIdle();
}

async function payOrdersSequentially(app: TestApp, references: string[]) {
  for (const reference of references) await payOrders(app, [reference]);
}

/** A handler destination that throws `NotDone` while `isDown`, and for every reference that starts with "poison". */
function createMockDestination(options = {}) {
  const mock = { isDown: true, callCount: 0, delivered: [] as string[] };
  const handler = ({ order }) => {
    mock.callCount++;
    if (mock.isDown || order.reference.startsWith("poison")) throw new NotDone("down");
    mock.delivered.push(order.reference);
  };
  return { mock, destinations: { default: { handler, guarantee: "idempotent" as const, ...options } } };
}

describeEachStore("circuit breaker", (open) => {
  it("manual: 502 for 5 s while 100 payments arrive opens a few reviews, and the rest are delivered", async () => {
    let status = 200;
    const shop = await startMockShop((response) => response.writeHead(status).end());
    const app = await open({ destinations: { default: { url: shop.url, secret: SIGNING_SECRET } } });
    await payOrders(app, createReferences(60, "before"));
    await app.advanceClock(MINUTE_MS);
    status = 502;
    await payOrders(app, createReferences(100));
    expect(await getDestination(app)).toMatchObject({ status: "circuit_open" });
    for (let second = 1; second <= 20; second++) {
      if (second > 5) status = 200;
      await app.advanceClock(1000);
    }
    const reviewCount = (await app.getReviewReasons()).length;
    expect(reviewCount).toBeLessThanOrEqual(8);
    expect((await listTasks(app)).filter((task) => task.status === "done")).toHaveLength(160 - reviewCount);
    expect(shop.requests).toHaveLength(160);
    expect(await getDestination(app)).toMatchObject({ status: "active", backlog: { count: 0 } });
  });

  it("probes with one task at a time across replicas, with backoff, and one success releases the backlog", async () => {
    const { mock, destinations } = createMockDestination();
    const app = await open({ destinations });
    const replica = await app.openReplica();
    await payOrdersSequentially(app, createReferences(12));
    expect(mock.callCount).toBe(5);
    const delays = [];
    for (let probeCount = 1; probeCount <= 8; probeCount++) {
      delays.push(Date.parse((await getDestination(app)).nextProbeAt) - app.clock.now());
      await app.advanceClock(Math.max(delays.at(-1), 2000));
      await replica.waitUntilIdle();
      expect(mock.callCount).toBe(5 + probeCount);
    }
    for (const [index, seconds] of [1, 2, 4, 8, 16, 32, 60, 60].entries()) {
      expect(delays[index]).toBeGreaterThanOrEqual(seconds * 750);
      expect(delays[index]).toBeLessThanOrEqual(seconds * 1000);
    }
    mock.isDown = false;
    await app.advanceClock(MINUTE_MS);
    await replica.waitUntilIdle();
    expect(mock.delivered.sort()).toEqual(createReferences(12).sort());
  });

  it("is not opened by the retries of tasks that always fail, and closes again if five of them open it", async () => {
    const { mock, destinations } = createMockDestination();
    mock.isDown = false;
    const app = await open({ destinations });
    await payOrdersSequentially(app, createReferences(4, "poison"));
    for (let round = 0; round < 4; round++) await app.advanceClock(MINUTE_MS);
    expect((await getDestination(app)).status).toBe("active");
    await payOrdersSequentially(app, ["poison4", "first"]);
    expect([(await getDestination(app)).status, mock.delivered]).toEqual(["circuit_open", []]);
    await app.advanceClock(2000);
    expect(mock.delivered).toEqual(["first"]);
    for (let round = 0; round < 4; round++) await app.advanceClock(MINUTE_MS);
    await payOrders(app, ["second"]);
    expect(mock.delivered).toEqual(["first", "second"]);
  });

  it("counts the time of an open circuit only towards the three-day limit of the probe", async () => {
    const { mock, destinations } = createMockDestination();
    const app = await open({ destinations });
    await payOrdersSequentially(app, createReferences(5));
    await app.advanceClock(4 * DAY_MS);
    expect([mock.callCount, await app.getReviewReasons()]).toEqual([6, ["delivery_failed"]]);
    await app.paidonce.destinations.resume("default");
    await app.waitUntilIdle();
    expect([mock.callCount, await app.getReviewReasons()]).toEqual([10, ["delivery_failed"]]);
    await app.advanceClock(3 * DAY_MS);
    expect(await app.getReviewReasons()).toHaveLength(5);
  });

  it("works without workers, with a new process for each request", async () => {
    const { mock, destinations } = createMockDestination();
    let app = await open({ start: false, destinations });
    const runDueAfter = async (delayMs: number) => {
      app = await app.restart({ start: false });
      app.clock.advanceBy(delayMs);
      await app.paidonce.runDue();
    };
    for (const reference of createReferences(7)) {
      app = await app.restart({ start: false });
      await payOrders(app, [reference]);
    }
    await runDueAfter(0);
    expect(mock.callCount).toBe(5);
    await runDueAfter(MINUTE_MS);
    expect(mock.callCount).toBe(6);
    mock.isDown = false;
    await runDueAfter(MINUTE_MS);
    expect(mock.delivered.sort()).toEqual(createReferences(7));
  });

  it("is shown to another process by status, doctor and why, and resume closes it", async () => {
    const { mock, destinations } = createMockDestination();
    const app = await open({ destinations });
    await payOrdersSequentially(app, createReferences(6));
    const { paidonce } = await app.openReplica({ start: false, delivers: false });
    expect((await paidonce.status()).destinations).toMatchObject([{ status: "circuit_open", backlog: { count: 6 } }]);
    expect((await paidonce.doctor()).checks).toContainEqual({
      name: "destinations.default",
      status: "finding",
      detail: expect.stringContaining("circuit has been open"),
    });
    expect((await paidonce.why("o5")).verdict.summary).toContain("circuit has been open");
    mock.isDown = false;
    expect((await paidonce.destinations.resume("default")).status).toBe("active");
    await app.advanceClock(2000);
    expect(mock.delivered).toHaveLength(6);
  });

  it("manual: concurrency starts at 4, and reaches the configured value while attempts succeed", async () => {
    const calls: (() => void)[] = [];
    const handler = () => new Promise<void>((resolve) => calls.push(resolve));
    const app = await open({ destinations: { default: { handler, concurrency: 12 } } });
    const payments = payOrders(app, createReferences(36));
    for (const expectedCount of [4, 8, 12, 12]) {
      await vi.waitUntil(() => calls.length >= expectedCount, { timeout: 10_000, interval: 5 });
      expect((await app.paidonce.status()).tasks.running.count).toBeGreaterThanOrEqual(calls.length);
      expect(calls).toHaveLength(expectedCount);
      for (const resolve of calls.splice(0)) resolve();
    }
    await payments;
  });
});

describeEachStore("pause and resume", (open) => {
  const ACME_KEY = "acme-admin-key-for-tests";
  const TWO_MERCHANTS = {
    sources: { shop: SHOP, acme: { provider: "payrequest", secrets: ["acme-fixture-secret"], merchant: "acme" } },
    apiKeys: { ops: { key: ADMIN_KEY }, acme: { key: ACME_KEY, merchant: "acme" } },
  };

  it("holds on another replica at once, survives a restart, uses no attempts, and is audited", async () => {
    let app = await open();
    const { paidonce: cli } = await app.openReplica({ start: false, delivers: false });
    await cli.destinations.pause("default", { actor: "ada", note: "Deploying" });
    await payOrders(app, createReferences(260));
    app = await app.restart();
    await app.advanceClock(4 * DAY_MS);
    expect([app.delivered, await app.getReviewReasons()]).toEqual([[], []]);
    expect(await getDestination(app)).toMatchObject({ status: "paused", backlog: { count: 260 } });
    expect((await cli.why("o0")).verdict.nextStep).toContain("paidonce destinations resume default");
    expect((await cli.doctor()).checks).toContainEqual(
      expect.objectContaining({ name: "destinations.default", status: "note" }),
    );
    await cli.destinations.resume("default");
    await app.advanceClock(2000);
    expect((await listTasks(app)).map(({ status, attempts }) => [status, attempts])).toEqual(
      Array(260).fill(["done", 1]),
    );
    expect((await cli.audit.list()).data).toMatchObject([
      { action: "resume", changes: ["destination default is resumed for all merchants"] },
      { action: "pause", actor: "ada", note: "Deploying" },
    ]);
  });

  it("stops the three-day limit, and resuming ends a backoff", async () => {
    const { mock, destinations } = createMockDestination();
    const app = await open({ destinations });
    await payOrders(app, ["o"]);
    await app.advanceClock(2 * DAY_MS);
    await app.paidonce.destinations.pause("default");
    await app.advanceClock(4 * DAY_MS);
    expect(mock.callCount).toBe(2);
    for (const expectedCount of [3, 4]) {
      await app.paidonce.destinations.resume("default");
      await app.waitUntilIdle();
      expect([mock.callCount, await app.getReviewReasons()]).toEqual([expectedCount, []]);
    }
    await app.advanceClock(DAY_MS);
    expect(await app.getReviewReasons()).toEqual(["delivery_failed"]);
  });

  it("does not stop keyTtl", async () => {
    const handler = vi.fn().mockRejectedValue(new Error("connection reset"));
    const app = await open({ destinations: { default: { handler, guarantee: "idempotent", keyTtl: "30m" } } });
    await payOrders(app, ["o"]);
    await app.paidonce.destinations.pause("default");
    await app.advanceClock(2000);
    await app.advanceClock(HOUR_MS - MINUTE_MS);
    await app.paidonce.destinations.resume("default");
    await app.waitUntilIdle();
    expect([handler.mock.calls.length, await app.getReviewReasons()]).toEqual([1, ["outcome_unknown"]]);
  });

  it("a key that is limited to one merchant pauses and resumes only that merchant's tasks", async () => {
    const app = await open(TWO_MERCHANTS);
    const post = (action: string, key?: string) => app.callApi("POST", `/v1/destinations/default/${action}`, {}, key);
    const getReferences = () => app.delivered.map(({ order }) => order.reference);
    expect((await post("pause", ACME_KEY)).body.status).toBe("paused");
    await payOrders(app, ["theirs"], "acme", "acme");
    await payOrders(app, ["ours"]);
    expect(getReferences()).toEqual(["ours"]);
    expect(await getDestination(app)).toMatchObject({ status: "active", pausedMerchants: ["acme"] });
    expect(await getDestination(app, { merchant: "default" })).toMatchObject({
      pausedMerchants: [],
      backlog: { count: 0 },
    });
    await post("pause");
    expect((await post("resume", ACME_KEY)).status).toBe(409);
    await post("resume");
    await app.waitUntilIdle();
    expect(getReferences()).toEqual(["ours"]);
    await post("resume", ACME_KEY);
    await app.waitUntilIdle();
    expect(getReferences()).toEqual(["ours", "theirs"]);
  });

  it("another merchant's destination does not exist for a limited key", async () => {
    const app = await open({ ...TWO_MERCHANTS, destinations: { ours: { handler: () => {}, merchant: "default" } } });
    expect((await app.callApi("POST", "/v1/destinations/ours/pause", {}, ACME_KEY)).status).toBe(404);
    expect((await app.callApi("GET", "/v1/destinations", undefined, ACME_KEY)).body.data).toEqual([]);
    expect((await app.callApi("POST", "/v1/destinations/ours/pause")).body.status).toBe("paused");
    expect((await app.paidonce.destinations.resume("ours", { merchant: "default" })).status).toBe("active");
  });
});

describeEachStore("pause and a concurrent claim", (open, store) => {
  // On SQLite the claim holds the write lock, so a pause cannot commit between its load and its write.
  it.runIf(store === "postgres")("a claim that was loaded before the pause does not commit after it", async () => {
    const app = await open({ start: false, delivers: false });
    await payOrders(app, ["o"]);
    const { paidonce: other } = await app.openReplica({ start: false, delivers: false });
    const context = await app.getContext();
    const { runSession } = context.store;
    vi.spyOn(context.store, "runSession").mockImplementationOnce((work) =>
      runSession((session) => {
        const write = async (batch) => {
          if (!session.locked) await other.destinations.pause("default");
          return session.write(batch);
        };
        return work({ ...session, write });
      }),
    );
    const [{ key }] = await listTasks(app);
    expect(
      await context.execute(claimTask({ merchant: "default", subject: "o", key }), { background: true }),
    ).toBeUndefined();
    expect(await listTasks(app)).toMatchObject([{ status: "pending", attempts: 0 }]);
  });
});
