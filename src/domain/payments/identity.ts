import { isRegistrableReference } from "../../util/keys.js";
import { type PaymentValues, pickAttributes } from "../model/attributes.js";
import type { SourceConfig } from "../model/config.js";
import type { Fact } from "../model/fact.js";
import type { Order, Payment, Via } from "../model/rows.js";
import { closeReviews, getPaymentSubject } from "../reviews/review.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { addConflict, createPayment, EXTRA_CAPTURE_CONFLICT, mergeFact, removeBuyer } from "./merge.js";
import { mergeReversals } from "./reversal.js";

/** `id` may be the payment's primary id or an alias. */
export function findPaymentById(uow: UnitOfWork, source: string, id: string): Payment | undefined {
  const alias = uow.findRow("alias", source, id);
  return uow.findRow("payment", source, id) ?? (alias && uow.findRow("payment", source, alias.paymentId));
}

/**
 * Creates a payment whose `id` may be an alias of another payment. `id` is also inserted into `aliases`, so that a
 * concurrent commit of that payment conflicts, and no dispute or import is left unattached.
 */
export function createPlaceholder(uow: UnitOfWork, source: SourceConfig, id: string, via: Via): Payment {
  uow.saveRow("aliases", { source: source.name, id, paymentId: id, lockVersion: 0 });
  return createPayment(source, id, via, uow.now);
}

/**
 * Returns the payment that `fact` refers to, or a new one, with the fact's aliases added. A shared alias does not make
 * two payments the same, since an invoice may have several payments.
 */
export function resolvePayment(
  uow: UnitOfWork,
  source: SourceConfig,
  fact: Fact,
  existing: Payment | undefined,
  via: Via,
): Payment {
  const { aliases = [] } = fact;
  const others = aliases
    .flatMap((id) => uow.findRow("payment", source.name, id) ?? [])
    .filter(({ id }) => id !== existing?.id);
  // An operator entered the payment under an id from the dashboard, which `fact` lists as an alias.
  const manualEntry = existing
    ? undefined
    : others.find((other) => other.via === "operator" && other.aliases.length === 0);
  const isIdFinal = fact.status === "succeeded" && via !== "operator";
  let payment =
    existing ??
    manualEntry ??
    (isIdFinal ? createPayment(source, fact.id, via, uow.now) : createPlaceholder(uow, source, fact.id, via));
  const duplicate = existing ? undefined : findDuplicateByAlias(uow, source, fact, via);
  if (duplicate) payment = addConflict(payment, `It may be payment ${duplicate.id}, under another id.`);
  if (fact.captureId !== undefined) payment = checkCapture(uow, payment, fact.captureId);
  for (const other of others) if (other !== manualEntry) payment = mergeDuplicatePayment(uow, payment, other);
  for (const id of manualEntry ? [fact.id, ...aliases] : aliases) payment = addAlias(uow, payment, id);
  return payment;
}

/** Captures are not summed, so each one after the first is a conflict, even if it has the same amount. */
function checkCapture(uow: UnitOfWork, payment: Payment, captureId: string): Payment {
  const { source, id: paymentId } = payment;
  const marker = `~captured ${paymentId}`;
  if (!uow.findRow("alias", source, marker)) {
    uow.saveRow("aliases", { source, id: marker, paymentId, lockVersion: 0 });
    return payment;
  }
  if (payment.aliases.includes(captureId)) return payment;
  return addConflict(payment, `${EXTRA_CAPTURE_CONFLICT} ${captureId}. Only its first capture is counted.`);
}

/** The maximum difference between the times that a provider's list and its webhook give for one payment. */
export const SAME_TIME_TOLERANCE_MS = 1000;

export const isListed = (via: Via): boolean => via === "sweep" || via === "sync";

/** A provider's list and its webhooks may use different ids for one payment, and round its time differently. */
export function findDuplicateByAlias(uow: UnitOfWork, source: SourceConfig, fact: Fact, via: Via): Payment | undefined {
  for (const id of fact.aliases ?? []) {
    const alias = uow.findRow("alias", source.name, id);
    const other = alias && uow.findRow("payment", source.name, alias.paymentId);
    if (other?.status !== "succeeded" || isListed(other.via) === isListed(via)) continue;
    if (fact.idUnconfirmed) return other;
    const isSameAmount = other.amount === fact.amount && other.currency === fact.currency;
    const isSameTime = fact.paidAt !== undefined && Math.abs(other.occurredAt - fact.paidAt) <= SAME_TIME_TOLERANCE_MS;
    if (isSameAmount && isSameTime && other.reference === (fact.reference ?? null)) return other;
  }
  return undefined;
}

/**
 * Applies until listed ids have been seen to equal webhook ids. A late webhook under another id is detected by the paid
 * order or by a shared alias. A payment with neither could be delivered twice, so it is held. `orders` are the orders
 * that the listed payments refer to.
 */
export function holdUnlessTraceable(fact: Fact, orders: readonly Order[], note: string): Fact {
  const references = orders.map(({ reference }) => reference).filter(isRegistrableReference);
  const isTraceable = fact.aliases?.length || references.some((reference) => reference === fact.reference);
  return fact.status === "succeeded" && !isTraceable ? { ...fact, status: "unclear", note } : fact;
}

/** Merges a record stored under an alias of `payment`, such as an import or a dispute that had only the charge id. */
function mergeDuplicatePayment(uow: UnitOfWork, payment: Payment, other: Payment): Payment {
  if (other.status === "succeeded" && other.setAside === "dismissed") return payment;
  if (other.status === "succeeded") return addConflict(payment, `It is also recorded as payment ${other.id}.`);
  if (other.reviews.length > 0) closeReviews(uow, other.merchant, getPaymentSubject(other));
  uow.deleteRow("payments", other);
  let merged: Payment = {
    ...mergeFact(payment, toFact(other), payment.via, uow.now),
    reversals: mergeReversals(payment.reversals, other.reversals),
    setAside: payment.setAside ?? (payment.order === null ? other.setAside : null),
  };
  if (merged.setAside === "elsewhere" || (other.details.erased && other.setAside !== "elsewhere"))
    merged = removeBuyer(merged);
  // The event that paid the order did not contain the imported id, so the payment can no longer be held.
  if (other.setAside === "served" && payment.order !== null) {
    const conflict = `It was imported as served under the id ${other.id}, so it may have been served twice.`;
    merged = addConflict(merged, conflict);
  }
  for (const id of [other.id, ...other.aliases]) {
    const alias = uow.findRow("alias", other.source, id);
    if (alias?.paymentId === other.id) uow.saveRow("aliases", { ...alias, paymentId: payment.id });
    merged = addAlias(uow, merged, id);
  }
  return merged;
}

/** Converts a placeholder to a fact. A Stripe session's reference and an invoice's price are stored under the invoice's id. */
function toFact(placeholder: Payment): Fact {
  const { id, providerKeys, details } = placeholder;
  const values: { [Name in keyof PaymentValues]: PaymentValues[Name] | undefined } = {
    amount: placeholder.amount ?? undefined,
    subtotal: placeholder.subtotal ?? undefined,
    currency: placeholder.currency ?? undefined,
    network: placeholder.network ?? undefined,
    reference: placeholder.reference ?? undefined,
    txHash: placeholder.txHash ?? undefined,
  };
  const note = details.unclear;
  const status = note === undefined ? placeholder.status : "unclear";
  return { id, status, note, providerKeys, ...values, ...pickAttributes(details) };
}

function addAlias(uow: UnitOfWork, payment: Payment, id: string): Payment {
  const { source } = payment;
  if (id === payment.id || payment.aliases.includes(id)) return payment;
  if (!uow.findRow("alias", source, id)) uow.saveRow("aliases", { source, id, paymentId: payment.id, lockVersion: 0 });
  return { ...payment, aliases: [...payment.aliases, id] };
}
