import * as fc from "fast-check";
import { expect, test } from "vitest";
import { clearAlert, raiseAlert } from "../../../../src/domain/alerts/alert.js";
import { describeEachStore } from "../../../support/test-app.js";
import { openAppWithPager } from "./fixtures.js";

describeEachStore("a condition evaluated concurrently by two replicas", (open) => {
  test("alerts once each time it becomes true", async () => {
    const app = await openAppWithPager(open);
    const contexts = [await app.getContext(), await (await app.openReplica()).getContext()];
    let runCount = 0;
    const property = fc.asyncProperty(fc.array(fc.boolean(), { minLength: 2, maxLength: 8 }), async (states) => {
      const condition = { merchant: "default", kind: "backlog", source: `source-${runCount++}` } as const;
      for (const isActive of states) {
        const command = isActive ? raiseAlert(condition, "late") : clearAlert(condition);
        await Promise.all(contexts.map((context) => context.execute<unknown>(command, { background: true })));
      }
      for (const context of contexts) await context.waitUntilIdle();
      const risingEdges = states.filter((isActive, index) => isActive && !states[index - 1]);
      expect(app.alerts.filter(({ source }) => source === condition.source)).toHaveLength(risingEdges.length);
    });
    await fc.assert(property, { seed: 5, numRuns: 15 });
  });
});
