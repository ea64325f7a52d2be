import type { Event } from "../../../domain/model/rows.js";
import { describePayment } from "../../../domain/orders/terms.js";
import { describeRejection, formatTimestamp, joinSentences, quoteText } from "../format.js";
import { getReviewAdvice } from "./advice.js";
import type { ChainView } from "./chain-view.js";
import type { ProviderView } from "./provider-view.js";
import type { Purchase } from "./purchase.js";
import { MAX_RECENT_ENTRIES } from "./select-match.js";
import { createFinalVerdict, getOpenReviews, type Verdict } from "./verdict.js";
import type { WebhookEvidence } from "./webhook-evidence.js";

export interface Evidence {
  text: string;
  isWallet: boolean;
  purchase: Purchase;
  webhooks: WebhookEvidence;
  providers: ProviderView[];
  chains: ChainView[];
}

const RESEND_ADVICE = "resend the webhook from the provider's dashboard, or run `paidonce recover`";
const DOCTOR_ADVICE = "`paidonce doctor --url` tests the route from your public URL";

const REJECTION_REMEDIES: Record<string, string> = {
  clock_skew: "Correct this server's clock",
  signature_wrong: `Compare the source's secret with the provider's, and look for a proxy that alters bodies (${DOCTOR_ADVICE})`,
  too_large: "Find out from the provider's log what it sends there",
  rate_limited: "Limit at your proxy who may call this source",
};

/** The verdict for a purchase with no succeeded payment on record. The strongest evidence is tested first. */
export function getMissingPaymentVerdict(evidence: Evidence): Verdict {
  const { purchase, webhooks, providers } = evidence;
  const { order, payment } = purchase;
  const unprocessedEvent = purchase.events.findLast(
    ({ status, note, paymentId }) => status !== "completed" || (note && !paymentId),
  );
  // An ignored test event must not hide a later, real payment.
  if (unprocessedEvent && !(unprocessedEvent.status === "completed" && payment))
    return getEventVerdict(purchase, unprocessedEvent);
  const [review] = getOpenReviews(purchase);
  if (review && !payment && !order) {
    const stage = review.reason === "outcome_unknown" ? "in_doubt" : "delivery_failed";
    return { stage, summary: review.detail, nextStep: getReviewAdvice(review) };
  }

  const providerPayments = providers.flatMap(({ payments }) => payments);
  const paid = providerPayments.find(({ status }) => status === "succeeded");
  const unpaid = paid ? undefined : (providerPayments[0] ?? payment);
  if (!paid && order?.status === "cancelled")
    return createFinalVerdict("cancelled", `Order ${quoteText(order.reference)} was cancelled, and is not paid`);
  const statusText = paid
    ? `${paid.source} has payment ${paid.id} of ${describePayment(paid)} as paid, but that is not recorded here`
    : unpaid
      ? `Payment ${unpaid.id} is ${unpaid.status}, ${providerPayments[0] ? `according to ${unpaid.source}` : "according to our records"}`
      : describeAbsence(evidence);

  if (unpaid && order?.paymentId)
    return createFinalVerdict("unpaid", statusText, `Its order is paid by payment ${order.paymentId}`);

  const isUnknownToAll =
    providers.length > 0 && providers.every(({ status, detail }) => status === "not_found" && !detail);
  // Rejections are irrelevant if the provider itself reports no succeeded payment.
  const providerDenies = !paid && (providerPayments.length > 0 || isUnknownToAll);
  const rejection = providerDenies ? undefined : webhooks.rejections[0];
  if (rejection) {
    const rejectionText = `At ${formatTimestamp(rejection.lastAt)}, ${describeRejection(rejection)}`;
    const summary = joinSentences(statusText, rejectionText, "That may have been its webhook");
    const remedy =
      REJECTION_REMEDIES[rejection.reason] ??
      `Check that the right provider posts there, and that no proxy drops its header (${DOCTOR_ADVICE})`;
    return { stage: "rejected", summary, nextStep: `${remedy}. Then ${RESEND_ADVICE}.` };
  }
  const unreadableEvent = providerDenies ? undefined : webhooks.unreadableEvents[0];
  if (unreadableEvent) {
    const { createdAt, source, note } = unreadableEvent;
    const eventText = `An event of ${formatTimestamp(createdAt)} from ${source} may be its webhook`;
    const nextStep = "Look at the open unreadable_event reviews: `paidonce reviews list`.";
    return { stage: "unreadable", summary: joinSentences(statusText, eventText, note), nextStep };
  }
  if (!unpaid) return getNeverArrivedVerdict(evidence, statusText, paid !== undefined, providerDenies);
  const nextStep =
    unpaid.status === "failed" ? "The buyer has to pay again." : "Wait: it is delivered when the provider confirms it.";
  return { stage: "unpaid", summary: joinSentences(statusText), nextStep };
}

function describeAbsence({ text, isWallet, purchase: { order }, chains }: Evidence): string {
  if (isWallet && !order)
    return `Wallet ${quoteText(text)} has no payment among its latest ${MAX_RECENT_ENTRIES} entries`;
  const recordText = order
    ? `Order ${quoteText(order.reference)} is open, and no payment has arrived for it`
    : `No payment or order is recorded under ${quoteText(text)}`;
  const minedView = chains.find(({ status }) => status === "found");
  return joinSentences(
    recordText,
    minedView && `The transaction is on ${minedView.network}, but no provider has reported it`,
  );
}

function getNeverArrivedVerdict(
  { webhooks, providers, purchase }: Evidence,
  statusText: string,
  paid: boolean,
  providerDenies: boolean,
): Verdict {
  const { lastWebhookAt } = webhooks;
  const lastWebhookText =
    lastWebhookAt === null
      ? "No webhook has ever been accepted"
      : `The last webhook was accepted at ${formatTimestamp(lastWebhookAt)}`;
  const summary = joinSentences(
    statusText,
    providerDenies && `${providers.map(({ source }) => source).join(" and ")} knows of no such payment either`,
    lastWebhookText,
  );
  const idAdvice = purchase.order ? "" : "Check the id. ";
  const nextStep = paid
    ? `Run \`paidonce recover\` to record it. Then read the provider's webhook log; ${DOCTOR_ADVICE}.`
    : providerDenies
      ? `${idAdvice}The buyer has probably not paid, or paid under another reference.`
      : `${idAdvice}Look in the provider's dashboard. If it is paid there, ${RESEND_ADVICE}; ${DOCTOR_ADVICE}.`;
  return { stage: "never_arrived", summary, nextStep };
}

function getEventVerdict(purchase: Purchase, { source, key, status, note, pointer, createdAt }: Event): Verdict {
  const arrivalText = `An event about it came from ${source} at ${formatTimestamp(createdAt)}`;
  if (status === "completed") {
    const nextStep =
      "If it should have counted, fix the source's mode, account or referencePrefix, and resend the webhook.";
    return { stage: "ignored", summary: joinSentences(`${arrivalText}, and was ignored`, note), nextStep };
  }
  if (status !== "error") {
    const nextStep =
      "Wait. If this lasts, run `paidonce doctor`, and check that `paidonce serve`, start() or runDue() runs.";
    const summary = joinSentences(`${arrivalText}. It has no payment details, so the provider is being asked`, note);
    return { stage: "looking_up", summary, nextStep };
  }
  const review = getOpenReviews(purchase).find(({ event }) => event === key);
  if (!review) return createFinalVerdict("set_aside", `${arrivalText}, and an operator dismissed it`, note);
  const nextStep = getReviewAdvice(review);
  if (!pointer) return { stage: "unreadable", summary: joinSentences(arrivalText, note), nextStep };
  const summary = joinSentences(`${arrivalText}, but asking the provider about it failed`, note);
  return { stage: "held", summary, nextStep };
}
