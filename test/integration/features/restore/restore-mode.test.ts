import Stripe from "stripe";
import { expect, it } from "vitest";
import { markRestored } from "../../../../src/store/queries/restore.js";
import { runCliWithConfig } from "../../../support/cli-runner.js";
import { DAY_MS, HOUR_MS, MINUTE_MS, START_TIME, TestClock } from "../../../support/clock.js";
import { signInToConsole } from "../../../support/console-client.js";
import { createEmptyDatabase } from "../../../support/databases.js";
import { recordPaymentFact } from "../../../support/facts.js";
import {
  createLinkPayments,
  createMockPayment,
  LINK_OFFERS,
  openPayRequestApp,
  postPaymentWebhook,
  runSweep,
  startPayRequestSource,
  toIso,
} from "../../../support/recovery.js";
import { ADMIN_KEY, describeEachStore, SHOP, TERMS, type TestApp } from "../../../support/test-app.js";

const SUCCEEDED = { status: "succeeded", amount: "19.9", currency: "EUR" };
const OFFER_FACT = { ...SUCCEEDED, providerKeys: ["42"] };

/** A `manual` destination that records the id of each payment that it delivers. */
function createManualDestination(types = ["order.paid"]) {
  const deliveredIds: string[] = [];
  const handler = ({ payment, type }) => void deliveredIds.push(payment?.id ?? type);
  return { deliveredIds, destinations: { default: { handler, types } } as never };
}

async function restartAsRestored(app: TestApp, options = {}) {
  await markRestored((await app.getContext()).store);
  await app.paidonce.stop();
  app.clock.advanceBy(MINUTE_MS);
  const restored = await app.openReplica(options);
  await restored.waitUntilIdle();
  return restored;
}

describeEachStore("restore mode", (open, store) => {
  it("doubts undated payments until `restore finish`, however late they are resent", async () => {
    const { deliveredIds, destinations } = createManualDestination();
    const app = await restartAsRestored(await open({ offers: LINK_OFFERS, destinations }));
    await app.advanceClock(25 * HOUR_MS);
    await recordPaymentFact(app, { ...OFFER_FACT, id: "resent" });
    await recordPaymentFact(app, { ...OFFER_FACT, id: "dated", paidAt: app.clock.now() });
    expect([deliveredIds, await app.getReviewReasons()]).toEqual([["dated"], ["outcome_unknown"]]);

    expect(await app.paidonce.restore.finish({ note: "all resent" })).toMatchObject({ active: false });
    await recordPaymentFact(app, { ...OFFER_FACT, id: "undated" });
    await recordPaymentFact(app, { ...OFFER_FACT, id: "older than the restore", paidAt: START_TIME });
    expect([deliveredIds, await app.getReviewReasons()]).toEqual([
      ["dated", "undated"],
      Array(2).fill("outcome_unknown"),
    ]);
    expect((await app.paidonce.audit.list()).data).toMatchObject([{ action: "restore_finish", note: "all resent" }]);
  });

  it("doubts a payment for a registered order while no sweep can read the lost period", async () => {
    const { deliveredIds, destinations } = createManualDestination();
    const original = await open({ destinations });
    await original.paidonce.orders.put("ord-1", TERMS);
    const app = await restartAsRestored(original);
    await app.advanceClock(HOUR_MS);
    await recordPaymentFact(app, { ...SUCCEEDED, id: "second", reference: "ord-1", paidAt: app.clock.now() });
    expect([deliveredIds, await app.getReviewReasons()]).toEqual([[], ["outcome_unknown"]]);

    await app.paidonce.reviews.resolve((await app.listOpenReviews())[0].id, { action: "retry" });
    await app.waitUntilIdle();
    expect([deliveredIds, await app.getReviewReasons()]).toEqual([["second"], []]);
  });

  it("holds a second payment, and delivers new orders, once a sweep has read the lost period", async () => {
    const { deliveredIds, destinations } = createManualDestination();
    const { app: original, mock } = await openPayRequestApp(open, { destinations });
    for (const reference of ["ord-1", "ord-2"]) await original.paidonce.orders.put(reference, TERMS);
    mock.add(createMockPayment(1, { reference: "ord-1" }));
    const app = await restartAsRestored(original);
    await app.advanceClock(5 * MINUTE_MS);
    await app.advanceClock(MINUTE_MS);
    expect((await app.paidonce.restore.status()).sources).toEqual([
      { name: "shop", swept: true, webhookReceived: false },
    ]);
    await postPaymentWebhook(app, createMockPayment(2, { reference: "ord-1", paidAt: app.clock.now() }));
    await postPaymentWebhook(app, createMockPayment(3, { reference: "ord-2", paidAt: app.clock.now() }));
    expect([deliveredIds, await app.getReviewReasons()]).toEqual([["3"], ["already_paid", "outcome_unknown"]]);
  });

  it("lets a copy that receives no webhooks deliver nothing that its sweeps find", async () => {
    const { deliveredIds, destinations } = createManualDestination();
    const { app: original, mock } = await openPayRequestApp(open, { destinations });
    const copy = await restartAsRestored(original);
    await copy.advanceClock(DAY_MS);
    mock.add(createMockPayment(1, { providerKey: "42", paidAt: copy.clock.now() }));
    await runSweep(copy);
    expect([deliveredIds, await copy.getReviewReasons()]).toEqual([[], ["outcome_unknown"]]);

    await copy.advanceClock(MINUTE_MS);
    const paidAt = copy.clock.now();
    mock.add(
      createMockPayment(2, { providerKey: "42", paidAt }),
      createMockPayment(3, { providerKey: "42", paidAt: paidAt - 30_000 }),
    );
    await postPaymentWebhook(copy, createMockPayment(2, { providerKey: "42", paidAt }));
    await runSweep(copy);
    expect(deliveredIds).toEqual(["2", "3"]);
  });

  it("doubts a forwarded event, which may be a resent one", async () => {
    const { deliveredIds, destinations } = createManualDestination(["order.paid", "event.other"]);
    const sources = { shop: { provider: "stripe", secrets: ["whsec_restore"] } };
    const app = await restartAsRestored(await open({ sources, destinations }));
    await app.advanceClock(HOUR_MS);
    const body = JSON.stringify({ id: "evt_1", type: "customer.created", livemode: true, data: { object: {} } });
    const timestamp = app.clock.now() / 1000;
    const signature = Stripe.webhooks.generateTestHeaderString({ payload: body, secret: "whsec_restore", timestamp });
    await app.postWebhook({ headers: { "stripe-signature": signature }, body });
    await app.waitUntilIdle();
    expect([deliveredIds, await app.getReviewReasons()]).toEqual([[], ["outcome_unknown"]]);
  });

  it.each([
    ["dump", 1, []],
    ["schema_dump", 0, ["outcome_unknown"]],
  ] as const)("after a %s, runs a transactional handler %i times", async (reason, expectedCallCount, reasons) => {
    let callCount = 0;
    const destinations = { default: { guarantee: "transactional", handler: () => void callCount++ } } as const;
    const original = await open({ offers: LINK_OFFERS, destinations });
    await (await original.getContext()).store.enterRestoreMode(reason);
    const app = await restartAsRestored(original);
    await recordPaymentFact(app, { ...OFFER_FACT, paidAt: START_TIME });
    expect([callCount, await app.getReviewReasons()]).toEqual([expectedCallCount, reasons]);
  });

  it("alerts, and shows a banner that names `restore finish`, until the restore is finished", async () => {
    const { deliveredIds, destinations } = createManualDestination(["order.paid", "alert"]);
    const apiKeys = { ops: { key: ADMIN_KEY }, limited: { key: "key-of-one-merchant", merchant: "default" } };
    const original = await open({ destinations, apiKeys });
    const app = await restartAsRestored(original);
    const client = await signInToConsole(app, ADMIN_KEY);
    expect(deliveredIds).toEqual(["alert"]);
    expect(original.logEntries).toContainEqual(
      expect.objectContaining({ kind: "restore_mode", summary: expect.stringContaining("paidonce restore finish") }),
    );
    expect((await client.get("payments")).text).toContain("paidonce restore finish");
    expect((await app.callApi("GET", "/v1/restore")).body).toMatchObject({
      active: true,
      reason: "declared",
      restoredAt: toIso(START_TIME + MINUTE_MS),
    });

    expect((await app.callApi("POST", "/v1/restore/finish", undefined, "key-of-one-merchant")).status).toBe(403);
    expect((await app.callApi("POST", "/v1/restore/finish")).body).toMatchObject({ active: false });
    await app.advanceClock(MINUTE_MS);
    expect((await client.get("overview")).text).not.toContain("restore");
    expect(original.logEntries).toContainEqual(
      expect.objectContaining({ kind: "restore_mode", message: "alert cleared" }),
    );
  });

  it("is declared, shown and finished through the CLI, but not finished before a server has run", async () => {
    const config = { ...createEmptyDatabase(store), sources: { shop: SHOP } };
    await runCliWithConfig(config, "migrate");
    await runCliWithConfig(config, "migrate", "--restored");
    expect((await runCliWithConfig(config, "restore", "status")).stdout).toContain("is in restore mode");
    expect(await runCliWithConfig(config, "restore", "finish", "--yes")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("has not run on the restored database"),
    });
    await open({ ...config, clock: new TestClock(Date.now()) });
    expect((await runCliWithConfig(config, "restore", "finish", "--yes")).stdout).toContain("is not in restore mode");
  });
});

describeEachStore("a process that does not run the workers", (open) => {
  it("reports a refund that it records after a restore, as the server does", async () => {
    const { destinations } = createManualDestination();
    const server = await restartAsRestored(await open({ offers: LINK_OFFERS, destinations }), {
      start: false,
      delivers: false,
    });
    await recordPaymentFact(server, { ...OFFER_FACT, paidAt: START_TIME });
    await recordPaymentFact(server, { reversals: [{ kind: "refund", state: "taken" }] });
    expect(await server.getReviewReasons()).toEqual(["reversed_after_delivery"]);
  });

  it("learns the cut-over that a server stored after it opened the database", async () => {
    const app = await open({ start: false });
    await app.paidonce.orders.list();
    const server = await app.openReplica({ start: true });
    await server.sendPayment({ id: "1", reference: "ord-1" });
    await app.advanceClock(5000);
    await app.paidonce.orders.put("ord-1", TERMS);
    await app.waitUntilIdle();
    expect([app.delivered.length, await app.getReviewReasons()]).toEqual([1, []]);
  });
});

describeEachStore("a new database with an earlier `since`", (open) => {
  async function openAfter(delayMs: number, servedCsv?: string) {
    const { deliveredIds, destinations } = createManualDestination();
    const { mock, source } = await startPayRequestSource();
    mock.add(...createLinkPayments(3));
    const clock = new TestClock(START_TIME + delayMs);
    const app = await open({ sources: { shop: source }, offers: LINK_OFFERS, destinations, clock, start: false });
    if (servedCsv) await app.paidonce.import("served", servedCsv);
    await app.paidonce.start();
    await app.waitUntilIdle();
    return { app, mock, deliveredIds };
  }

  it("delivers none of the payments that a lost database may have delivered, and every later one", async () => {
    const { app, mock, deliveredIds } = await openAfter(HOUR_MS);
    expect([deliveredIds, await app.getReviewReasons()]).toEqual([[], Array(3).fill("outcome_unknown")]);
    expect((await app.listOpenReviews())[0].detail).toContain("older than the database");
    await app.advanceClock(MINUTE_MS);
    mock.add(createMockPayment(7, { providerKey: "42", paidAt: app.clock.now() }));
    await runSweep(app);
    expect(deliveredIds).toEqual(["7"]);
  });

  it("delivers none of them when the original `import served` is repeated days later", async () => {
    const { app, deliveredIds } = await openAfter(3 * DAY_MS, "id\n999\n");
    expect([deliveredIds, await app.getReviewReasons()]).toEqual([[], Array(3).fill("outcome_unknown")]);
  });

  it("delivers those that a switch-over did not import as served", async () => {
    const { app, deliveredIds } = await openAfter(HOUR_MS, "id\n1000\n");
    expect([deliveredIds.toSorted(), await app.getReviewReasons()]).toEqual([["1001", "1002"], []]);
  });
});
