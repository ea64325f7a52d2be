// Text formatting of API results, shared by the CLI and the console.
import type { Action } from "../domain/model/review.js";
import type { EntryView, TaskView, TermsView } from "./schemas/records.js";
import type { StatusView } from "./status.js";

/** Control, bidirectional and zero-width characters allow terminal escape injection and spoofed references. */
const INVISIBLE_CHARACTERS = /[\p{Cc}\p{Surrogate}\p{Bidi_Control}\u200b\u2028\u2029\u2060\ufeff]/gu;

/** Escapes each invisible character as in `\u202e`, except those in `allowed`. */
export function escapeInvisibleCharacters(text: string, allowed = ""): string {
  return text.replace(INVISIBLE_CHARACTERS, (character) =>
    allowed.includes(character) ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export const isNonZero = (amount: string): boolean => /[1-9]/.test(amount);

export const formatSignedAmount = ({ amount }: EntryView): string => (amount.startsWith("-") ? amount : `+${amount}`);

/** "19.90", "at least 5.00", "5.00 to 10.00". */
export function formatExpectedAmount({ amount, minAmount, maxAmount }: TermsView): string {
  if (maxAmount === null) return amount ?? `at least ${minAmount ?? 0}`;
  return minAmount === null ? `at most ${maxAmount}` : `${minAmount} to ${maxAmount}`;
}

/** Null for a task that is `done`. */
export function getLastAttemptError({ status, log }: TaskView): string | null {
  return status === "done" ? null : (log.at(-1)?.detail ?? null);
}

export function isLastRequestRejected({ rejections: [last], lastWebhookAt }: StatusView["sources"][number]): boolean {
  return last !== undefined && last.at > (lastWebhookAt ?? "");
}

export const ACTION_DESCRIPTIONS: Record<Action, string> = {
  accept: "take it as it is, and deliver",
  assign: "let its payment pay another open order",
  dismiss: "close it and deliver nothing more; dismissing a task's review cancels its order",
  reprocess: "read and match its events again, with today's configuration",
  retry: "send its task to the destination again",
  mark_done: "record that its task was done, and send nothing",
};
