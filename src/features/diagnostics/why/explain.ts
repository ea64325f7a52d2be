import type { Source } from "../../../config/sources.js";
import type { SourceConfig } from "../../../domain/model/config.js";
import type { Payment } from "../../../domain/model/rows.js";
import type { AppContext } from "../../../engine/context.js";
import { DAY_MS } from "../../../util/time.js";
import { joinSentences } from "../format.js";
import { getPaymentIdentity, searchRecords } from "../search.js";
import { type ChainView, fetchChainViews } from "./chain-view.js";
import { getMissingPaymentVerdict } from "./missing-payment.js";
import { fetchProviderView, type ProviderQuery, type ProviderView } from "./provider-view.js";
import { loadPurchase, type Purchase } from "./purchase.js";
import { selectMatch } from "./select-match.js";
import { buildTimeline, type TimelineItem } from "./timeline.js";
import { getPaymentVerdict, NO_NEXT_STEP, type Verdict } from "./verdict.js";
import { findWebhookEvidence, type WebhookEvidence } from "./webhook-evidence.js";

/** How old a rejection may be to concern an unknown id. Providers retry for up to three days. */
const REJECTION_LOOKBACK_MS = 3 * DAY_MS;

interface ExplainRequest {
  merchant: string;
  /** Removed sources included. */
  sources: SourceConfig[];
  text: string;
  /** Treats `text` as a payment id, even if it is also an order's reference. */
  preferPayment: boolean;
  /** The timeout for providers and chains. If undefined, they are not queried. */
  fetchTimeoutMs?: number;
}

export interface Explanation {
  verdict: Verdict;
  timeline: TimelineItem[];
  purchase: Purchase;
  /** Payments that the text also matches. */
  others: Payment[];
  providers: ProviderView[];
  chains: ChainView[];
}

/** Read-only, in the database and at providers. */
export async function explainPurchase(context: AppContext, request: ExplainRequest): Promise<Explanation> {
  const { store } = context;
  const { merchant, sources } = request;
  const matches = await searchRecords(store, { merchant, sources: sources.map(({ name }) => name) }, request.text);
  const { text, paymentsById, paymentsByAttribute } = matches;
  const preferred = request.preferPayment && paymentsById[0];
  const roots = preferred ? { payment: preferred } : await selectMatch(store, merchant, matches);
  let purchase = await loadPurchase(store, merchant, roots);
  const { order, payment } = purchase;
  const [providers, chains] = await fetchExternalViews(context, { ...request, text }, purchase);

  let verdict = getPaymentVerdict(purchase, context.now());
  let webhooks: WebhookEvidence | undefined;
  if (verdict) verdict = addMismatchAdvice(verdict, providers, chains);
  else {
    const ids = [text, order?.reference, payment?.id].filter((id) => id !== undefined);
    const since = payment?.createdAt ?? order?.createdAt ?? context.now() - REJECTION_LOOKBACK_MS;
    const candidateSources = sources.filter(({ name }) => name === (payment?.source ?? name));
    webhooks = await findWebhookEvidence(store, candidateSources, ids, since);
    const events = [...purchase.events, ...webhooks.matchingEvents];
    if (webhooks.matchingEvents.length > 0) purchase = await loadPurchase(store, merchant, { ...roots, events });
    const isWallet = matches.balances.length > 0;
    verdict = getMissingPaymentVerdict({ text, isWallet, purchase, webhooks, providers, chains });
  }
  const included = new Set(purchase.payments.map(getPaymentIdentity));
  const others = [...paymentsById, ...paymentsByAttribute].filter((other) => !included.has(getPaymentIdentity(other)));
  return { verdict, timeline: buildTimeline(purchase, webhooks?.rejections), purchase, others, providers, chains };
}

async function fetchExternalViews(
  context: AppContext,
  { sources, text, fetchTimeoutMs }: ExplainRequest,
  { order, payment, payments, reviews }: Purchase,
): Promise<[ProviderView[], ChainView[]]> {
  if (fetchTimeoutMs === undefined) return [[], []];
  const getQuery = ({ name, adapter }: Source): ProviderQuery | undefined => {
    // If the recorded payment did not succeed, another payment at any source may have paid the order.
    if (order && payment?.status !== "succeeded" && (!payment || adapter.api?.byReference))
      return { reference: order.reference };
    if (payment?.source === name) return { id: payment.id, reference: payment.reference ?? undefined };
    // An e-mail address or a review id is never sent to a provider.
    if (payment || text.includes("@") || reviews.some(({ id }) => id === text)) return undefined;
    return { id: text, reference: text };
  };
  const providerViews = sources.flatMap(({ name }) => {
    const source = context.settings.sources.get(name);
    const query = source && getQuery(source);
    return query ? fetchProviderView(context, source, query, payments, fetchTimeoutMs) : [];
  });
  return Promise.all([Promise.all(providerViews), fetchChainViews(context.settings, text, payment, fetchTimeoutMs)]);
}

function addMismatchAdvice(verdict: Verdict, providers: ProviderView[], chains: ChainView[]): Verdict {
  const providerDiffers = providers.some(({ differences }) => differences.length > 0);
  const chainDiffers = chains.some(({ status, differences }) => status === "reverted" || differences.length > 0);
  if (!providerDiffers && !chainDiffers) return verdict;
  const nextStep = joinSentences(
    verdict.nextStep !== NO_NEXT_STEP && verdict.nextStep,
    providerDiffers && "The provider's view differs from ours: `paidonce recover` records what was missed",
    chainDiffers && "The chain does not confirm all of the provider's report: see the chain's view",
  );
  return { ...verdict, nextStep };
}
