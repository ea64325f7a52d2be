import { expect, it, onTestFinished, vi } from "vitest";
import { WorkerSlots } from "../../../src/engine/jobs/worker-slots.js";

it("waits for quick jobs, backs off for slow ones, and resets once they are quick", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const slots = new WorkerSlots(() => 1);
  async function didWait(duringWait: () => unknown) {
    const waiting = slots.waitForRunningJobs();
    const waited = vi.getTimerCount() > 0;
    duringWait();
    await waiting;
    return waited;
  }

  expect(await didWait(() => {})).toBe(false);
  slots.markRunning();
  const waitedAt: number[] = [];
  for (let batch = 0; batch < 510; batch++) if (await didWait(() => vi.advanceTimersByTime(4))) waitedAt.push(batch);
  expect(waitedAt).toEqual([0, 2, 6, 14, 30, 62, 126, 254, 382]);

  for (let batch = 0; batch < 3; batch++) {
    expect(await didWait(() => slots.markFinished())).toBe(true);
    slots.markRunning();
  }
});
