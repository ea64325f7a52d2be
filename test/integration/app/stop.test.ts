import { expect, test, vi } from "vitest";
import { LINK_OFFERS } from "../../support/recovery.js";
import { describeEachStore, TERMS } from "../../support/test-app.js";

const SENDER_COUNT = 64;
const MAX_REQUEST_COUNT = 20_000;

describeEachStore("stop()", (open) => {
  test("under load, every request gets 200 or 503, and each 200 is stored", async () => {
    const app = await open({ offers: LINK_OFFERS });
    const { store } = await app.getContext();
    const statuses: number[] = [];
    const acknowledgedIds: string[] = [];
    let requestCount = 0;
    let isStopped = false;
    async function sendRequests(senderIndex: number) {
      while (!isStopped && requestCount < MAX_REQUEST_COUNT) {
        const id = `${++requestCount}`;
        const isWebhook = senderIndex % 4 > 0;
        const { status } = await (isWebhook
          ? app.postWebhook(app.signWebhook({ id, providerKey: "42" }))
          : app.callApi("PUT", `/v1/orders/${id}`, TERMS));
        statuses.push(status === 201 ? 200 : status);
        if (isWebhook && status === 200) acknowledgedIds.push(id);
        // A real sender's next request arrives through the event loop.
        await new Promise(setImmediate);
      }
    }
    const senders = Promise.all(Array.from({ length: SENDER_COUNT }, (_, index) => sendRequests(index)));
    await vi.waitUntil(() => store.hasAsyncWrites && statuses.length > 200, { interval: 5, timeout: 20_000 });
    await app.paidonce.stop();
    isStopped = true;
    await senders;

    expect(requestCount).toBeLessThan(MAX_REQUEST_COUNT);
    expect(new Set(statuses)).toEqual(new Set([200, 503]));
    const { db } = (await app.getContext()).store;
    const storedIds = new Set((await db.selectFrom("payments").select("id").execute()).map(({ id }) => id));
    expect(acknowledgedIds.filter((id) => !storedIds.has(id))).toEqual([]);
  });

  test("a handler in flight can still call the API, while new webhooks get 503", async () => {
    const started = Promise.withResolvers<void>();
    const released = Promise.withResolvers<void>();
    async function handler() {
      started.resolve();
      await released.promise;
      await app.paidonce.orders.put("next", TERMS);
    }
    const app = await open({ offers: LINK_OFFERS, destinations: { default: { handler } } });
    await app.postWebhook(app.signWebhook({ id: "1", providerKey: "42" }));
    await started.promise;
    const stopped = app.paidonce.stop();
    expect((await app.postWebhook(app.signWebhook({ id: "2", providerKey: "42" }))).status).toBe(503);
    released.resolve();
    await stopped;
    expect((await app.paidonce.tasks.list()).data).toMatchObject([{ status: "done" }]);
    expect(await app.countRows()).toMatchObject({ payments: 1, orders: 2 });
  });
});
