// Detects a provider's payment that an operator has already entered under another id. Until a provider confirms an
// entry, `waits` rows index it by fingerprints of its amount, currency, reference and provider keys.

import { createCompoundKey } from "../../util/keys.js";
import type { Fact } from "../model/fact.js";
import type { Payment } from "../model/rows.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { addConflict } from "./merge.js";

type Money = Pick<Fact | Payment, "amount" | "currency">;
type MatchKeys = Pick<Fact | Payment, "reference" | "providerKeys">;

/**
 * Returns the fingerprints that an `entry` is stored under, or that a provider's `payment` looks up. Two different
 * references on one provider key are two purchases, so those have no fingerprint in common.
 */
function getFingerprints(role: "entry" | "payment", { amount, currency }: Money, keys: MatchKeys): string[] {
  const { reference, providerKeys = [] } = keys;
  const create = (kind: string, value: string): string =>
    `~entered ${createCompoundKey(`${amount} ${currency}`, kind, value)}`;
  const entryKind = reference ? "key with reference" : "key";
  const kinds = role === "entry" ? [entryKind] : reference ? ["key"] : ["key", "key with reference"];
  const fingerprints = kinds.flatMap((kind) => providerKeys.map((key) => create(kind, key)));
  return reference ? [create("reference", reference), ...fingerprints] : fingerprints;
}

export function prefetchManualEntries(uow: UnitOfWork, source: string, money: Money, keys: MatchKeys): void {
  for (const fingerprint of getFingerprints("payment", money, keys)) uow.prefetchRows("waits", source, fingerprint);
}

export function indexManualEntry(uow: UnitOfWork, entry: Payment): void {
  for (const providerKey of getFingerprints("entry", entry, entry))
    uow.saveRow("waits", { source: entry.source, providerKey, paymentId: entry.id, lockVersion: 0 });
}

export function unindexManualEntry(uow: UnitOfWork, entry: Payment): void {
  for (const fingerprint of getFingerprints("entry", entry, entry)) {
    const wait = uow.findRows("waits", entry.source, fingerprint).find(({ paymentId }) => paymentId === entry.id);
    if (wait) uow.deleteRow("waits", wait);
  }
}

/** Adds a conflict to `payment` if it matches an unconfirmed entry. Each entry holds at most one payment. */
export function holdIfEnteredManually(uow: UnitOfWork, payment: Payment): Payment {
  const { source, status, order, setAside, details } = payment;
  if (status !== "succeeded" || order !== null || setAside || details.manualEntryId !== undefined) return payment;
  prefetchManualEntries(uow, source, payment, payment);
  const [wait] = getFingerprints("payment", payment, payment).flatMap((key) => uow.findRows("waits", source, key));
  const entry = wait && uow.findRow("payment", source, wait.paymentId);
  if (!entry) return payment;
  unindexManualEntry(uow, entry);
  const conflict = `It may be payment ${entry.id}, which an operator entered with the same amount and the same reference or provider key. Dismiss it if they are one payment; accept it if they are two.`;
  return addConflict({ ...payment, details: { ...details, manualEntryId: entry.id } }, conflict);
}
