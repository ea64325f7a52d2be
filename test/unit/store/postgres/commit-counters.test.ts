import { expect, onTestFinished, test, vi } from "vitest";
import { CommitCounters } from "../../../../src/store/postgres/commit-counters.js";

function createObservedCounters() {
  vi.setSystemTime(1_800_000_000_000);
  onTestFinished(() => void vi.useRealTimers());
  const counters = new CommitCounters();
  counters.recordObservation();
  return {
    counters,
    advanceClock: (ms: number) => vi.setSystemTime(Date.now() + ms),
    async isCurrent() {
      let result: boolean;
      await counters.runCheck(async (isCurrent) => {
        result = isCurrent;
      });
      return result;
    },
  };
}

test("counters stay current through an outage in which checks fail or hang", async () => {
  const { counters, advanceClock, isCurrent } = createObservedCounters();
  for (let count = 0; count < 30; count++) {
    advanceClock(10_000);
    await expect(counters.runCheck(() => Promise.reject(new Error("ECONNREFUSED")))).rejects.toThrow("ECONNREFUSED");
  }
  advanceClock(10_000);
  void counters.runCheck(() => new Promise(() => {}));
  advanceClock(29_000);
  expect(await isCurrent()).toBe(true);
});

test("counters are not current after a suspension, until the database is observed again", async () => {
  const { counters, advanceClock, isCurrent } = createObservedCounters();
  advanceClock(21_000);
  expect([await isCurrent(), await isCurrent()]).toEqual([false, false]);
  counters.recordObservation();
  expect(await isCurrent()).toBe(true);
});
