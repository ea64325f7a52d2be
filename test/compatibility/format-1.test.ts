import { expect, test } from "vitest";
import { DAY_MS, HOUR_MS } from "./support/clock.ts";
import {
  describeDialects,
  expectRecordedResponses,
  FIXTURE_NAMES,
  loadFixture,
  openFixture,
  projectOnto,
} from "./support/fixtures.ts";

const MERCHANTS = ["default", "north"];
const isOrderMessage = ({ type }) => type !== "alert";
const sortByKey = (items) => items.toSorted((a, b) => a.key.localeCompare(b.key));

function getRecordedList({ recording }, name) {
  return MERCHANTS.flatMap((merchant) => recording.responses[`/v1/${name}?merchant=${merchant}`].body.data);
}

async function getCurrentList({ getResponse }, name) {
  const responses = await Promise.all(MERCHANTS.map((merchant) => getResponse(`/v1/${name}?merchant=${merchant}`)));
  return responses.flatMap(({ body }) => body.data);
}

async function replayAndSweep({ recording, postWebhook, paidonce }) {
  for (const webhook of recording.webhooks) expect(await postWebhook(webhook), webhook.body).toBe(200);
  const from = "2026-11-01T00:00:00Z";
  for (const options of [{}, { from }]) {
    await paidonce.sources.recover("mollie", options);
    await paidonce.sources.recover("gateway", { ...options, merchant: "north" });
  }
}

/** Requires the deliveries that the release made from the same database: each once, with the same key and message. */
function expectRecordedDeliveries({ deliveries, recording }) {
  const expected = sortByKey(recording.deliveries);
  const actual = sortByKey(deliveries.filter(({ body }) => isOrderMessage(body)));
  expect(actual.map((delivery, index) => projectOnto(delivery, expected[index]))).toEqual(expected);
}

describeDialects("a format 1 database", (dialect) => {
  const open = async (name) => openFixture(await loadFixture(dialect, name), name);

  test.for(FIXTURE_NAMES)("%s: returns the responses that the release returned", async (name) => {
    await expectRecordedResponses(await open(name));
  });

  test("does not enter restore mode when it is upgraded, or when it is opened again", async () => {
    const { paidonce } = await open("full");
    expect(await paidonce.restore.status()).toMatchObject({ active: false, restoredAt: null });
    await paidonce.stop();
    expect(await paidonce.restore.status()).toMatchObject({ active: false, restoredAt: null });
  });

  test("delivers, credits and reopens nothing when its webhooks are replayed and its sources are swept", async () => {
    const deployment = await open("full");
    // These three have no task yet. The next test settles them.
    deployment.providerData.mollie = deployment.providerData.mollie.filter(({ id }) => !/received|processing/.test(id));
    for (const text of ["/tr_received", "/tr_processing", "cart-waiting"])
      deployment.overrides.set(text, () => ({ status: 401 }));
    await replayAndSweep(deployment);

    expect(deployment.deliveries).toEqual([]);
    for (const name of ["tasks", "orders", "payments", "wallets", "reviews"]) {
      const expected = getRecordedList(deployment, name);
      expect(projectOnto(await getCurrentList(deployment, name), expected), name).toEqual(expected);
    }
    const { order } = await deployment.paidonce.why("ord-erased");
    expect(order).toMatchObject({ data: null, payments: [{ customer: null }] });
  });

  test("delivers its pending tasks once under their recorded keys, and a running task only after a review", async () => {
    const deployment = await open("full");
    const { paidonce, deliveries, runDueAfter } = deployment;
    await runDueAfter(2 * HOUR_MS);
    await replayAndSweep(deployment);
    await runDueAfter(2 * HOUR_MS);

    const recordedTasks = getRecordedList(deployment, "tasks");
    const pendingKeys = recordedTasks.filter(({ status }) => status === "pending").map(({ key }) => key);
    const deliveredKeys = deliveries
      .map(({ key }) => key)
      .filter((key) => recordedTasks.some((task) => task.key === key));
    expect(pendingKeys).toHaveLength(4);
    expect(deliveredKeys.toSorted()).toEqual(pendingKeys.toSorted());
    // Format 1 did not store the guarantee under which an attempt started, so even an idempotent one is not repeated.
    for (const reference of ["ord-interrupted", "ord-running"])
      expect((await paidonce.orders.get(reference)).tasks).toMatchObject([{ status: "unknown" }]);

    const { data: reviews } = await paidonce.reviews.list({ status: "open" });
    await paidonce.reviews.resolve(reviews.find(({ order }) => order === "ord-running").id, { action: "retry" });
    await runDueAfter(2 * HOUR_MS);
    expectRecordedDeliveries(deployment);
    expect(await paidonce.restore.status()).toMatchObject({ active: false });
  });

  test("resumes an unfinished sweep at its stored page", async () => {
    const { paidonce, requestUrls } = await open("full");
    await paidonce.sources.recover("mollie");
    expect(requestUrls.find((url) => url.startsWith("/mollie/v2/payments?"))).toContain("from=tr_synced");
    expect((await paidonce.sources.list()).data[1].recovery).toMatchObject({ failing: null });
  });

  test("clears a body that retention had skipped, once its review is resolved", async () => {
    const { paidonce, runDueAfter } = await open("full");
    const getBody = async () => (await paidonce.events.get("cards", "pi_underpaid evt_1")).body;
    await runDueAfter(2 * HOUR_MS);
    expect(await getBody()).toContain("ord-underpaid");
    const { data: reviews } = await paidonce.reviews.list({ status: "open" });
    await paidonce.reviews.resolve(reviews.find(({ reason }) => reason === "amount_mismatch").id, { action: "accept" });
    await runDueAfter(2 * HOUR_MS);
    expect(await getBody()).toBeNull();
    expect(await paidonce.orders.get("ord-underpaid")).toMatchObject({ status: "fulfilled" });
  });

  test.for([
    { name: "restore-pending", isActiveAfterOneDay: true },
    { name: "restore-dated", isActiveAfterOneDay: false },
  ])("$name: is in restore mode, and retries only the idempotent task", async ({ name, isActiveAfterOneDay }) => {
    const deployment = await open(name);
    const { paidonce, runDueAfter } = deployment;
    const restoredAt = "2026-12-01T12:00:00.000Z";
    expect(await paidonce.restore.status()).toMatchObject({ active: true, restoredAt });
    await runDueAfter(2 * HOUR_MS);
    await replayAndSweep(deployment);
    await runDueAfter(DAY_MS);

    expectRecordedDeliveries(deployment);
    const { tasks } = await paidonce.orders.get("ord-pending");
    expect(Object.fromEntries(tasks.map(({ destination, status }) => [destination, status]))).toEqual({
      default: "done",
      manual: "unknown",
    });
    expect(await paidonce.restore.status()).toMatchObject({ active: isActiveAfterOneDay, restoredAt });
  });
});
