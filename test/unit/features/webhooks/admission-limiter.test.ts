import { setImmediate as waitForNextTurn } from "node:timers/promises";
import { expect, it } from "vitest";
import { AdmissionLimiter } from "../../../../src/features/webhooks/admission-limiter.js";

it("admits a flood in order, one group in each turn, and queues at most 32 groups", async () => {
  const limiter = new AdmissionLimiter();
  const admitted: number[] = [];
  const queued = Array.from({ length: 10_000 }, (_, n) =>
    limiter.waitForAdmission()?.then(() => admitted.push(n)),
  ).filter(Boolean);
  expect(queued).toHaveLength(32 * 96);
  for (let before = 0; before < queued.length; before = admitted.length) {
    await waitForNextTurn();
    expect(admitted.length - before).toBeLessThanOrEqual(96);
  }
  expect(admitted).toEqual(queued.map((_, n) => n));
  // A later request waits for its own turn, and does not join a group that was already admitted.
  const order: string[] = [];
  await Promise.all([
    waitForNextTurn().then(() => order.push("turn")),
    limiter.waitForAdmission()?.then(() => order.push("request")),
  ]);
  expect(order).toEqual(["turn", "request"]);
});
