// Detects one payment that a provider's list and its webhook report under different ids, with no alias in common.

import { computeDigest } from "../../util/keys.js";
import type { SourceConfig } from "../model/config.js";
import type { Fact } from "../model/fact.js";
import type { Payment, Via } from "../model/rows.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { findDuplicateByAlias, findPaymentById, isListed } from "./identity.js";

/** The maximum difference between the `paidAt` of a list row and of a webhook that may be the same payment. */
export const DUPLICATE_WINDOW_MS = 15_000;

const needsCheck = (fact: Fact): boolean => fact.idUnconfirmed === true && fact.status === "succeeded";

/** The id of an `aliases` row that records "a payment with these values was reported in this time bucket". */
function getFingerprint(fact: Fact, isFromList: boolean, time: number): string {
  const values = [fact.amount, fact.currency, fact.reference, fact.providerKeys?.[0]];
  return `~${isFromList ? "listed" : "webhook"} ${computeDigest(JSON.stringify(values))} ${Math.floor(time / DUPLICATE_WINDOW_MS)}`;
}

function getNearbyFingerprints(fact: Fact, isFromList: boolean, time: number): string[] {
  return [-1, 0, 1].map((offset) => getFingerprint(fact, isFromList, time + offset * DUPLICATE_WINDOW_MS));
}

export function prefetchFingerprints(uow: UnitOfWork, source: SourceConfig, fact: Fact): void {
  if (!needsCheck(fact)) return;
  for (const isFromList of [true, false])
    for (const id of getNearbyFingerprints(fact, isFromList, fact.paidAt ?? uow.now))
      uow.prefetchRows("alias", source.name, id);
}

/** Whether a listed `fact` has the values and time that would make it a duplicate of `payment`, under another id. */
export function isProbableDuplicate(fact: Fact, payment: Payment): boolean {
  return (
    fact.amount === payment.amount &&
    fact.currency === payment.currency &&
    (fact.reference ?? null) === payment.reference &&
    fact.providerKeys?.[0] === payment.providerKeys[0] &&
    Math.abs((fact.paidAt ?? Infinity) - payment.occurredAt) <= DUPLICATE_WINDOW_MS
  );
}

/** `unclear` and not a conflict: if it is a second purchase, a later sweep reports it as paid and so releases it. */
export function markAsProbableDuplicate(fact: Fact, otherId: string): Fact {
  const note =
    `it may be payment ${otherId} under another id, since amount, reference and time agree. ` +
    "It is released automatically once the provider's list shows that they are two payments.";
  return { ...fact, status: "unclear", note };
}

/** Returns `fact`, made `unclear` if it has `idUnconfirmed` and the other channel reported a payment with its values. */
export function holdProbableDuplicate(uow: UnitOfWork, source: SourceConfig, fact: Fact, via: Via): Fact {
  if (!needsCheck(fact)) return fact;
  const { name } = source;
  if (findPaymentById(uow, name, fact.id)?.status === "succeeded" || findDuplicateByAlias(uow, source, fact, via))
    return fact;
  const isFromList = isListed(via);
  const time = fact.paidAt ?? uow.now;
  for (const id of getNearbyFingerprints(fact, !isFromList, time)) {
    const other = uow.findRow("alias", name, id);
    if (other) return markAsProbableDuplicate(fact, other.paymentId);
  }
  // The absence of a webhook's fingerprint is a phantom read, which optimistic locking does not protect.
  if (isFromList) uow.exclusive = true;
  const id = getFingerprint(fact, isFromList, time);
  if (!uow.findRow("alias", name, id)) uow.saveRow("aliases", { source: name, id, paymentId: fact.id, lockVersion: 0 });
  return fact;
}
