import { expect, test } from "vitest";
import { LINK_OFFERS } from "../../support/recovery.js";
import { describeEachStore } from "../../support/test-app.js";

const FAILING_METHODS = {
  throws() {
    throw new Error("The log is full.");
  },
  rejects: () => Promise.reject(new Error("The log is full.")),
};

describeEachStore("a user's logger", (open) => {
  test.for(Object.entries(FAILING_METHODS))("that %s affects no webhook and no delivery slot", async ([, write]) => {
    let runningCount = 0;
    const runningCounts: number[] = [];
    async function handler() {
      runningCounts.push(++runningCount);
      await new Promise(setImmediate);
      runningCount--;
    }
    const log = { debug: write, info: write, warn: write, error: write };
    const app = await open({ log, offers: LINK_OFFERS, destinations: { default: { handler, concurrency: 1 } } });
    // Each odd payment has the wrong amount, so its batch logs "review opened" after the commit.
    const responses = await Promise.all(
      Array.from({ length: 20 }, (_, index) =>
        app.postWebhook(
          app.signWebhook({ id: `${index + 1}`, providerKey: "42", amount: index % 2 ? "1.00" : "19.90" }),
        ),
      ),
    );
    await app.waitUntilIdle();
    expect(responses.map(({ status }) => status)).toEqual(Array(20).fill(200));
    expect(await app.getReviewReasons()).toHaveLength(10);
    expect(runningCounts).toEqual(Array(10).fill(1));
  });
});
