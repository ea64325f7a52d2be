import type { Payment } from "../../domain/model/rows.js";
import type { SearchMatches } from "../../features/diagnostics/search.js";
import type { Explanation } from "../../features/diagnostics/why/explain.js";
import { toIsoTime } from "../../util/time.js";
import type { SearchView, WhyView } from "../schemas/diagnosis.js";
import * as records from "./records.js";

export function serializeSearchMatches(matches: SearchMatches, orders: SearchView["orders"]): SearchView {
  const { text, paymentsById, paymentsByAttribute, review, balances, events, more } = matches;
  return {
    orders,
    payments: [...paymentsById, ...paymentsByAttribute].map(records.serializePayment),
    reviews: review ? [records.serializeReview(review)] : [],
    wallets: balances.length > 0 ? [records.serializeWallet(text, balances)] : [],
    events: events.map(records.serializeEvent),
    more,
  };
}

export function serializeExplanation({ verdict, timeline, purchase, others, providers, chains }: Explanation): WhyView {
  const { order, payments, tasks } = purchase;
  const orderPayments = [
    ...payments.filter((payment) => payment.order === order?.reference),
    ...payments.filter((payment) => payment.order === null),
  ];
  return {
    verdict,
    timeline: timeline.map((item) => ({ ...item, at: toIsoTime(item.at) })),
    order: order ? records.serializeOrder(order, orderPayments, tasks) : null,
    payments: payments.map(records.serializePayment),
    events: purchase.events.map(records.serializeEvent),
    entries: purchase.entries.map(records.serializeEntry),
    reviews: purchase.reviews.map(records.serializeReview),
    audit: purchase.audits.map(records.serializeAudit),
    others: others.map(records.serializePayment),
    providers: providers.map((view) => ({ ...view, payments: view.payments.map(serializeProviderPayment) })),
    chains,
  };
}

function serializeProviderPayment(payment: Payment): WhyView["providers"][number]["payments"][number] {
  const { id, status, amount, currency, network, reference, refunded, disputed, ...view } =
    records.serializePayment(payment);
  const paidAt = payment.dated === "provider" ? view.paidAt : null;
  return { id, status, amount, currency, network, reference, refunded, disputed, paidAt };
}
