// Finds one provider payment under several source names, as after a rename. See `SourceConfig.siblings`.

import { getSource, type SourceConfig } from "../model/config.js";
import type { Payment } from "../model/rows.js";
import { formatMoney, ZERO } from "../money/amount.js";
import type { ReviewCause } from "../reviews/review.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { findPaymentById } from "./identity.js";
import { getReversedAmount, mergeReversals } from "./reversal.js";

/** A provider's list and its webhooks may give one payment times that differ by seconds. */
const TIME_TOLERANCE_MS = 60_000;
const NO_PAYMENTS: readonly Payment[] = [];

type PaymentIds = { id: string; aliases?: readonly string[] };

export function prefetchSiblingPayments(uow: UnitOfWork, { siblings }: SourceConfig, ids: PaymentIds): void {
  if (!siblings?.length) return;
  for (const sibling of siblings) {
    for (const paymentId of [ids.id, ...(ids.aliases ?? [])]) {
      uow.prefetchRows("payment", sibling, paymentId);
      uow.prefetchRows("alias", sibling, paymentId);
    }
  }
}

/** Returns the payments of sibling sources that have one of these ids. They may belong to another provider account. */
export function findSiblingPayments(uow: UnitOfWork, source: SourceConfig, ids: PaymentIds): readonly Payment[] {
  if (!source.siblings?.length) return NO_PAYMENTS;
  prefetchSiblingPayments(uow, source, ids);
  const paymentIds = [ids.id, ...(ids.aliases ?? [])];
  const payments = source.siblings.flatMap((name) => paymentIds.flatMap((id) => findPaymentById(uow, name, id) ?? []));
  return [...new Set(payments)];
}

/** `unknown`: the ids are equal but unique only per provider account, and one record has no amount to compare. */
function comparePayments(source: SourceConfig, payment: Payment, other: Payment): "same" | "different" | "unknown" {
  const hasGlobalIds = source.idScope !== source.name;
  const isComparable = payment.status === "succeeded" && other.status === "succeeded";
  if (hasGlobalIds && (payment.id === other.id || !isComparable)) return "same";
  if (!isComparable) return "unknown";
  const bothDated = payment.dated === "provider" && other.dated === "provider";
  const isSameTime = !bothDated || Math.abs(payment.occurredAt - other.occurredAt) <= TIME_TOLERANCE_MS;
  return isSameTime && payment.amount === other.amount && payment.currency === other.currency ? "same" : "different";
}

function findMatches(uow: UnitOfWork, payment: Payment, comparison: "same" | "unknown"): readonly Payment[] {
  const source = getSource(uow.config, payment.source);
  if (!source.siblings?.length) return NO_PAYMENTS;
  const others = findSiblingPayments(uow, source, payment);
  return others.filter((other) => comparePayments(source, payment, other) === comparison);
}

/** Returns the records of the same money in sibling sources. */
export const findCopies = (uow: UnitOfWork, payment: Payment): readonly Payment[] => findMatches(uow, payment, "same");

export interface Duplicate {
  detail: string;
  /** Whether an operator may still deliver it, because the other record was not delivered or may be another payment. */
  overridable: boolean;
}

/** Returns why the succeeded `payment` must not be delivered through its own source, or undefined if it may be. */
export function findDuplicate(uow: UnitOfWork, payment: Payment): Duplicate | undefined {
  const { name, idScope, siblings } = getSource(uow.config, payment.source);
  const allocated = { detail: "The same payment already pays an order through another source.", overridable: false };
  // Where a provider's ids are global, this covers other merchants too, and a unique index enforces it.
  if (idScope !== name && uow.findRow("orderPaidBy", idScope, payment.id)) return allocated;
  if (!siblings?.length) return undefined;
  const copies = findCopies(uow, payment);
  if (copies.some(({ order }) => order !== null)) return allocated;
  const served = [...copies, ...findMatches(uow, payment, "unknown")].find(({ setAside }) => setAside === "served");
  if (served) {
    const paidAfterImport = payment.dated === "provider" && payment.occurredAt > served.createdAt + TIME_TOLERANCE_MS;
    return {
      detail: `Payment ${served.id} was imported as served under the source "${served.source}".`,
      overridable: paidAfterImport && !copies.includes(served),
    };
  }
  const dismissed = copies.find(({ setAside, status }) => setAside === "dismissed" && status === "succeeded");
  return dismissed && { detail: `It was dismissed under the source "${dismissed.source}".`, overridable: true };
}

/**
 * Called when `payment` is allocated or has reversals. Both decisions depend on the absence of a sibling's row, which
 * no version check covers, so the commit excludes other writers. With global ids a unique index covers allocation.
 */
export function lockSiblings(uow: UnitOfWork, payment: Payment): void {
  const { name, idScope, siblings } = getSource(uow.config, payment.source);
  if (siblings?.length && (idScope === name || payment.reversals.length > 0)) uow.exclusive = true;
}

/** Returns `payment` with the reversals of `others` added, or the same object if they have no new one. */
export function addReversals(payment: Payment, others: readonly Payment[]): Payment {
  const reversals = others.reduce((merged, other) => mergeReversals(merged, other.reversals), payment.reversals);
  return reversals === payment.reversals ? payment : { ...payment, reversals };
}

/** Returns a review cause if `payment` has a reversal that may belong to a sibling's payment. */
export function getUnmatchedReversalCause(uow: UnitOfWork, payment: Payment): ReviewCause | undefined {
  const amount = getReversedAmount(payment);
  const isTakenInFull = payment.reversals.some(({ state, amount }) => state === "taken" && amount === undefined);
  if (amount === ZERO && !isTakenInFull) return undefined;
  const candidates = findMatches(uow, payment, "unknown");
  const other = candidates.find(({ status, setAside }) => status === "succeeded" && !setAside);
  if (!other) return undefined;
  const reversed = formatMoney(amount === ZERO ? null : amount, other.currency);
  return {
    reason: "reversed_after_delivery",
    detail: `A reversal of ${reversed} names payment ${payment.id}, which the source "${other.source}" recorded. If both sources are one provider account, resend the payment's webhook or take back what was delivered.`,
    order: other.order ?? undefined,
  };
}
