import { PaidOnceError } from "../../util/errors.js";
import { enqueueBacklog } from "../backlogs/enqueue.js";
import type { Backlog } from "../model/backlog.js";
import { getSource } from "../model/config.js";
import type { Offer, Payment } from "../model/rows.js";
import { reclaimForOffer } from "../payments/set-aside.js";
import { rematchPayments, settlePayment } from "../payments/settle.js";
import { type Command, mapResult, mapWithBatchedLoads } from "../unit-of-work/command.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { isAwaitingMatch } from "./register.js";
import { areTermsEqual, assertDeliverable } from "./terms.js";

export type OfferDraft = Omit<Offer, "createdAt" | "lockVersion">;

const COMPARED_FIELDS = ["source", "providerKey", "validFrom", "validUntil", "origin"] as const;

function canMatchSamePayment(a: OfferDraft, b: OfferDraft): boolean {
  const periodsOverlap =
    (a.validFrom ?? 0) < (b.validUntil ?? Infinity) && (b.validFrom ?? 0) < (a.validUntil ?? Infinity);
  return periodsOverlap && a.terms.currency === b.terms.currency && a.terms.network === b.terms.network;
}

/** The maximum number of payments that one command matches again, over all its offers. The rest are queued. */
const MAX_INLINE_PAYMENTS = 250;

export interface PutOfferResult {
  offer: Offer;
  created: boolean;
  /** Present if its waiting payments were queued instead of matched. */
  backlog?: Backlog;
}

export class OfferConflictError extends PaidOnceError {
  constructor(
    readonly offerId: string,
    otherId: string,
  ) {
    const message = `Offer ${JSON.stringify(otherId)} has the same key, currency and network at the same time. End it with validUntil, or replace it.`;
    super("conflict", message, { field: "providerKey" });
  }
}

/** Registers or replaces an offer, and settles the payments that were waiting for it. */
export function putOffer(draft: OfferDraft): Command<PutOfferResult> {
  return mapResult(replaceOffers([draft], []), ([result]) => result as PutOfferResult);
}

/**
 * Removes and saves offers atomically. Overlaps are checked, and payments matched, only after all are saved. Later
 * payments on a removed offer's key are held as `unknown_reference`; its existing orders remain.
 */
export function replaceOffers(
  drafts: readonly OfferDraft[],
  removed: readonly Pick<Offer, "merchant" | "id">[],
): Command<PutOfferResult[]> {
  return {
    prefetch(uow) {
      for (const { merchant, id } of [...removed, ...drafts]) uow.prefetchRows("offer", merchant, id);
      for (const { source, providerKey } of drafts) uow.prefetchRows("offersWithKey", source, providerKey);
    },
    apply(uow) {
      for (const { merchant, id } of removed) {
        const offer = uow.findRow("offer", merchant, id);
        if (!offer) continue;
        uow.exclusive = true;
        uow.deleteRow("offers", offer);
      }
      const saved = drafts.map((draft) => saveOffer(uow, draft));
      for (const { offer, changed } of saved) if (changed) checkOverlap(uow, offer);
      let remainingCount = MAX_INLINE_PAYMENTS;
      const waitsByOffer = mapWithBatchedLoads(saved, ({ offer, changed }) =>
        changed ? uow.findRows("waits", offer.source, offer.providerKey) : [],
      );
      return mapWithBatchedLoads([...saved.entries()], ([index, { offer, created }]): PutOfferResult => {
        const { merchant, source, providerKey } = offer;
        const waits = waitsByOffer[index] ?? [];
        if (waits.length === 0) return { offer, created };
        if (waits.length > remainingCount || uow.isTruncated("waits", source, providerKey)) {
          const backlog = enqueueBacklog(uow, { merchant, kind: "offer", source, value: providerKey });
          return { offer, created, backlog };
        }
        remainingCount -= waits.length;
        const payments = mapWithBatchedLoads(waits, ({ paymentId }) => uow.findRows("payment", source, paymentId));
        releaseForOffer(uow, payments.flat());
        return { offer, created };
      });
    },
  };
}

function saveOffer(uow: UnitOfWork, draft: OfferDraft): PutOfferResult & { changed: boolean } {
  assertDeliverable(uow.config, draft.merchant, draft.terms);
  const existing = uow.findRow("offer", draft.merchant, draft.id);
  const hasSameFields = existing && COMPARED_FIELDS.every((field) => existing[field] === draft[field]);
  if (hasSameFields && areTermsEqual(existing.terms, draft.terms))
    return { offer: existing, created: false, changed: false };
  uow.exclusive = true;
  const offer = { ...draft, createdAt: existing?.createdAt ?? uow.now, lockVersion: existing?.lockVersion ?? 0 };
  return { offer: uow.saveRow("offers", offer), created: !existing, changed: true };
}

function checkOverlap(uow: UnitOfWork, offer: Offer): void {
  const offers = uow.findRows("offersWithKey", offer.source, offer.providerKey);
  const other = offers.find((other) => other.id !== offer.id && canMatchSamePayment(other, offer));
  if (other) throw new OfferConflictError(offer.id, other.id);
}

/** Matches payments again that have a `Wait` on the key of a new or changed offer. */
export function releaseForOffer(uow: UnitOfWork, payments: readonly Payment[]): void {
  mapWithBatchedLoads(payments, (payment) => {
    const reclaimed = reclaimForOffer(uow, getSource(uow.config, payment.source), payment);
    if (reclaimed !== payment) settlePayment(uow, reclaimed);
  });
  rematchPayments(uow, payments.filter(isAwaitingMatch));
}
