import { expect, it, vi } from "vitest";
import { NotDone } from "../../../src/index.js";
import { findNonEmptyQueues } from "../../../src/store/queries/jobs.js";
import { START_TIME } from "../../support/clock.js";
import { describeEachStore, SHOP, TERMS } from "../../support/test-app.js";

const POLL_INTERVAL_MS = 2000;

describeEachStore("the job queue", (open) => {
  it("polls with as many statements for 30 sources and destinations as for one", async () => {
    async function countPollStatements(size: number) {
      const createEntries = (create) =>
        Object.fromEntries(Array.from({ length: size }, (_, index) => [`n${index}`, create(index)]));
      const app = await open({
        sources: createEntries((index) => ({ ...SHOP, secrets: [`secret-${index}`] })),
        destinations: createEntries(() => ({ handler() {} })),
      });
      const executeQuery = vi.spyOn(
        (await app.getContext()).store.db.getExecutor().constructor.prototype,
        "executeQuery",
      );
      await app.advanceClock(POLL_INTERVAL_MS);
      const count = executeQuery.mock.calls.length;
      executeQuery.mockRestore();
      return count;
    }
    // One poll for jobs, and one for backlogs.
    expect([await countPollStatements(1), await countPollStatements(30)]).toEqual([2, 2]);
  });

  it("finds each queue that has a job, with its first due time", async () => {
    const handler = () => Promise.reject(new NotDone("down"));
    const app = await open({
      destinations: { a: { handler }, b: { handler }, waitUntilIdle: { handler } },
      findOrder: () => Promise.reject(new Error("down")),
    });
    await app.paidonce.orders.put("ord-1", { ...TERMS, destinations: ["a", "b"] });
    await app.sendPayment({ reference: "ord-1" });
    await app.sendPayment({ reference: "unknown" });
    expect(await findNonEmptyQueues((await app.getContext()).store)).toEqual([
      { kind: "delivery", name: "a", dueAt: START_TIME + 1000 },
      { kind: "delivery", name: "b", dueAt: START_TIME + 1000 },
      { kind: "findOrder", name: "shop", dueAt: START_TIME + 1000 },
    ]);
  });

  it("polls again after its only running job fails, also if a poll found no free slot", async () => {
    const app = await open({ start: false, delivers: false });
    await app.paidonce.orders.put("ord-1", TERMS);
    await app.sendPayment({ reference: "ord-1" });
    const rejections: ((error: Error) => void)[] = [];
    const { jobs, background } = await app.getContext();
    const run = () => new Promise<void>((_, reject) => rejections.push(reject));
    jobs.register("delivery", "default", { concurrency: 1, claim: async (id) => id, run });
    jobs.open();
    jobs.startPolling();
    await vi.waitUntil(() => rejections.length === 1);
    app.clock.advanceBy(POLL_INTERVAL_MS);
    await vi.waitUntil(() => background.active.size === 1);
    rejections[0](new Error("the database is down"));
    await background.waitForActiveWork();
    app.clock.advanceBy(POLL_INTERVAL_MS);
    await expect.poll(() => rejections.length).toBe(2);
    rejections[1](new Error("the database is down"));
  });
});
