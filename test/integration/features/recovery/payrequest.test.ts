import { expect, test } from "vitest";
import { markServed } from "../../../../src/domain/payments/record.js";
import { combineCommands } from "../../../../src/domain/unit-of-work/command.js";
import { DAY_MS, HOUR_MS, MINUTE_MS, START_TIME } from "../../../support/clock.js";
import { signEvent } from "../../../support/providers/payrequest/mock.js";
import {
  createLinkPayments,
  createMockPayment,
  getRecoveryStatus,
  openPayRequestApp,
  postPaymentWebhook,
  runSweep,
  toIso,
} from "../../../support/recovery.js";
import { describeEachStore, SHOP, TERMS } from "../../../support/test-app.js";

const YEAR_AGO = START_TIME - 365 * DAY_MS;

describeEachStore("recovery from PayRequest", (open) => {
  test("endpoint disabled: ten days without webhooks give 140 deliveries", async () => {
    const { app, mock } = await openPayRequestApp(open);
    for (let day = 0; day < 10; day++) {
      const sales = createLinkPayments(14, app.clock.now() + HOUR_MS);
      mock.add(...sales.map((payment) => ({ ...payment, id: `${day + 1}${payment.id}` })));
      await app.advanceClock(DAY_MS);
    }
    expect(new Set(app.delivered.map(({ key }) => key)).size).toBe(140);
    expect(app.delivered).toHaveLength(140);
    expect(await getRecoveryStatus(app)).toMatchObject({ recovered: 140, lastRecovered: 14, failing: null });
  });

  test("reused reference: last year's payment is skipped, and held when `from` covers it", async () => {
    const { app, mock } = await openPayRequestApp(open);
    mock.add(createMockPayment(7, { reference: "1042", paidAt: YEAR_AGO }));
    await app.paidonce.orders.put("1042", TERMS);
    expect(await runSweep(app)).toMatchObject({ asked: 1, recovered: 0 });
    const { body } = await app.callApi("POST", "/v1/sources/shop/recover", { from: toIso(YEAR_AGO) });
    expect(body).toMatchObject({ recovered: 1, payments: [{ id: "7", order: null, reviews: ["before_cutover"] }] });
    expect((await app.paidonce.orders.get("1042")).status).toBe("open");
    expect(app.delivered).toEqual([]);
  });

  test("switching over: one delivery and two reviews", async () => {
    const { app, mock } = await openPayRequestApp(open);
    const old = createLinkPayments(100, START_TIME - 30 * DAY_MS);
    const straddling = createMockPayment(5000, { reference: "opened-before", paidAt: START_TIME + MINUTE_MS });
    mock.add(...old, straddling);
    await (await app.getContext()).execute(combineCommands(old.slice(2).map(({ id }) => markServed("shop", id))));
    await app.paidonce.orders.put("opened-before", TERMS);
    await app.advanceClock(2 * MINUTE_MS);

    const from = toIso(START_TIME - 31 * DAY_MS);
    expect(await runSweep(app, { from })).toMatchObject({ listed: 101, recovered: 3 });
    expect(await runSweep(app, { from })).toMatchObject({ listed: 101, recovered: 0 });
    await Promise.all([...old, straddling].map((payment) => postPaymentWebhook(app, payment)));
    expect(app.delivered.map(({ order }) => order.reference)).toEqual(["opened-before"]);
    expect(await app.getReviewReasons()).toEqual(["before_cutover", "before_cutover"]);
  });

  test.each([
    ["a 401", { status: 401 }, "answered 401"],
    ["an unknown shape", { status: 200, body: '{"success":true,"data":{"items":[]}}' }, "unknown shape"],
  ])("sweep fails half-way, with %s: the cursor stays", async (_, reply, reason) => {
    const { app, mock } = await openPayRequestApp(open);
    mock.add(...createLinkPayments(130));
    mock.queuedResponses.push(undefined, reply);
    await app.advanceClock(3 * HOUR_MS);
    const failing = { since: toIso(START_TIME + 3 * HOUR_MS), count: 1, reason: expect.stringContaining(reason) };
    expect(await getRecoveryStatus(app)).toMatchObject({
      failing,
      readUntil: toIso(START_TIME),
      lastGoodAt: toIso(START_TIME),
    });
    expect(app.logEntries).toContainEqual(expect.objectContaining({ level: "error", message: "sweep failed" }));
    expect(app.delivered).toHaveLength(100);

    mock.queuedResponses.push(reply);
    expect(await app.callApi("POST", "/v1/sources/shop/recover")).toMatchObject({
      status: 502,
      body: { code: "provider_failed" },
    });
    await app.advanceClock(3 * HOUR_MS);
    expect(await getRecoveryStatus(app)).toMatchObject({
      failing: null,
      readUntil: toIso(START_TIME + 6 * HOUR_MS),
      recovered: 130,
    });
    expect(app.delivered).toHaveLength(130);
  });

  test("429, 500 and a dropped connection are retried within one sweep", async () => {
    const { app, mock } = await openPayRequestApp(open);
    mock.add(...createLinkPayments(1));
    mock.queuedResponses.push({ status: 500 }, "drop", { status: 429, headers: { "retry-after": "7" } });
    expect(await runSweep(app)).toMatchObject({ recovered: 1 });
    expect(app.clock.pacingDelaysMs).toEqual([500, 1000, 7000]);
  });

  test("a payment that is listed late is inside the next window", async () => {
    const { app, mock } = await openPayRequestApp(open);
    await app.advanceClock(5 * HOUR_MS);
    mock.add(...createLinkPayments(1, app.clock.now() - 50 * MINUTE_MS));
    await app.advanceClock(5 * MINUTE_MS);
    expect(app.delivered).toHaveLength(1);
  });

  test("a `from` that leaves a gap does not move the cursor, and an earlier `since` is read", async () => {
    const { app, mock } = await openPayRequestApp(open, { start: false });
    await runSweep(app);
    mock.add(
      ...createLinkPayments(1, START_TIME + HOUR_MS),
      createMockPayment(1, { providerKey: "42", paidAt: START_TIME - DAY_MS }),
    );
    app.clock.advanceBy(DAY_MS);
    expect(await runSweep(app, { from: toIso(START_TIME + 20 * HOUR_MS) })).toMatchObject({ recovered: 1 });
    expect((await getRecoveryStatus(app)).readUntil).toBe(toIso(START_TIME));
    expect(await runSweep(app)).toMatchObject({ from: toIso(START_TIME), recovered: 0 });

    const earlier = await app.restart({
      sources: { shop: { ...app.options.sources.shop, since: toIso(START_TIME - 2 * DAY_MS) } },
      start: false,
    });
    expect(await runSweep(earlier)).toMatchObject({ recovered: 1, from: toIso(START_TIME - 2 * DAY_MS) });
    expect(app.delivered).toHaveLength(2);
  });

  test("a dry run reports the outcomes, and writes nothing", async () => {
    const { app, mock } = await openPayRequestApp(open, { start: false });
    await app.paidonce.orders.put("ord-1", TERMS);
    mock.add(createMockPayment(1, { reference: "ord-1" }), createMockPayment(2, { reference: "nobody" }));
    const { body } = await app.callApi("POST", "/v1/sources/shop/recover", { dryRun: true });
    expect(body).toMatchObject({ recovered: 2, payments: [{ order: "ord-1" }, { reviews: ["unknown_reference"] }] });
    expect(await app.countRows()).toMatchObject({ payments: 0, tasks: 0, reviews: 0 });
    expect(await getRecoveryStatus(app)).toMatchObject({ lastRunAt: null, readUntil: null });
    expect((await app.callApi("POST", "/v1/sources/shop/recover", { dry_run: true })).status).toBe(400);
    expect((await app.callApi("POST", "/v1/sources/shop/recover", { from: toIso(START_TIME + DAY_MS) })).status).toBe(
      400,
    );
  });

  test("a late webhook with another id for a recovered payment is held, and stops recovery", async () => {
    const { app, mock } = await openPayRequestApp(open);
    mock.add(createMockPayment(901, { providerKey: "42" }));
    await runSweep(app);
    const event = {
      event: "payment.succeeded",
      data: { ...TERMS, id: 1, payment_link_id: 42, reference: "tr_901", paid_at: toIso(START_TIME) },
    };
    await app.postWebhook(signEvent(event, SHOP.secrets[0]));
    await app.waitUntilIdle();
    expect(app.delivered).toHaveLength(1);
    expect(await app.getReviewReasons()).toEqual(["conflicting_facts"]);
    await expect(runSweep(app)).rejects.toThrow("lists as 901");
  });
});
