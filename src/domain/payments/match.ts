import { isRegistrableReference } from "../../util/keys.js";
import { toIsoTime } from "../../util/time.js";
import { getSource } from "../model/config.js";
import type { Action } from "../model/review.js";
import type { Offer, Order, Payment } from "../model/rows.js";
import { getCreditWallet } from "../orders/fulfilment.js";
import { getTermsMismatch } from "../orders/terms.js";
import type { ReviewCause } from "../reviews/review.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { findDuplicate } from "./siblings.js";

type OrderDraft = Pick<Order, "merchant" | "reference" | "terms" | "expiresAt" | "offer">;

export function createOrder(draft: OrderDraft, now: number): Order {
  return {
    merchant: draft.merchant,
    reference: draft.reference,
    status: "open",
    terms: draft.terms,
    expiresAt: draft.expiresAt,
    offer: draft.offer,
    source: null,
    idScope: null,
    paymentId: null,
    details: {},
    createdAt: now,
    paidAt: null,
    fulfilledAt: null,
    lockVersion: 0,
  };
}

/** Returns the reference of the registered order that the payment specifies, if any. */
export function getOrderReference({ reference: reported, details }: Payment): string | undefined {
  const reference = details.found ?? (details.renewal ? null : reported);
  return reference && isRegistrableReference(reference) ? reference : undefined;
}

/** Returns the registered order for `payment`, or else a new, unsaved order for its offer. */
export function findCandidateOrder(uow: UnitOfWork, payment: Payment): Order | undefined {
  const { merchant } = payment;
  const reference = getOrderReference(payment);
  const order = reference === undefined ? undefined : uow.findRow("order", merchant, reference);
  if (order) return order;
  const offer = findOffer(uow, payment);
  if (!offer) return undefined;
  const draft = { merchant, reference: `~${payment.source}:${payment.id}`, offer: offer.id, terms: offer.terms };
  return createOrder({ ...draft, expiresAt: null }, uow.now);
}

/** A key can have an offer for each currency and network. If none matches, returns the closest, for the review. */
function findOffer(uow: UnitOfWork, payment: Payment): Offer | undefined {
  const { occurredAt } = payment;
  const valid = payment.providerKeys
    .flatMap((key) => uow.findRows("offersWithKey", payment.source, key))
    .filter(({ validFrom, validUntil }) => (validFrom ?? 0) <= occurredAt && occurredAt < (validUntil ?? Infinity));
  if (valid.length <= 1) return valid[0];
  const inCurrency = valid.filter(({ terms }) => terms.currency === payment.currency);
  const onNetwork = inCurrency.filter(({ terms }) => (terms.network ?? null) === payment.network);
  return onNetwork.find(({ terms }) => !getTermsMismatch(payment, terms)) ?? onNetwork[0] ?? inCurrency[0] ?? valid[0];
}

/** Returns why the succeeded `payment` cannot be allocated to `order`, or undefined if it can. */
export function getHoldReason(uow: UnitOfWork, payment: Payment, order: Order | undefined): ReviewCause | undefined {
  const duplicate = findDuplicate(uow, payment);
  if (duplicate && !duplicate.overridable) return { reason: "already_paid", detail: duplicate.detail };
  const cause: ReviewCause | undefined = duplicate
    ? { reason: "already_paid", detail: duplicate.detail }
    : (getCutoverCause(uow, payment, order) ??
      (order ? getOrderMismatch(payment, order) : getUnknownReferenceCause(uow, payment)));
  if (!cause) return undefined;
  const canAccept = order !== undefined && order.paymentId === null && getCreditWallet(order, payment) !== null;
  const actions: Action[] = canAccept ? ["accept", "assign", "reprocess"] : ["assign", "reprocess"];
  const reference = order?.offer === null ? order.reference : undefined;
  return { ...cause, actions, order: reference, offer: order?.offer ?? undefined };
}

function getCutoverCause(uow: UnitOfWork, payment: Payment, order: Order | undefined): ReviewCause | undefined {
  const { since } = getSource(uow.config, payment.source);
  if (payment.details.predatesImport || (order?.details.importedWithBacklog && payment.createdAt <= order.createdAt)) {
    const detail = "It arrived before its order was imported, so it may have been served already.";
    return { reason: "before_cutover", detail };
  }
  const isRegistered = order !== undefined && order.offer === null;
  if (payment.dated === "unknown") {
    // Only a registered order bounds the age of an undated payment. With no offer or `findOrder` either, it is held as
    // `unknown_reference`.
    if (isRegistered || (!order && !uow.config.findsOrders)) return undefined;
    const detail = "The provider gave no time of payment, so it may have been served before.";
    return { reason: "before_cutover", detail };
  }
  // Providers' timestamps have a resolution of one second.
  const cutover = isRegistered ? Math.min(since, order.createdAt - (order.createdAt % 1000)) : since;
  if (payment.occurredAt >= cutover) return undefined;
  const cutoverText = Number.isFinite(since) ? `the source's cut-over (${toIsoTime(since)})` : "the source was started";
  const detail = `Paid at ${toIsoTime(payment.occurredAt)}, before ${cutoverText}, so it may have been served already.`;
  return { reason: "before_cutover", detail };
}

/** An offer is not moved to a renamed source automatically: the new source may be another provider account. */
function describeOrphanedOffer(uow: UnitOfWork, { source, providerKeys }: Payment): string {
  const removed = getSource(uow.config, source).siblings?.filter((name) => uow.config.sources.get(name)?.removed) ?? [];
  const [offer] = removed.flatMap((name) => providerKeys.flatMap((key) => uow.findRows("offersWithKey", name, key)));
  if (!offer) return "";
  return ` Offer ${JSON.stringify(offer.id)} has it under the removed source "${offer.source}". If that source was renamed, put the offer again with source "${source}".`;
}

function getUnknownReferenceCause(uow: UnitOfWork, payment: Payment): ReviewCause {
  const { reference, providerKeys, details } = payment;
  const keys = providerKeys.map((key) => JSON.stringify(key)).join(" or ");
  const referenceText =
    reference === null ? "It has no reference" : `No order has the reference ${JSON.stringify(reference)}`;
  const order = details.renewal ? "It is a subscription renewal" : referenceText;
  const offer = keys ? `, and no offer valid then has the key ${keys}` : "";
  return { reason: "unknown_reference", detail: `${order}${offer}.${describeOrphanedOffer(uow, payment)}` };
}

function getOrderMismatch(payment: Payment, order: Order): ReviewCause | undefined {
  if (getCreditWallet(order, payment) === null)
    return { reason: "unknown_reference", detail: "It has no reference to name the wallet that its offer credits." };
  if (order.paymentId !== null)
    return { reason: "already_paid", detail: `The order is already paid by ${order.source} ${order.paymentId}.` };
  if (order.status === "cancelled") return { reason: "order_cancelled", detail: "The order was cancelled." };
  const mismatch = getTermsMismatch(payment, order.terms);
  // A sweep may record a payment days later, so `expiresAt` is compared with the time of payment.
  if (mismatch || order.expiresAt === null || payment.occurredAt <= order.expiresAt) return mismatch;
  const detail = `Paid at ${toIsoTime(payment.occurredAt)}; the order expired at ${toIsoTime(order.expiresAt)}.`;
  return { reason: "order_expired", detail };
}
