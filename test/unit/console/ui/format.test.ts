import { expect, it } from "vitest";
import { formatDuration, formatTimeOfDay } from "../../../../src/console/ui/format.js";
import { HOUR_MS } from "../../../support/clock.js";

it.each([
  [0, "0 ms"],
  [999, "999 ms"],
  [1000, "1 s"],
  [59_999.5, "59 s"],
  [60_000, "1 min"],
  [HOUR_MS - 1, "59 min"],
  [HOUR_MS, "1 h"],
  [48 * HOUR_MS - 1, "47 h"],
  [48 * HOUR_MS, "2 days"],
  [24_023 * HOUR_MS, "1,000 days"],
])("formats %d ms as %s", (milliseconds, expected) => {
  expect(formatDuration(milliseconds)).toBe(expected);
});

it("truncates the time of day in UTC, also in a six-digit year", () => {
  expect(formatTimeOfDay("2027-01-02T23:59:59.999Z", "minute")).toBe("23:59");
  expect(formatTimeOfDay("+010000-01-02T00:04:05.999Z", "second")).toBe("00:04:05");
});
