import { MAX_ID_LENGTH } from "../../util/keys.js";
import { mergeAttributes } from "../model/attributes.js";
import type { SourceConfig } from "../model/config.js";
import type { Fact } from "../model/fact.js";
import type { Payment, PaymentDetails, StoredValues, Via } from "../model/rows.js";
import { findRefundedDisputes, isReversedInFull, mergeReversals } from "./reversal.js";

const STATUS_RANK = { pending: 0, failed: 1, succeeded: 2 };
const DATED_RANK = { unknown: 0, heard: 1, provider: 2 };
const COMPARED_FIELDS = ["amount", "currency", "network", "reference"] as const;

export function createPayment(source: SourceConfig, id: string, via: Via, now: number): Payment {
  return {
    source: source.name,
    id,
    merchant: source.merchant,
    aliases: [],
    status: "pending",
    amount: null,
    subtotal: null,
    currency: null,
    network: null,
    reference: null,
    providerKeys: [],
    occurredAt: now,
    dated: "unknown",
    email: null,
    txHash: null,
    details: {},
    reversals: [],
    order: null,
    setAside: null,
    reviews: [],
    dueAt: null,
    via,
    createdAt: now,
    lockVersion: 0,
  };
}

/** Merges `fact` into `existing`. Returns the same object if the fact adds nothing. */
export function mergeFact(existing: Payment, fact: Fact, via: Via, now: number): Payment {
  const merged = mergeFields(existing, fact, via, now);
  const payment = fact.conflict === undefined ? merged : addConflict(merged, fact.conflict);
  if (payment.reversals === existing.reversals) return payment;
  const disputes = findRefundedDisputes(payment);
  if (disputes.length === 0 || isReversedInFull(payment)) return payment;
  return disputes
    .map(({ id }) => `Dispute ${id} and a refund have the same amount, and are counted once. Check for a second debit.`)
    .reduce(addConflict, payment);
}

function mergeFields(existing: Payment, fact: Fact, via: Via, now: number): Payment {
  const isSuccess = fact.status === "succeeded";
  const conflict = isSuccess && existing.status === "succeeded" ? describeConflict(existing, fact) : undefined;
  const reversals = fact.reversals ? mergeReversals(existing.reversals, fact.reversals) : existing.reversals;
  if (conflict) return addConflict(reversals === existing.reversals ? existing : { ...existing, reversals }, conflict);

  // The values of the first success replace those reported while the payment was pending.
  const isFirstSuccess = isSuccess && existing.status !== "succeeded";
  const selectValue = <T>(stored: T | null, reported: T | undefined): T | null =>
    isFirstSuccess ? (reported ?? stored) : (stored ?? reported ?? null);
  const reported = fact.status === undefined || fact.status === "unclear" ? "pending" : fact.status;
  const status = STATUS_RANK[reported] > STATUS_RANK[existing.status] ? reported : existing.status;
  const details = mergeDetails(existing.details, fact, status);
  const email = details.customer?.email?.toLowerCase();
  const values: StoredValues = {
    amount: selectValue(existing.amount, fact.amount),
    subtotal: selectValue(existing.subtotal, fact.subtotal),
    currency: selectValue(existing.currency, fact.currency),
    network: selectValue(existing.network, fact.network),
    reference: selectValue(existing.reference, fact.reference),
    txHash: selectValue(existing.txHash, fact.txHash),
  };
  const next: Payment = {
    ...existing,
    ...values,
    status,
    providerKeys: mergeKeys(existing.providerKeys, fact.providerKeys),
    email: email !== undefined && email.length <= MAX_ID_LENGTH ? email : null,
    details,
    reversals,
    via: isFirstSuccess ? via : existing.via,
  };
  if (isSuccess) updateTime(next, fact.paidAt ?? now, getTimeOrigin(fact, via), isFirstSuccess);
  if (!details.found && !hasSameLookupInput(next, existing))
    next.details = { ...details, found: undefined, askingFailed: undefined };
  return isFirstSuccess || hasChangedField(next, existing) ? next : existing;
}

/** Whether `findOrder` would receive the same reference and provider keys for both payments. */
export function hasSameLookupInput(a: Payment, b: Payment): boolean {
  return a.reference === b.reference && a.providerKeys.length === b.providerKeys.length;
}

/** Removes the buyer's data, and prevents later facts from restoring it. */
export function removeBuyer(payment: Payment): Payment {
  return { ...payment, email: null, details: { ...payment.details, customer: undefined, erased: true } };
}

function getTimeOrigin(fact: Fact, via: Via): Payment["dated"] {
  if (fact.paidAt !== undefined) return "provider";
  return via === "webhook" || via === "operator" ? "heard" : "unknown";
}

/** Keeps the provider's earliest time, or without one the time at which success was first recorded. */
function updateTime(payment: Payment, at: number, dated: Payment["dated"], isFirstSuccess: boolean): void {
  if (isFirstSuccess) payment.occurredAt = at;
  else if (dated === "provider") payment.occurredAt = payment.dated === dated ? Math.min(payment.occurredAt, at) : at;
  if (isFirstSuccess || DATED_RANK[dated] > DATED_RANK[payment.dated]) payment.dated = dated;
}

function mergeDetails(existing: PaymentDetails, fact: Fact, status: Payment["status"]): PaymentDetails {
  const details = mergeAttributes(existing, existing.erased ? { ...fact, customer: undefined } : fact);
  if (status === "succeeded") return details.unclear === undefined ? details : { ...details, unclear: undefined };
  if (fact.status !== "unclear" || details.unclear !== undefined) return details;
  return { ...details, unclear: fact.note ?? "the provider's status is not a clear yes or no" };
}

function describeConflict(existing: Payment, fact: Fact): string | undefined {
  const fields = COMPARED_FIELDS.filter(
    (field) => existing[field] !== null && (fact[field] ?? existing[field]) !== existing[field],
  );
  const reported = fields.map(
    (field) => `${field} ${JSON.stringify(existing[field])}, then ${JSON.stringify(fact[field])}`,
  );
  return reported.length > 0 ? `The provider reported ${reported.join("; ")}.` : undefined;
}

/** A conflict is recorded once, so that a repeat of the same fact does not reopen its review. */
export function addConflict(payment: Payment, conflict: string): Payment {
  const { conflicts = [] } = payment.details;
  if (conflicts.includes(conflict)) return payment;
  return { ...payment, details: { ...payment.details, conflicts: [...conflicts, conflict] } };
}

/** Begins the stored conflict for a capture that is not included in the payment's amount. */
export const EXTRA_CAPTURE_CONFLICT = "It was captured again as";

export function getOpenConflict({ details }: Payment): string | undefined {
  return details.conflicts?.slice(details.conflictsDecided).join(" ") || undefined;
}

function mergeKeys(existing: string[], reported: string[] | undefined): string[] {
  const added = reported?.filter((key) => !existing.includes(key));
  return added?.length ? [...existing, ...added] : existing;
}

function hasChangedField(a: Payment, b: Payment): boolean {
  for (const field in a) if (a[field as keyof Payment] !== b[field as keyof Payment]) return true;
  return false;
}
