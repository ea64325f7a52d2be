import * as fc from "fast-check";
import { expect, it } from "vitest";
import { consumeToken, countTokens, SlidingWindow } from "../../../src/util/rate-limiter.js";

const START_TIME = 1_000_000;
const gaps = fc.array(fc.nat(300), { minLength: 1, maxLength: 100 });

it("a token bucket allows its capacity at once, and one more for each interval", () => {
  const bucket = { capacity: 5, intervalMs: 100 };
  const property = fc.property(gaps, (gapsMs) => {
    let [now, emptyAt, allowedCount] = [START_TIME, 0, 0];
    for (const gapMs of gapsMs) {
      now += gapMs;
      for (; countTokens(bucket, emptyAt, now) >= 1; allowedCount++) emptyAt = consumeToken(bucket, emptyAt, now);
    }
    expect(allowedCount).toBe(5 + Math.floor((now - START_TIME - gapsMs[0]) / 100));
  });
  fc.assert(property, { seed: 1 });
});

it("a sliding window schedules each event as early as its limit allows", () => {
  const property = fc.property(gaps, (gapsMs) => {
    const window = new SlidingWindow(3, 1000);
    const times: number[] = [];
    let now = START_TIME;
    for (const gapMs of gapsMs) {
      now += gapMs;
      const time = window.getAvailableAt(now);
      expect(time).toBe(Math.max(now, (times.at(-3) ?? 0) + 1000));
      window.recordEvent(time);
      times.push(time);
    }
  });
  fc.assert(property, { seed: 1 });
});
