import { HOUR_MS } from "../../util/time.js";
import type { Order, Payment } from "../model/rows.js";
import { getTermsMismatch } from "../orders/terms.js";

const MAX_SUGGESTIONS = 3;
const MAX_GUESSES = 60;
/** Shorter references resemble each other by chance. */
const MIN_FUZZY_MATCH_LENGTH = 5;
const RECENT_ORDER_MS = HOUR_MS;

/** The weight of each match signal in an order's score. */
const WEIGHTS = { same_reference: 16, within_reference: 8, same_email: 6, near_reference: 4, fits: 3, just_before: 1 };
export type MatchSignal = keyof typeof WEIGHTS;
/** With a single price every open order matches the terms, so `fits` alone is below the threshold. */
const MIN_SCORE = WEIGHTS.fits + 1;

interface Suggestion {
  order: Order;
  signals: MatchSignal[];
}

const normalizeText = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const splitWords = (text: string): string[] => text.match(/[\p{L}\p{N}]+(?:[-_./][\p{L}\p{N}]+)*/gu) ?? [];

/** Returns the references that `input` may stand for, to look up orders of any age. */
export function guessReferences(input: string | null): string[] {
  const guesses = input === null ? [] : [input.trim(), ...splitWords(input)];
  const variants = new Set(guesses.flatMap((guess) => [guess, guess.toUpperCase(), guess.toLowerCase()]));
  return [...variants].slice(0, MAX_GUESSES);
}

/** Whether the strings differ by at most one substitution, insertion, deletion or adjacent transposition. */
function isWithinOneEdit(a: string, b: string): boolean {
  let prefixLength = 0;
  while (prefixLength < a.length && a[prefixLength] === b[prefixLength]) prefixLength++;
  const [x, y] = [a.slice(prefixLength), b.slice(prefixLength)];
  const isTransposition = x[0] === y[1] && x[1] === y[0] && x.slice(2) === y.slice(2);
  return isTransposition || x.slice(1) === y.slice(1) || x.slice(1) === y || x === y.slice(1);
}

function getReferenceSignal(input: string, reference: string): MatchSignal | undefined {
  const [actual, expected] = [normalizeText(input), normalizeText(reference)];
  if (expected === "") return undefined;
  if (actual === expected) return "same_reference";
  if (splitWords(input).some((word) => normalizeText(word) === expected)) return "within_reference";
  return expected.length >= MIN_FUZZY_MATCH_LENGTH && isWithinOneEdit(actual, expected) ? "near_reference" : undefined;
}

function getMatchSignals(payment: Payment, order: Order, input: string | null): MatchSignal[] {
  const ageMs = payment.occurredAt - order.createdAt;
  const signals: (MatchSignal | false | undefined)[] = [
    input !== null && getReferenceSignal(input, order.reference),
    payment.email !== null && order.terms.data?.toLowerCase().includes(JSON.stringify(payment.email)) && "same_email",
    !getTermsMismatch(payment, order.terms) && "fits",
    // Providers' timestamps have a resolution of one second.
    ageMs > -1000 && ageMs <= RECENT_ORDER_MS && "just_before",
  ];
  return signals.filter((signal) => typeof signal === "string");
}

/**
 * Returns the most likely open orders for a held payment, best first, as hints for an operator. If the payment's
 * reference matches an order exactly (`matchedReference`), similar references score nothing.
 */
export function suggestOrders(
  payment: Payment,
  candidates: readonly Order[],
  matchedReference: string | null,
): Suggestion[] {
  const input = matchedReference === null ? payment.reference : null;
  const getScore = ({ signals }: Suggestion): number => signals.reduce((sum, signal) => sum + WEIGHTS[signal], 0);
  const getTimeDistanceMs = ({ order }: Suggestion): number => Math.abs(payment.occurredAt - order.createdAt);
  return [...new Map(candidates.map((order) => [order.reference, order])).values()]
    .filter(({ status, reference }) => status === "open" && reference !== matchedReference)
    .map((order) => ({ order, signals: getMatchSignals(payment, order, input) }))
    .filter((suggestion) => getScore(suggestion) >= MIN_SCORE)
    .sort((a, b) => getScore(b) - getScore(a) || getTimeDistanceMs(a) - getTimeDistanceMs(b))
    .slice(0, MAX_SUGGESTIONS);
}
