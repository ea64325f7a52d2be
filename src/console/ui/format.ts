import { MAX_COUNTED_ROWS } from "../../api/index.js";
import { capitalize } from "../../util/text.js";

export type Tone = "success" | "warning" | "danger" | "info" | "neutral";

/** Formats `amount_mismatch` as "Amount mismatch". It keeps the API's words, so that users can search the docs for them. */
export const formatCode = (code: string): string => capitalize(code.replaceAll("_", " "));

export const formatNumber = (count: number): string => count.toLocaleString("en");

export const formatCount = (count: number, noun: string): string =>
  `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Appends "+" to a count that reached the store's cap. */
export const formatCappedCount = (count: number): string =>
  formatNumber(count) + (count >= MAX_COUNTED_ROWS ? "+" : "");

/** `time` is an ISO 8601 string, or milliseconds since the epoch. */
export const toUtc = (time: string | number): Temporal.ZonedDateTime =>
  new Date(time).toTemporalInstant().toZonedDateTimeISO("UTC");

const DAY_FORMAT = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
export const formatDay = (time: string): string => DAY_FORMAT.format(new Date(time));

export const formatTimeOfDay = (time: string, smallestUnit: "minute" | "second"): string =>
  toUtc(time).toPlainTime().toString({ smallestUnit });

/** Truncates to the largest unit, which is days from 48 hours on. */
export function formatDuration(milliseconds: number): string {
  const duration = Temporal.Duration.from({ milliseconds: Math.floor(milliseconds) });
  const { hours, minutes, seconds } = duration.round({ largestUnit: "hour" });
  if (hours >= 48) return formatCount(duration.round({ largestUnit: "day" }).days, "day");
  if (hours > 0) return `${hours} h`;
  if (minutes > 0) return `${minutes} min`;
  return seconds > 0 ? `${seconds} s` : `${milliseconds} ms`;
}
