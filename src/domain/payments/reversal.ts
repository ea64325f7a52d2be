import type { ReversalFact } from "../model/fact.js";
import type { Payment, Reversal } from "../model/rows.js";
import {
  type Amount,
  addAmounts,
  getMaxAmount,
  getMinAmount,
  isLess,
  subtractAmounts,
  sumAmounts,
  ZERO,
} from "../money/amount.js";

type Reversible = Pick<Payment, "amount" | "reversals">;

const STEPS = { noted: 0, taken: 1, undone: 2 };
const getStep = (reversal: ReversalFact): number => reversal.step ?? STEPS[reversal.state];

function getReversalKey({ kind, id, incrementId, amount }: ReversalFact): string {
  if (incrementId !== undefined) return `${kind} increment ${incrementId}`;
  return id === undefined ? `${kind} total ${amount ?? "all"}` : `${kind} id ${id}`;
}

/** The result is independent of the order of `reports`. Returns the same array if they add nothing. */
export function mergeReversals(existing: Reversal[], reports: readonly ReversalFact[]): Reversal[] {
  if (reports.length === 0) return existing;
  const byKey = new Map(existing.map((reversal) => [getReversalKey(reversal), reversal]));
  let changed = false;
  for (const report of reports) {
    const key = getReversalKey(report);
    const stored = byKey.get(key);
    const next = stored ? mergeReport(stored, report) : report;
    if (next === stored) continue;
    byKey.set(key, next);
    changed = true;
  }
  return changed ? [...byKey.keys()].sort().map((key) => byKey.get(key) as Reversal) : existing;
}

function mergeReport(stored: Reversal, report: ReversalFact): Reversal {
  const stepDifference = getStep(report) - getStep(stored) || STEPS[report.state] - STEPS[stored.state];
  if (stepDifference < 0) return stored;
  // A provider may report `undone` twice. The operator's decision is kept.
  if (stepDifference > 0)
    return stored.decision && report.state === "undone" ? { ...report, decision: stored.decision } : report;
  const amount =
    stored.amount && report.amount ? getMaxAmount(stored.amount, report.amount) : (stored.amount ?? report.amount);
  // `at` is the latest report of a running total, and the earliest report of the state of a reversal with an id.
  const selectTime = stored.id === undefined ? Math.max : Math.min;
  const at =
    stored.at !== undefined && report.at !== undefined ? selectTime(stored.at, report.at) : (stored.at ?? report.at);
  return amount === stored.amount && at === stored.at ? stored : { ...stored, amount, at };
}

/** The predicates for whether a reversal counts as undone. */
const IS_UNDONE = {
  atProvider: ({ state }: Reversal): boolean => state === "undone",
  accepted: ({ decision }: Reversal): boolean => decision === "accepted",
  notDismissed: ({ state, decision }: Reversal): boolean => state === "undone" && decision !== "dismissed",
};
type UndoRule = keyof typeof IS_UNDONE;

/** One command reads the same totals several times. Arrays of reversals are immutable, so they are safe keys. */
const totalsCache = new WeakMap<Reversal[], Map<string, Amount>>();

function getTotal(payment: Reversible, kind: Reversal["kind"], rule: UndoRule): Amount {
  if (payment.reversals.length === 0) return ZERO;
  const totals = totalsCache.getOrInsertComputed(payment.reversals, () => new Map());
  return totals.getOrInsertComputed(`${kind} ${rule} ${payment.amount}`, () => computeTotal(payment, kind, rule));
}

/**
 * Reversals with ids and running totals describe the same money, so the larger sum applies. A total that was reported
 * before one of its refunds failed still includes that refund.
 */
function computeTotal(payment: Reversible, kind: Reversal["kind"], rule: UndoRule): Amount {
  const isUndone = IS_UNDONE[rule];
  const getAmount = (reversal: Reversal): Amount => reversal.amount ?? payment.amount ?? ZERO;
  const transfers = payment.reversals.filter((reversal) => reversal.kind === kind && reversal.state !== "noted");
  const effective = transfers.filter((reversal) => !reversal.unpaired && !isUndone(reversal));
  const unpairedUndone = transfers.filter((reversal) => reversal.unpaired && isUndone(reversal)).map(getAmount);
  let total = sumAmounts(effective.filter(({ id }) => id !== undefined).map(getAmount));
  // Running totals are visited latest first, so each one includes the failed refunds of the one before it.
  const runningTotals = getRunningTotals(effective, getAmount).sort((a, b) => (b.at ?? 0) - (a.at ?? 0));
  const getUndoTime = (reversal: Reversal): number => reversal.at ?? Number.MAX_SAFE_INTEGER;
  const undone = transfers
    .filter((reversal) => !reversal.unpaired && reversal.id !== undefined && isUndone(reversal))
    .sort((a, b) => getUndoTime(a) - getUndoTime(b));
  let included = ZERO;
  for (const running of runningTotals) {
    while (undone.length > 0 && getUndoTime(undone.at(-1) as Reversal) >= (running.at ?? 0))
      included = addAmounts(included, getAmount(undone.pop() as Reversal));
    total = getMaxAmount(total, subtractAmounts(getAmount(running), included));
  }
  return capAtPaymentAmount(getMaxAmount(subtractAmounts(total, sumAmounts(unpairedUndone)), ZERO), payment);
}

/** Increments form one total. It has the time of the first, since it still includes whatever was undone after that. */
function getRunningTotals(reversals: Reversal[], getAmount: (reversal: Reversal) => Amount): Reversal[] {
  const totals = reversals.filter(({ id, incrementId }) => id === undefined && incrementId === undefined);
  const increments = reversals.filter(({ incrementId }) => incrementId !== undefined);
  const [first] = increments.toSorted((a, b) => (a.at ?? 0) - (b.at ?? 0));
  return first ? [...totals, { ...first, amount: sumAmounts(increments.map(getAmount)) }] : totals;
}

/** Returns the disputes whose money is taken to be that of a refund of equal amount. Each refund matches one. */
export function findRefundedDisputes({ reversals }: Reversible): Reversal[] {
  const disputes = reversals.filter(({ mayBeRefunded, state }) => mayBeRefunded && state === "taken");
  if (disputes.length === 0) return disputes;
  const refunds = reversals.filter(({ kind, state, amount }) => kind === "refund" && state === "taken" && amount);
  return disputes.filter(({ amount }) => {
    const index = refunds.findIndex((refund) => refund.amount === amount);
    if (index >= 0) refunds.splice(index, 1);
    return index >= 0;
  });
}

const capAtPaymentAmount = (amount: Amount, payment: Reversible): Amount =>
  getMinAmount(amount, payment.amount ?? amount);

/** Returns the amount that is currently refunded, or disputed, at the provider. */
export function getReversedAtProvider(payment: Reversible, kind: Reversal["kind"]): Amount {
  return getTotal(payment, kind, "atProvider");
}

function getCombinedTotal(payment: Reversible, rule: UndoRule): Amount {
  if (payment.reversals.length === 0) return ZERO;
  const overlap = sumAmounts(findRefundedDisputes(payment).map(({ amount = ZERO }) => amount));
  const disputed = getMaxAmount(subtractAmounts(getTotal(payment, "dispute", rule), overlap), ZERO);
  return capAtPaymentAmount(addAmounts(getTotal(payment, "refund", rule), disputed), payment);
}

/**
 * Returns the amount treated as reversed. An undone reversal counts until an operator accepts it, even if `undone` is
 * reported first, so that the result is independent of the order of events.
 */
export function getReversedAmount(payment: Reversible): Amount {
  return getCombinedTotal(payment, "accepted");
}

export function isReversedInFull(payment: Payment): boolean {
  const reversed = getReversedAmount(payment);
  return reversed !== ZERO && reversed === payment.amount;
}

export const isAwaitingDecision = ({ state, decision }: Reversal): boolean => state === "undone" && !decision;

/** Returns the amount that accepting the undone reversals would restore, or undefined if it is zero. */
export function getRestorableAmount(payment: Payment): Amount | undefined {
  if (!payment.reversals.some(isAwaitingDecision)) return undefined;
  const reversed = getReversedAmount(payment);
  const reversedIfAccepted = getCombinedTotal(payment, "notDismissed");
  return isLess(reversedIfAccepted, reversed) ? subtractAmounts(reversed, reversedIfAccepted) : undefined;
}

/** Returns the most severe state of its disputes. A lost dispute stays `open`, since the money is still reversed. */
export function getDisputeState({ reversals }: Payment): "open" | "won" | "inquiry" | null {
  const states = reversals.filter(({ kind }) => kind === "dispute").map(({ state }) => state);
  if (states.includes("taken")) return "open";
  return states.includes("undone") ? "won" : states.length > 0 ? "inquiry" : null;
}
