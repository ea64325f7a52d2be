import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, it } from "vitest";
import { Committer } from "../../../src/engine/commit/committer.js";
import { TaskClaimer } from "../../../src/engine/commit/task-claimer.js";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

it("does not retain acknowledged batches under sustained load", async () => {
  const session = { retry: false, load: async () => [], write: async () => {} };
  const resolveLater = (result) =>
    new Promise((resolve) => setImmediate(() => setImmediate(() => setImmediate(resolve, result))));
  const store = { hasAsyncWrites: true, runSession: (work) => work(session).then(resolveLater) };
  const claimer = new TaskClaimer({ merchants: [] });
  const committer = new Committer({ store, config: {}, now: () => 0, claimer, onCommit() {} });
  const results: WeakRef<object>[] = [];
  let retainedCount = Infinity;
  async function sendCommands() {
    while (results.length < 2000) {
      if (results.push(new WeakRef(await committer.submit({ apply: () => ({}) }, 1))) !== 1000) continue;
      // The first may only finish a collection that was in progress.
      collectGarbage();
      collectGarbage();
      retainedCount = results.filter((result) => result.deref()).length;
    }
  }
  await Promise.all(Array.from({ length: 64 }, sendCommands));
  // The batches in flight are alive, and V8's compiler may hold on to another.
  expect(retainedCount).toBeLessThan(400);
});
