import { PaidOnceError } from "../../util/errors.js";
import { MAX_ID_LENGTH } from "../../util/keys.js";
import { holdLiveFact, isLiveOnTestSource } from "../events/wrong-mode.js";
import { getSource, type SourceConfig } from "../model/config.js";
import type { Fact } from "../model/fact.js";
import type { Payment, Via } from "../model/rows.js";
import { getPaymentSubject } from "../reviews/review.js";
import { prefetchTasks } from "../tasks/task.js";
import { type Command, mapWithBatchedLoads } from "../unit-of-work/command.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { holdProbableDuplicate, prefetchFingerprints } from "./duplicate.js";
import { createPlaceholder, findPaymentById, resolvePayment } from "./identity.js";
import { holdIfEnteredManually, prefetchManualEntries, unindexManualEntry } from "./manual-entry.js";
import { mergeFact } from "./merge.js";
import { applyReferencePrefix, expireDismissal, hasServedAlias } from "./set-aside.js";
import { settlePayment } from "./settle.js";
import { findSiblingPayments, prefetchSiblingPayments } from "./siblings.js";

export type RecordResult =
  /** `succeeded`: this fact is the first report of success. */
  | { outcome: "succeeded" | "changed" | "known"; payment: Payment }
  | { outcome: "ignored"; why: string; payment?: undefined };

/** Returns why `mode` or `account` does not belong to `source`, or undefined if both do. */
export function getSourceMismatch(
  source: SourceConfig,
  { mode, account }: Pick<Fact, "mode" | "account">,
): string | undefined {
  if (mode !== undefined && mode !== source.mode) return `It is a ${mode} event, and the source is ${source.mode}.`;
  const isAccountChecked = account !== undefined && (source.account !== undefined || source.accountCheck === "exact");
  if (!isAccountChecked || account === (source.account ?? null)) return undefined;
  return `It is for ${account === null ? "the endpoint's own account" : `account ${account}`}, not the source's.`;
}

const MAX_TIME_MS = Date.UTC(10_000, 0);
const isWithinMaxLength = (text: string | undefined): boolean => text === undefined || text.length <= MAX_ID_LENGTH;

/** Drops a reference or key longer than `MAX_ID_LENGTH`, so that no buyer's input prevents recording the payment. */
function sanitizeFact(source: SourceConfig, incoming: Fact): Fact {
  if (!incoming.id || !isWithinMaxLength(incoming.id)) {
    const message = `A payment id must have 1 to ${MAX_ID_LENGTH} characters; received ${incoming.id?.length ?? 0}.`;
    throw new PaidOnceError("invalid", message);
  }
  let fact = incoming;
  if (fact.reference === "" || !isWithinMaxLength(fact.reference)) fact = { ...fact, reference: undefined };
  if (fact.paidAt !== undefined && !(fact.paidAt > 0 && fact.paidAt < MAX_TIME_MS))
    fact = { ...fact, paidAt: undefined };
  if (!isWithinMaxLength(fact.txHash)) fact = { ...fact, txHash: undefined };
  if (fact.aliases?.every(isWithinMaxLength) === false)
    fact = { ...fact, aliases: fact.aliases.filter(isWithinMaxLength) };
  if (fact.providerKeys?.every(isWithinMaxLength) === false)
    fact = { ...fact, providerKeys: fact.providerKeys.filter(isWithinMaxLength) };
  if (fact.status !== "succeeded") return fact;
  if (fact.amount === undefined || fact.currency === undefined)
    return { ...fact, status: "unclear", note: "no amount is given." };
  const lacksAccount = source.accountCheck === "required" && !fact.account;
  return lacksAccount ? { ...fact, status: "unclear", note: "no receiving account is given." } : fact;
}

/** The single entry point for facts from webhooks, sweeps, success pages and operators. */
export function recordFact(
  uow: UnitOfWork,
  source: SourceConfig,
  incoming: Fact,
  via: Via,
  skipBeforeCutover = false,
): RecordResult {
  const mismatch = getSourceMismatch(source, incoming);
  const isBeforeCutover = skipBeforeCutover && (incoming.paidAt ?? Infinity) < source.since;
  if (mismatch) {
    if (
      isLiveOnTestSource(source, incoming) &&
      !isBeforeCutover &&
      !getSourceMismatch(source, { account: incoming.account })
    )
      holdLiveFact(uow, source, incoming, via);
    return { outcome: "ignored", why: mismatch };
  }
  const fact = holdProbableDuplicate(uow, source, sanitizeFact(source, incoming), via);
  const existing = findPaymentById(uow, source.name, fact.id);
  if (isBeforeCutover && fact.paidAt !== undefined && !existing) {
    // A reversal of an old payment matters if the source had another name when that payment was recorded.
    const reversesSibling = fact.reversals?.length && findSiblingPayments(uow, source, fact).length;
    if (!reversesSibling) return { outcome: "ignored", why: "It was paid before the source's cut-over." };
  }
  const isServed = hasServedAlias(uow, source, fact);
  const resolved = expireDismissal(existing, resolvePayment(uow, source, fact, existing, via), fact, isServed);
  const identified = applyReferencePrefix(uow, source, resolved, incoming);
  let payment = mergeFact(identified, fact, via, uow.now);
  // Any fact from the provider confirms the id that an operator entered.
  if (via !== "operator" && identified.via === "operator") unindexManualEntry(uow, identified);
  if (payment !== existing)
    payment = settlePayment(uow, via === "operator" ? payment : holdIfEnteredManually(uow, payment));
  if (payment.setAside === "elsewhere") return { outcome: "ignored", why: "Its reference is another site's." };
  if (payment === existing) return { outcome: "known", payment };
  if (payment.status !== "succeeded" || existing?.status === "succeeded") return { outcome: "changed", payment };
  // A payment that was imported as served does not indicate a missed webhook.
  const isRecovered = via === "sweep" && payment.setAside !== "served";
  uow.incrementCounter(source.merchant, source.name, isRecovered ? "recovered" : "payment");
  return { outcome: "succeeded", payment };
}

export function prefetchFact(uow: UnitOfWork, source: SourceConfig, fact: Fact): void {
  const { name, merchant } = source;
  const existing = uow.prefetchRows("payment", name, fact.id);
  uow.prefetchRows("alias", name, fact.id);
  prefetchFingerprints(uow, source, fact);
  const succeeded = existing?.status === "succeeded" ? existing : fact.status === "succeeded" ? fact : undefined;
  const prefetchEntries = (keys: Fact | Payment | undefined): void => {
    if (succeeded && keys && !existing?.order) prefetchManualEntries(uow, name, succeeded, keys);
  };
  prefetchEntries(fact);
  prefetchEntries(existing);
  for (const id of fact.aliases ?? []) {
    prefetchEntries(uow.prefetchRows("payment", name, id));
    uow.prefetchRows("alias", name, id);
  }
  for (const key of fact.providerKeys ?? []) uow.prefetchRows("offersWithKey", name, key);
  prefetchSiblingPayments(uow, source, fact);
  if (source.idScope !== name) uow.prefetchRows("orderPaidBy", source.idScope, fact.id);
  const reference = fact.reference ?? existing?.reference;
  if (reference && isWithinMaxLength(reference)) uow.prefetchRows("order", merchant, reference);
  if (existing?.order) prefetchTasks(uow, merchant, existing.order);
  if (existing?.reviews.length) uow.prefetchRows("openReviews", merchant, getPaymentSubject(existing));
}

/** Records facts from the provider's API. `skipBeforeCutover` ignores unknown payments made before the cut-over. */
export function recordFacts(
  sourceName: string,
  facts: readonly Fact[],
  via: Via,
  skipBeforeCutover = false,
): Command<RecordResult[]> {
  return {
    prefetch(uow) {
      for (const fact of facts) prefetchFact(uow, getSource(uow.config, sourceName), fact);
    },
    apply: (uow) =>
      mapWithBatchedLoads(facts, (fact) =>
        recordFact(uow, getSource(uow.config, sourceName), fact, via, skipBeforeCutover),
      ),
  };
}

/** Marks a payment, by any of its ids, as served before the cut-over. Returns `delivered` if it is allocated. */
export function markServed(sourceName: string, id: string): Command<"marked" | "known" | "delivered"> {
  return {
    prefetch: (uow) => prefetchFact(uow, getSource(uow.config, sourceName), { id }),
    apply(uow) {
      const source = getSource(uow.config, sourceName);
      // The time is unknown. With the current time, imported ids would precede recent payments in every list.
      const payment = findPaymentById(uow, source.name, sanitizeFact(source, { id }).id) ?? {
        ...createPlaceholder(uow, source, id, "import"),
        occurredAt: 0,
      };
      if (payment.order !== null) return "delivered";
      // The other values of `setAside` can be cleared by a later fact, which would then deliver it.
      const isDismissed = payment.setAside === "dismissed" && payment.status === "succeeded";
      if (isDismissed || payment.setAside === "served") return "known";
      settlePayment(uow, { ...payment, setAside: "served" });
      return "marked";
    },
  };
}
