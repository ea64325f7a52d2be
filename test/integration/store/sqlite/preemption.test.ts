import { expect, test, vi } from "vitest";
import { MAX_WEBHOOK_BLOCK_MS } from "../../../../src/engine/commit/handler-preemption.js";
import { MINUTE_MS } from "../../../support/clock.js";
import { createEmptyDatabase } from "../../../support/databases.js";
import { openTestApp, TERMS } from "../../../support/test-app.js";
import { executeSql, useDatabase } from "./helpers.js";

/** Registers an order for each destination. Each handler inserts a licence, and its first call waits for `release()`. */
async function openWithBlockingHandlers(names: string[]) {
  const { database } = createEmptyDatabase("sqlite");
  executeSql(database, "CREATE TABLE licences (reference text)");
  const calls: { reference: string; tx; release(): void }[] = [];
  function handler({ tx, order: { reference } }) {
    tx.prepare("INSERT INTO licences VALUES (?)").run(reference);
    if (calls.some((call) => call.reference === reference)) return;
    return new Promise<void>((release) => calls.push({ reference, tx, release }));
  }
  const destinations = Object.fromEntries(
    names.map((name) => [name, { guarantee: "transactional", handler } as const]),
  );
  const app = await openTestApp({ database, destinations });
  for (const name of names) await app.paidonce.orders.put(name, { ...TERMS, destinations: [name] });
  await app.waitUntilIdle();
  await Promise.all(names.map((reference) => app.postWebhook(app.signWebhook({ reference }))));
  const waitForCall = (index: number) => vi.waitUntil(() => calls[index], { interval: 1 });
  await waitForCall(0);

  const execute = vi.spyOn(await app.getContext(), "execute");
  const countWebhooks = () => execute.mock.calls.filter(([, options]) => options?.bodyBytes > 0).length;
  /** Posts webhooks one at a time, and returns their responses once each is waiting for a commit. */
  async function queueWebhooks(count: number) {
    const responses: Promise<Response>[] = [];
    while (responses.length < count) {
      const expectedCount = countWebhooks() + 1;
      responses.push(app.postWebhook(app.signWebhook({ reference: `unknown-${expectedCount}` })));
      await vi.waitUntil(() => countWebhooks() === expectedCount, { interval: 1 });
    }
    return responses;
  }
  const getLicences = () => useDatabase(database, (db) => db.prepare("SELECT * FROM licences").pluck().all().sort());
  return { app, waitForCall, queueWebhooks, getLicences };
}

const getStatuses = async (responses: Promise<Response>[]) =>
  (await Promise.all(responses)).map(({ status }) => status);

test("three handlers that never return delay 20 webhooks by one second, and are rolled back and retried", async () => {
  const names = ["a", "b", "c"];
  const { app, waitForCall, queueWebhooks, getLicences } = await openWithBlockingHandlers(names);
  for (const index of names.keys()) {
    const { tx } = await waitForCall(index);
    const responses = await queueWebhooks(20);
    app.clock.advanceBy(MAX_WEBHOOK_BLOCK_MS);
    expect(await getStatuses(responses)).toEqual(Array(20).fill(200));
    expect(() => tx.exec("INSERT INTO licences VALUES ('late')")).toThrow("not open");
  }
  await app.advanceClock(MINUTE_MS);
  expect(getLicences()).toEqual(names);
  expect((await app.paidonce.orders.list({ status: "fulfilled" })).data).toHaveLength(3);
});

test("a slow handler commits if no webhook has waited for a second, and the webhooks commit before the next one", async () => {
  const { app, waitForCall, queueWebhooks, getLicences } = await openWithBlockingHandlers(["a", "b"]);
  app.clock.advanceBy(5 * MAX_WEBHOOK_BLOCK_MS);
  const responses = await queueWebhooks(5);
  app.clock.advanceBy(MAX_WEBHOOK_BLOCK_MS - 1);
  (await waitForCall(0)).release();
  expect(await getStatuses(responses)).toEqual(Array(5).fill(200));
  expect(getLicences()).toHaveLength(1);

  const secondCall = await waitForCall(1);
  app.clock.advanceBy(2 * MAX_WEBHOOK_BLOCK_MS);
  secondCall.release();
  await app.waitUntilIdle();
  expect(getLicences()).toEqual(["a", "b"]);
});
