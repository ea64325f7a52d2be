import { expect, it, vi } from "vitest";
import { claimTask } from "../../../../src/domain/tasks/attempt.js";
import { DAY_MS, HOUR_MS, MINUTE_MS, START_TIME } from "../../../support/clock.js";
import { SIGNING_SECRET, startMockShop } from "../../../support/mock-server.js";
import { describeEachStore, TERMS, type TestApp } from "../../../support/test-app.js";

const getTask = async (app: TestApp) => (await app.paidonce.orders.get("o")).tasks[0];

async function payOrder(app: TestApp) {
  await app.paidonce.orders.put("o", TERMS);
  await app.sendPayment({ reference: "o" });
}

describeEachStore("a response after the effect", (open) => {
  it.each([401, 403, 404, 429])("manual: %i gives one effect and a review", async (status) => {
    const shop = await startMockShop((response) => response.writeHead(status).end());
    const app = await open({ destinations: { default: { url: shop.url, secret: SIGNING_SECRET } } });
    await payOrder(app);
    await app.advanceClock(DAY_MS);
    expect([shop.requests.length, await app.getReviewReasons()]).toEqual([1, ["outcome_unknown"]]);
  });

  it("verify: 404 leads to a call of verifyUrl, not to a repeat", async () => {
    const shop = await startMockShop((response, { path }) =>
      path === "/verify" ? response.end('{"done":true}') : response.writeHead(404).end(),
    );
    const destination = { url: shop.url, verifyUrl: `${shop.url}/verify`, secret: SIGNING_SECRET };
    const app = await open({ destinations: { default: { ...destination, guarantee: "verify" } } });
    await payOrder(app);
    await app.advanceClock(MINUTE_MS);
    expect([shop.requests.map(({ path }) => path), (await getTask(app)).status]).toEqual([["/", "/verify"], "done"]);
  });

  it.each([
    ["1.2345", 1235],
    [new Date(START_TIME + 2 * HOUR_MS).toUTCString(), 2 * HOUR_MS],
  ])("Retry-After: %s is obeyed", async (retryAfter, expectedMs) => {
    const shop = await startMockShop((response) => response.writeHead(503, { "retry-after": retryAfter }).end());
    const app = await open({ destinations: { default: { url: shop.url, secret: SIGNING_SECRET } } });
    await payOrder(app);
    expect(await getTask(app)).toMatchObject({
      status: "pending",
      nextAttemptAt: new Date(START_TIME + expectedMs).toISOString(),
    });
  });
});

describeEachStore("a handler call that exceeds its timeout", (open) => {
  /** Returns once the first call has timed out. Later calls return at once. */
  async function startSlowCall(guarantee: "verify" | "idempotent" | "manual") {
    const call = Promise.withResolvers<string>();
    const handler = vi.fn().mockReturnValueOnce(call.promise);
    const verify = guarantee === "verify" ? () => ({ done: false }) : undefined;
    const app = await open({ destinations: { default: { guarantee, verify, handler } } });
    await app.paidonce.orders.put("o", TERMS);
    await app.postWebhook(app.signWebhook({ reference: "o" }));
    await vi.waitUntil(() => handler.mock.calls.length === 1, { interval: 5 });
    app.clock.advanceBy(15_000);
    await app.waitUntilIdle();
    const settleCall = async (error?: Error) => {
      if (error) call.reject(error);
      else call.resolve("LIC-1");
      await new Promise(setImmediate);
      await app.waitUntilIdle();
    };
    return { app, handler, settleCall };
  }

  it.each(["verify", "idempotent", "manual"] as const)(
    "%s: no replica repeats it, and its result is recorded",
    async (guarantee) => {
      const { app, handler, settleCall } = await startSlowCall(guarantee);
      const replica = await app.openReplica();
      await app.paidonce.destinations.resume("default");
      await app.advanceClock(MINUTE_MS);
      await replica.waitUntilIdle();
      await settleCall();
      expect(await getTask(app)).toMatchObject({ status: "done", result: "LIC-1" });
      expect([handler.mock.calls.length, await app.getReviewReasons()]).toEqual([1, []]);
    },
  );

  it("a late failure is logged, and allows the next attempt", async () => {
    const { app, settleCall } = await startSlowCall("verify");
    await settleCall(new Error("connection reset"));
    await app.advanceClock(2000);
    expect((await getTask(app)).log).toMatchObject([
      { outcome: "in_doubt" },
      { outcome: "in_doubt", detail: "After the timeout: connection reset" },
      { outcome: "done" },
    ]);
  });

  it.each(["verify", "idempotent"] as const)(
    "%s: a review opens after five minutes, and a later result closes it",
    async (guarantee) => {
      const { app, handler, settleCall } = await startSlowCall(guarantee);
      await app.advanceClock(5 * MINUTE_MS);
      expect(await app.getReviewReasons()).toEqual(["outcome_unknown"]);
      await settleCall();
      expect([handler.mock.calls.length, (await getTask(app)).status, await app.getReviewReasons()]).toEqual([
        1,
        "done",
        [],
      ]);
    },
  );

  it("an operator's retry is delivered although the call never settles", async () => {
    const { app } = await startSlowCall("manual");
    await app.paidonce.reviews.resolve((await app.listOpenReviews())[0].id, { action: "retry" });
    await app.advanceClock(5 * MINUTE_MS);
    expect(await getTask(app)).toMatchObject({ status: "done", attempts: 2 });
  });

  it("idempotent: it is retried if its process has stopped", async () => {
    const { app } = await startSlowCall("idempotent");
    const restarted = await app.restart();
    await restarted.advanceClock(5 * MINUTE_MS);
    expect(await getTask(restarted)).toMatchObject({ status: "done", attempts: 2 });
  });

  it("a handler that obeys its signal is retried after the usual backoff", async () => {
    const handler = vi
      .fn()
      .mockImplementationOnce(
        ({ signal }) => new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason))),
      );
    const app = await open({ destinations: { default: { guarantee: "idempotent", handler } } });
    await app.paidonce.orders.put("o", TERMS);
    await app.postWebhook(app.signWebhook({ reference: "o" }));
    await vi.waitUntil(() => handler.mock.calls.length === 1, { interval: 5 });
    app.clock.advanceBy(15_000);
    await app.advanceClock(1000);
    expect((await getTask(app)).log).toMatchObject([{ outcome: "in_doubt" }, { outcome: "done" }]);
  });
});

describeEachStore("a guarantee that changes after a worker dies", (open) => {
  const createDestinations = (guarantee: string, keyTtl?: string) => ({
    default: {
      guarantee,
      keyTtl,
      handler: () => {},
      verify: guarantee === "verify" ? () => ({ done: false }) : undefined,
    } as never,
  });

  async function abandonAttempt(destinations: ReturnType<typeof createDestinations>) {
    const app = await open({ start: false, delivers: false, destinations });
    await payOrder(app);
    const name = { merchant: "default", subject: "o", key: (await getTask(app)).key };
    await (await app.getContext()).execute(claimTask(name), { background: true });
    app.clock.advanceBy(2 * HOUR_MS);
    return app;
  }

  async function getStatusAfterRestart(app: TestApp, destinations: ReturnType<typeof createDestinations>) {
    const restarted = await app.restart({ destinations });
    await restarted.waitUntilIdle();
    return (await getTask(restarted)).status;
  }

  it.each([
    ["manual", "idempotent", "unknown"],
    ["manual", "transactional", "unknown"],
    ["idempotent", "transactional", "unknown"],
    ["idempotent", "verify", "unknown"],
    ["idempotent", "manual", "unknown"],
    ["transactional", "idempotent", "done"],
    ["idempotent", "idempotent", "done"],
  ])("%s, then %s: the task is %s", async (before, after, expectedStatus) => {
    const app = await abandonAttempt(createDestinations(before));
    expect(await getStatusAfterRestart(app, createDestinations(after))).toBe(expectedStatus);
  });

  it("the shorter keyTtl applies", async () => {
    const app = await abandonAttempt(createDestinations("idempotent", "1h"));
    expect(await getStatusAfterRestart(app, createDestinations("idempotent"))).toBe("unknown");
  });

  it("a running attempt of format 1 counts as manual", async () => {
    const destinations = createDestinations("idempotent");
    const app = await abandonAttempt(destinations);
    const details = JSON.stringify({ originAt: START_TIME, startedAt: START_TIME });
    await (await app.getContext()).store.db.updateTable("tasks").set({ details }).execute();
    expect(await getStatusAfterRestart(app, destinations)).toBe("unknown");
  });
});
