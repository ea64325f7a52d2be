// Decides when a fact or an offer changes `Payment.setAside`.

import type { SourceConfig } from "../model/config.js";
import type { Fact } from "../model/fact.js";
import type { Payment } from "../model/rows.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { addConflict, removeBuyer } from "./merge.js";

export const LATE_OFFER_CONFLICT =
  "It was set aside because its reference lacks referencePrefix, but this source has an offer for it. Reprocess it to restore the buyer's data and deliver it.";
export const EARLY_DISMISSAL_CONFLICT = "It was dismissed before it succeeded, and nothing was delivered for it.";

export function isOurReference({ referencePrefix = "" }: SourceConfig, reference: string): boolean {
  return reference.startsWith(referencePrefix);
}

/** Whether `reference` has the prefix of another source that may share the provider account. */
function hasOtherSourcePrefix({ config }: UnitOfWork, source: SourceConfig, reference: string): boolean {
  return config.sources.values().some((other) => {
    if (other === source || !other.referencePrefix || !isOurReference(other, reference)) return false;
    return other.idScope === source.idScope || source.siblings?.includes(other.name);
  });
}

/** Buyers can enter any reference on a payment link, so an offer on the payment's key overrides a missing prefix. */
function isOnOwnOffer(uow: UnitOfWork, source: SourceConfig, providerKeys: string[], reference: string): boolean {
  const hasOffer = providerKeys.some((key) => uow.findRow("offersWithKey", source.name, key));
  return hasOffer && !hasOtherSourcePrefix(uow, source, reference);
}

const reclaimPayment = (payment: Payment): Payment => ({
  ...payment,
  setAside: null,
  details: { ...payment.details, erased: undefined },
});

/**
 * Another site's payment is stored, not dropped, because the same purchase's other events may have no reference. It is
 * reclaimed when a fact has this source's prefix (as after `referencePrefix` is corrected) or the key of its offer.
 */
export function applyReferencePrefix(uow: UnitOfWork, source: SourceConfig, payment: Payment, fact: Fact): Payment {
  const isElsewhere = payment.setAside === "elsewhere";
  if (payment.order !== null || (payment.setAside && !isElsewhere)) return payment;
  const { reference } = fact;
  if (reference === undefined && !isElsewhere) return payment;
  if (reference !== undefined && isOurReference(source, reference))
    return isElsewhere ? reclaimPayment(payment) : payment;
  const providerKeys = [...payment.providerKeys, ...(fact.providerKeys ?? [])];
  if (isOnOwnOffer(uow, source, providerKeys, reference ?? payment.reference ?? ""))
    return isElsewhere ? reclaimPayment(payment) : payment;
  return isElsewhere ? payment : removeBuyer({ ...payment, setAside: "elsewhere" });
}

/**
 * Reclaims a payment that was set aside before its offer existed. It is held, since its buyer's data was removed and
 * the other site may have served it.
 */
export function reclaimForOffer(uow: UnitOfWork, source: SourceConfig, payment: Payment): Payment {
  if (payment.setAside !== "elsewhere" || payment.status !== "succeeded") return payment;
  if (!isOnOwnOffer(uow, source, payment.providerKeys, payment.reference ?? "")) return payment;
  return addConflict(reclaimPayment(payment), LATE_OFFER_CONFLICT);
}

/** Whether an alias of the fact was imported as served. Call it before `resolvePayment` merges those records. */
export function hasServedAlias(uow: UnitOfWork, source: SourceConfig, { aliases = [] }: Fact): boolean {
  return aliases.some((id) => uow.findRow("payment", source.name, id)?.setAside === "served");
}

/**
 * A dismissal made before the payment succeeded ends with its success. `identified` may have inherited one from a
 * pending record under another id, which must neither dismiss a succeeded payment nor hide a served import.
 */
export function expireDismissal(
  existing: Payment | undefined,
  identified: Payment,
  fact: Fact,
  isServed: boolean,
): Payment {
  if (identified.setAside !== "dismissed") return identified;
  const original = existing ?? identified;
  if (original.status === "succeeded" && original.setAside === "dismissed") return identified;
  if (isServed) return { ...identified, setAside: "served" };
  const succeeded = identified.status === "succeeded" || fact.status === "succeeded";
  return succeeded ? { ...identified, setAside: null } : identified;
}
