import { sql } from "kysely";
import { LosslessNumber } from "lossless-json";
import pg from "pg";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";
import { expect, it, onTestFinished } from "vitest";
import { findFreePort } from "../../../../scripts/free-port.ts";
import { claimTask, finishAttempt } from "../../../../src/domain/tasks/attempt.js";
import { NotDone, Refused } from "../../../../src/index.js";
import { DAY_MS, HOUR_MS, MINUTE_MS, TestClock } from "../../../support/clock.js";
import { postgresUrl } from "../../../support/databases.js";
import { SIGNING_SECRET, startMockShop } from "../../../support/mock-server.js";
import { describeEachStore, SHOP, TERMS, type TestApp } from "../../../support/test-app.js";

async function payOrder(app: TestApp, reference = "o", terms = {}) {
  await app.paidonce.orders.put(reference, { ...TERMS, ...terms });
  await app.sendPayment({ reference });
}
const getTask = async (app: TestApp, reference = "o") => (await app.paidonce.orders.get(reference)).tasks[0];
const waitForever = () => new Promise(() => {});

describeEachStore("delivery to a URL", (open) => {
  it("is signed as in Standard Webhooks, carries the order's data exactly, and keeps the result", async () => {
    const shop = await startMockShop((response) => response.end('{"result":"LIC-123"}'));
    const app = await open({
      clock: new TestClock(Date.now()),
      destinations: { default: { url: shop.url, secret: SIGNING_SECRET } },
    });
    await app.paidonce.orders.put("o", {
      ...TERMS,
      data: { sku: "pro", user: new LosslessNumber("9007199254740993") },
    });
    await app.sendPayment({ id: "80417", reference: "o", email: "buyer@example.org" });
    const [{ body, headers }] = shop.requests;
    const now = new Date(app.clock.now()).toISOString();
    expect(new Webhook(SIGNING_SECRET).verify(body, headers as never)).toEqual({
      type: "order.paid",
      timestamp: now,
      data: {
        order: { merchant: "default", reference: "o", offer: null, data: { sku: "pro", user: expect.any(Number) } },
        payment: {
          source: "shop",
          id: "80417",
          ...TERMS,
          network: null,
          reference: "o",
          paidAt: now,
          customer: expect.objectContaining({ email: "buyer@example.org" }),
        },
      },
    });
    expect(body).toContain('"user":9007199254740993');
    expect(headers["idempotency-key"]).toBe(headers["webhook-id"]);
    expect(await getTask(app)).toMatchObject({
      key: headers["webhook-id"],
      status: "done",
      attempts: 1,
      result: "LIC-123",
    });
  });

  it("classifies each kind of response", async () => {
    const responses = {
      done: [[200], [204], [200, {}, "{broken"], [200, {}, "x".repeat(200_000)]],
      pending: [
        [429, { "retry-after": "1" }],
        [503, { "retry-after": "1" }],
      ],
      failed: [[422]],
      unknown: [
        [405],
        [200, { "content-type": "text/html" }, "\nFatal error: Uncaught Error"],
        [500],
        [503],
        [400],
        [409],
        [302, { location: "/elsewhere" }],
        [200, {}, "\ufeff\n<html>"],
        ["drop"],
      ],
    };
    const cases = Object.entries(responses).flatMap(([status, list]) =>
      list.map((mockResponse) => ({ status, mockResponse })),
    );
    const shop = await startMockShop((response, { body }) => {
      const [status, headers, text] = cases[JSON.parse(body).data.order.reference].mockResponse as [
        number | "drop",
        never,
        string,
      ];
      if (status === "drop") response.destroy();
      else response.writeHead(status, headers).end(text);
    });
    // One destination for each case, since consecutive failures open a circuit.
    const destination = { url: shop.url, secret: SIGNING_SECRET };
    const app = await open({ destinations: Object.fromEntries(cases.map((_, index) => [`d${index}`, destination])) });
    for (const [index, { status, mockResponse }] of cases.entries()) {
      await app.paidonce.orders.put(`${index}`, { ...TERMS, destinations: [`d${index}`] });
      await app.sendPayment({ reference: `${index}` });
      expect((await getTask(app, `${index}`)).status, JSON.stringify(mockResponse).slice(0, 60)).toBe(status);
    }
    expect(shop.requests).toHaveLength(cases.length);
  });

  it("counts no connection as not done, and no response as in doubt", async () => {
    const unresponsive = await startMockShop(() => {});
    const closed = `http://127.0.0.1:${await findFreePort()}`;
    const destinations = {
      default: { url: closed, secret: SIGNING_SECRET },
      unresponsive: { url: unresponsive.url, secret: SIGNING_SECRET, timeout: "500ms" },
    };
    const app = await open({ destinations });
    await payOrder(app, "o", { destinations: ["default", "unresponsive"] });
    expect((await app.paidonce.orders.get("o")).tasks).toMatchObject([
      { status: "pending", log: [{ outcome: "not_done" }] },
      { status: "unknown", log: [{ outcome: "in_doubt" }] },
    ]);
  });

  it("verify: after an attempt in doubt, calls verifyUrl and repeats only on `done: false`", async () => {
    const verifyResponses = [
      [500, "{}"],
      [200, '{"done":"false"}'],
      [200, '{"done":false}'],
      [200, '{"done":true,"result":"LIC-9"}'],
    ];
    const shop = await startMockShop((response, { path }) => {
      const [status, body] = path === "/verify" ? verifyResponses.shift() : [500, ""];
      response.writeHead(status as number).end(body);
    });
    const destination = {
      url: `${shop.url}/fulfil`,
      verifyUrl: `${shop.url}/verify`,
      secret: SIGNING_SECRET,
      guarantee: "verify",
    } as const;
    const app = await open({ destinations: { default: destination } });
    await payOrder(app);
    for (let round = 0; round < 5; round++) await app.advanceClock(MINUTE_MS);
    expect(shop.requests.map(({ path }) => path)).toEqual([
      "/fulfil",
      "/verify",
      "/verify",
      "/verify",
      "/fulfil",
      "/verify",
    ]);
    const task = await getTask(app);
    expect(task).toMatchObject({ status: "done", result: "LIC-9" });
    expect(JSON.parse(shop.requests[1].body)).toEqual({ key: task.key });
  });
});

describeEachStore("delivery to a handler", (open, store) => {
  const createFailingDestination = (error: () => Error, options = {}) => {
    const keys: string[] = [];
    const handler = ({ key }) => {
      keys.push(key);
      throw error();
    };
    return { keys, destinations: { default: { handler, ...options } } };
  };

  it("not done: backs off from a second to an hour, and opens a review after three days", async () => {
    const { keys, destinations } = createFailingDestination(() => new NotDone("out of stock"));
    const app = await open({ destinations });
    await payOrder(app);
    const delaysMs: number[] = [];
    for (let task = await getTask(app); task.nextAttemptAt; task = await getTask(app)) {
      delaysMs.push(Date.parse(task.nextAttemptAt) - app.clock.now());
      await app.advanceClock(delaysMs.at(-1));
    }
    expect([delaysMs.slice(0, 3), delaysMs.at(-1)]).toEqual([[1000, 2000, 4000], HOUR_MS]);
    expect(Math.floor(delaysMs.reduce((a, b) => a + b) / HOUR_MS)).toBe(72);
    expect([keys.length, new Set(keys).size]).toEqual([delaysMs.length + 1, 1]);
    expect(await app.getReviewReasons()).toEqual(["delivery_failed"]);
  });

  it.each([
    ["refused", () => new Refused("no such product"), "idempotent", "delivery_failed"],
    ["in doubt under manual", () => new Error("boom"), "manual", "outcome_unknown"],
  ])("%s: is not retried without an operator", async (_, error, guarantee, reason) => {
    const { keys, destinations } = createFailingDestination(error, { guarantee });
    const app = await open({ destinations });
    await payOrder(app);
    await app.advanceClock(DAY_MS);
    expect([keys.length, await app.getReviewReasons()]).toEqual([1, [reason]]);
  });

  it("idempotent: repeats after doubt only within keyTtl", async () => {
    const { keys, destinations } = createFailingDestination(() => new Error("boom"), {
      guarantee: "idempotent",
      keyTtl: "1h",
    });
    const app = await open({ destinations });
    await payOrder(app);
    await app.advanceClock(MINUTE_MS);
    await app.advanceClock(HOUR_MS);
    expect([keys.length, await app.getReviewReasons()]).toEqual([2, ["outcome_unknown"]]);
  });

  it("one step of two fails: the other is called once, and the order is fulfilled when both are done", async () => {
    const calls = { licence: 0, mail: 0 };
    const mail = () => {
      if (++calls.mail <= 3) throw new NotDone("mail is down");
    };
    const app = await open({
      destinations: { licence: { handler: () => `LIC-${++calls.licence}` }, mail: { handler: mail } },
    });
    await payOrder(app, "o", { destinations: ["licence", "mail"] });
    expect((await app.paidonce.orders.get("o")).status).toBe("paid");
    for (let round = 0; round < 4; round++) await app.advanceClock(MINUTE_MS);
    expect(calls).toEqual({ licence: 1, mail: 4 });
    expect(await app.paidonce.orders.get("o")).toMatchObject({
      status: "fulfilled",
      tasks: [{ result: "LIC-1" }, { attempts: 4 }],
    });
  });

  it("poison task: it ends in review and delays no other", async () => {
    const done: string[] = [];
    const handler = ({ order }) => void done.push(order.data.sku);
    const app = await open({ destinations: { default: { handler, guarantee: "idempotent", concurrency: 1 } } });
    await payOrder(app, "poison");
    await payOrder(app, "good", { data: { sku: "pro" } });
    expect(done).toEqual(["pro"]);
    await app.advanceClock(3 * DAY_MS);
    expect(await app.listOpenReviews()).toMatchObject([{ reason: "delivery_failed", order: "poison" }]);
  });

  it("a slow destination delays no other, is given no more than its concurrency, and is aborted at its timeout", async () => {
    const signals: AbortSignal[] = [];
    let onDelivered: () => void;
    const slow = { concurrency: 2, handler: ({ signal }) => signals.push(signal) && waitForever() };
    const app = await open({ destinations: { slow, default: { handler: () => onDelivered() } } });
    for (const reference of ["a", "b", "c", "d"]) {
      await app.paidonce.orders.put(reference, { ...TERMS, destinations: ["slow", "default"] });
      await new Promise<void>((resolve) => {
        onDelivered = resolve;
        app.postWebhook(app.signWebhook({ reference }));
      });
    }
    expect((await app.paidonce.status()).tasks.pending.count).toBe(2);
    expect(signals.map(({ aborted }) => aborted)).toEqual([false, false]);
    app.clock.advanceBy(15_000);
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
  });

  it("drains a backlog larger than a page, each task once, on two replicas", async () => {
    const app = await open({ start: false, delivers: false });
    const references = Array.from({ length: 1200 }, (_, n) => `o${n}`);
    await Promise.all(references.map((reference) => app.paidonce.orders.put(reference, TERMS)));
    for (let from = 0; from < references.length; from += 200) {
      const posts = references
        .slice(from, from + 200)
        .map((reference) => app.postWebhook(app.signWebhook({ reference })));
      for (const { status } of await Promise.all(posts)) expect(status).toBe(200);
    }
    expect(app.delivered).toEqual([]);
    const workers = await Promise.all([app.openReplica(), app.openReplica()]);
    await Promise.all(workers.map((worker) => worker.waitUntilIdle()));
    expect(app.delivered.map(({ order }) => order.reference).sort()).toEqual(references.sort());
  });

  it("stalled worker: its stale fencing token cannot overwrite the newer attempt", async () => {
    const app = await open({ start: false, delivers: false });
    await payOrder(app);
    const context = await app.getContext();
    const taskId = { merchant: "default", subject: "o", key: (await getTask(app)).key };
    const stalled = await context.execute(claimTask(taskId));
    expect(await context.execute(claimTask(taskId))).toBeUndefined();
    app.clock.advanceBy(25_000);
    const newer = await context.execute(claimTask(taskId));
    expect(await context.execute(finishAttempt(stalled, { outcome: "done", result: "old" }))).toBe(false);
    expect(await context.execute(finishAttempt(newer, { outcome: "done", result: "new" }))).toBe(true);
    expect(await getTask(app)).toMatchObject({ attempts: 2, result: "new" });
  });

  it("a removed destination sends its waiting and its later tasks to review", async () => {
    const before = await open({ destinations: createFailingDestination(() => new NotDone("down")).destinations });
    await payOrder(before, "waiting");
    await before.paidonce.orders.put("later", TERMS);
    await before.paidonce.stop();
    before.clock.advanceBy(MINUTE_MS);
    const app = await before.openReplica({ destinations: {} });
    await app.sendPayment({ reference: "later" });
    expect(await app.getReviewReasons()).toEqual(["delivery_failed", "delivery_failed"]);
    await expect(app.paidonce.orders.put("new", TERMS)).rejects.toThrow(/no destination is named "default"/);
  });

  it("without workers, a request tries its own task before it responds, and runDue does the rest", async () => {
    let calls = 0;
    const handler = () => {
      if (++calls === 1) throw new NotDone("cold");
    };
    const app = await open({ start: false, destinations: { default: { handler } } });
    await app.paidonce.orders.put("o", TERMS);
    await app.postWebhook(app.signWebhook({ reference: "o" }));
    expect(await getTask(app)).toMatchObject({ status: "pending", attempts: 1 });
    await app.advanceClock(MINUTE_MS);
    expect(calls).toBe(1);
    await app.paidonce.runDue();
    expect([calls, (await getTask(app)).status]).toEqual([2, "done"]);
  });

  it("without workers, offers need `since`", async () => {
    const offers = { pro: { ...TERMS, source: "shop", providerKey: "42" } };
    const app = await open({ start: false, offers });
    const response = await app.sendPayment({ providerKey: "42" });
    expect([response.status, (await response.json()).field]).toEqual([500, "sources.shop.since"]);
    await (
      await app.restart({ start: false, sources: { shop: { ...SHOP, since: "2027-01-01T00:00:00Z" } } })
    ).sendPayment({
      providerKey: "42",
    });
    expect(app.delivered).toHaveLength(1);
  });

  it("event.other goes once to the destinations that list it", async () => {
    const events = [];
    const app = await open({
      sources: { shop: { provider: "stripe", secrets: ["whsec_x"] } },
      destinations: {
        default: { handler: waitForever },
        audit: { types: ["event.other"], handler: ({ event }) => events.push(event) },
      },
    });
    const body = JSON.stringify({
      id: "evt_1",
      object: "event",
      type: "customer.created",
      livemode: true,
      created: 1,
      data: { object: {} },
    });
    const signature = Stripe.webhooks.generateTestHeaderString({
      payload: body,
      secret: "whsec_x",
      timestamp: app.clock.now() / 1000,
    });
    for (let n = 0; n < 2; n++) await app.postWebhook({ body, headers: { "stripe-signature": signature } });
    await app.waitUntilIdle();
    expect(events).toEqual([{ merchant: "default", source: "shop", type: "customer.created", body }]);
  });

  async function openTransactionalApp(handle: (run: (sql: string) => unknown, attempt: number) => unknown) {
    let attempt = 0;
    const getTableName = () => (store === "sqlite" ? "licences" : `${app.options.schema}.licences`);
    const handler = ({ tx }) =>
      handle((sql) => tx[store === "sqlite" ? "exec" : "query"](sql.replace("licences", getTableName())), ++attempt);
    const pool = store === "postgres" ? new pg.Pool({ connectionString: postgresUrl, max: 1 }) : undefined;
    onTestFinished(() => pool?.end());
    const app = await open({
      ...(pool && { database: pool }),
      destinations: { default: { guarantee: "transactional", handler } },
    });
    const { db } = (await app.getContext()).store;
    await sql.raw(`CREATE TABLE ${getTableName()} (n integer)`).execute(db);
    return { app, listRows: async () => (await sql.raw(`SELECT n FROM ${getTableName()}`).execute(db)).rows };
  }

  it("transactional: a failure rolls back and is retried, and the effect commits with the task, on one connection", async () => {
    const { app, listRows } = await openTransactionalApp(async (run, attempt) => {
      await run(`INSERT INTO licences VALUES (${attempt})`);
      if (attempt === 1) throw new Error("boom");
      return "row 2";
    });
    await payOrder(app);
    expect(await listRows()).toEqual([]);
    await app.advanceClock(MINUTE_MS);
    expect(await listRows()).toEqual([{ n: 2 }]);
    expect(await getTask(app)).toMatchObject({ status: "done", result: "row 2", everInDoubt: false });
  });

  it("transactional: revokes `tx` when the handler exceeds `timeout`", async () => {
    let onStarted: (run: (sql: string) => unknown) => void;
    const started = new Promise<(sql: string) => unknown>((resolve) => {
      onStarted = resolve;
    });
    const { app, listRows } = await openTransactionalApp(async (run) => {
      await run("INSERT INTO licences VALUES (1)");
      onStarted(run);
      await waitForever();
    });
    await app.paidonce.orders.put("o", TERMS);
    await app.postWebhook(app.signWebhook({ reference: "o" }));
    const run = await started;
    app.clock.advanceBy(15_000);
    await app.waitUntilIdle();
    expect(() => run("INSERT INTO licences VALUES (2)")).toThrow(/connection is not open|transaction has ended/);
    expect([await listRows(), (await getTask(app)).status]).toEqual([[], "pending"]);
  });

  // On PostgreSQL the statement is rejected before it is sent.
  it.runIf(store === "sqlite")("transactional: a handler that commits by itself is not run again", async () => {
    const { app, listRows } = await openTransactionalApp((run) => run("INSERT INTO licences VALUES (1); COMMIT"));
    await payOrder(app);
    await app.advanceClock(HOUR_MS);
    expect([await listRows(), await app.getReviewReasons()]).toEqual([[{ n: 1 }], ["delivery_failed"]]);
  });
});
