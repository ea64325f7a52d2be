import type { Source } from "../../config/sources.js";
import type { Fact } from "../../domain/model/fact.js";
import type { Payment } from "../../domain/model/rows.js";
import { DUPLICATE_WINDOW_MS, isProbableDuplicate, markAsProbableDuplicate } from "../../domain/payments/duplicate.js";
import { holdUnlessTraceable, SAME_TIME_TOLERANCE_MS } from "../../domain/payments/identity.js";
import type { AppContext } from "../../engine/context.js";
import { ProviderApiError } from "../../providers/provider.js";
import { checkPageCount } from "../../providers/shared/pagination.js";
import { findOrders } from "../../store/queries/find.js";
import { listWebhookPayments } from "../../store/queries/sweeps.js";
import { DAY_MS, HOUR_MS } from "../../util/time.js";

const DEFAULT_LOOKBACK_MS = 30 * DAY_MS;
/** Large enough that the sample has real payments besides test events, which the provider does not list. */
const MAX_SAMPLE_PAYMENTS = 200;
const MARGIN_MS = HOUR_MS;

export interface IdComparison {
  /** `unknown`: no payment was found both ways. `not_needed`: the provider documents that its ids are the same. */
  verdict: "same" | "differ" | "unknown" | "not_needed";
  detail: string;
}

/**
 * Compares the payments received by webhook since `from` with the provider's list. If the list used another id for a
 * payment, recovery would deliver it again. Records nothing. Throws if the provider cannot be read.
 */
export async function compareListedIds(
  context: AppContext,
  source: Source,
  signal: AbortSignal,
  from = context.now() - DEFAULT_LOOKBACK_MS,
): Promise<IdComparison> {
  const { api } = source.adapter;
  const { title } = source.provider;
  if (!api?.listedIdsUnconfirmed || !api.list)
    return { verdict: "not_needed", detail: "There is nothing to compare for this source." };
  const range = { from: from - MARGIN_MS, limit: MAX_SAMPLE_PAYMENTS };
  const sample = await listWebhookPayments(context.store, source, range);
  const [newest, oldest] = [sample[0], sample.at(-1)];
  if (!newest || !oldest) {
    const detail = `No recent payment came by webhook, so none can be compared with ${title}'s list.`;
    return { verdict: "unknown", detail };
  }

  let mismatch: IdComparison | undefined;
  const window = { from: oldest.occurredAt - MARGIN_MS, to: newest.occurredAt + MARGIN_MS };
  let pageCount = 0;
  // Unreadable rows are skipped here. The sweep opens their reviews.
  for await (const facts of api.list({ ...window, onRow: () => {} }, signal)) {
    checkPageCount(++pageCount);
    for (const fact of facts) {
      const similar = sample.filter((payment) => isSimilarPayment(fact, payment));
      if (similar.some(({ id }) => id === fact.id))
        return { verdict: "same", detail: `Payment ${fact.id} has the same id in ${title}'s list as in its webhook.` };
      // It may be a second purchase in the same second, so this verdict applies only if no id matches.
      if (!similar[0]) continue;
      mismatch ??= {
        verdict: "differ",
        detail:
          `${title} lists as ${fact.id} the payment that its webhook called ${similar[0].id}. Recovery would deliver payments twice, so it has stopped. ` +
          `Remove sources.${source.name}.api, use \`paidonce reconcile\` with a statement instead, and report this to paidonce.`,
      };
    }
  }
  return mismatch ?? { verdict: "unknown", detail: `${title} lists none of the recent payments that came by webhook.` };
}

/** Throws if the ids differ. Returns true if one matched. */
export async function verifyListedIds(
  context: AppContext,
  source: Source,
  signal: AbortSignal,
  from: number,
): Promise<boolean> {
  const { verdict, detail } = await compareListedIds(context, source, signal, from);
  if (verdict === "differ") throw new ProviderApiError(detail);
  return verdict === "same";
}

/** While ids are unconfirmed, holds the facts that a webhook with another id could deliver again. */
export async function holdUntraceableFacts(context: AppContext, source: Source, facts: Fact[]): Promise<Fact[]> {
  const references = facts.flatMap(({ reference }) => reference ?? []);
  const orders = await findOrders(context.store, source.merchant, references);
  const note =
    `${source.provider.title} lists it as paid, but no webhook has yet shown that its list and its webhooks use the same ids. ` +
    "Once one does, this payment goes ahead unaided. Accept it now only if no webhook for it can still arrive.";
  const results: Fact[] = [];
  for (const fact of facts) {
    const duplicate = await findWebhookDuplicate(context, source, fact);
    const held = duplicate ? markAsProbableDuplicate(fact, duplicate.id) : holdUnlessTraceable(fact, orders, note);
    results.push({ ...held, idUnconfirmed: true });
  }
  return results;
}

/** The domain has no fingerprint of a webhook that was stored before the source had `api`, or by an older version. */
async function findWebhookDuplicate(context: AppContext, source: Source, fact: Fact): Promise<Payment | undefined> {
  const { paidAt, status } = fact;
  if (status !== "succeeded" || paidAt === undefined) return undefined;
  const range = { from: paidAt - DUPLICATE_WINDOW_MS, to: paidAt + DUPLICATE_WINDOW_MS + 1 };
  const nearby = await listWebhookPayments(context.store, source, { ...range, limit: MAX_SAMPLE_PAYMENTS });
  if (nearby.some(({ id }) => id === fact.id)) return undefined;
  return nearby.find((payment) => isProbableDuplicate(fact, payment));
}

function isSimilarPayment(fact: Fact, payment: Payment): boolean {
  if (fact.amount !== payment.amount || fact.currency !== payment.currency) return false;
  if (fact.aliases?.some((alias) => payment.aliases.includes(alias))) return true;
  const hasTimes = fact.paidAt !== undefined && payment.dated === "provider";
  if (hasTimes && Math.abs((fact.paidAt as number) - payment.occurredAt) > SAME_TIME_TOLERANCE_MS) return false;
  if (payment.reference !== null) return fact.reference === payment.reference;
  const hasDifferentAliases = fact.aliases !== undefined && payment.aliases.length > 0;
  return hasTimes && !hasDifferentAliases && fact.reference === undefined;
}
