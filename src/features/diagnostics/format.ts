import type { Rejection } from "../../store/queries/rejections.js";

export const formatTimestamp = (time: number): string => new Date(time).toISOString();
export const quoteText = (text: string): string => JSON.stringify(text);
export const formatTimes = (count: number): string => (count === 1 ? "once" : `${count} times`);

/** Joins the non-empty parts, and ends each with a full stop. */
export function joinSentences(...parts: (string | false | null | undefined)[]): string {
  return parts.flatMap((part) => (part ? [/[.!?]$/.test(part) ? part : `${part}.`] : [])).join(" ");
}

const REJECTION_DESCRIPTIONS: Record<string, string> = {
  signature_missing: "no signature",
  signature_malformed: "a signature that is not in the provider's format",
  signature_wrong: "a signature that matches none of its secrets",
  too_large: "a body over 1 MiB",
  rate_limited: "too many unsigned requests",
};

export function describeRejection({ source, reason, count, skewSeconds }: Rejection): string {
  const cause =
    skewSeconds === null
      ? (REJECTION_DESCRIPTIONS[reason] ?? reason)
      : `a valid signature, but the clock is off by ${Math.abs(skewSeconds)} s (ours is ${skewSeconds > 0 ? "ahead" : "behind"})`;
  return `${source} rejected ${count === 1 ? "a request" : `${count} requests`} for ${cause}`;
}
