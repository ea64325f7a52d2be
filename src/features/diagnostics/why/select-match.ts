import type { Payment, Review } from "../../../domain/model/rows.js";
import { findEvent, findOrder, findPayment } from "../../../store/queries/find.js";
import { fetchEntryPage } from "../../../store/queries/wallets.js";
import type { Store } from "../../../store/store.js";
import type { SearchMatches } from "../search.js";
import type { PurchaseRoots } from "./purchase.js";

export const MAX_RECENT_ENTRIES = 1000;

/** Selects the purchase to explain, when the search text matches several records. */
export async function selectMatch(store: Store, merchant: string, matches: SearchMatches): Promise<PurchaseRoots> {
  const { order, review, paymentsById, paymentsByAttribute, events } = matches;
  if (order) return { order };
  if (paymentsById[0]) return { payment: paymentsById[0] };
  if (review) return loadReviewRoots(store, review);
  // For an e-mail address or a wallet, prefers a payment in review, and otherwise the latest.
  const inReview = paymentsByAttribute.find(({ reviews }) => reviews.length > 0);
  if (inReview) return { payment: inReview };
  const credited = matches.balances.length > 0 ? await findLatestCredit(store, merchant, matches.text) : undefined;
  const latest = credited ? paymentsByAttribute.find((payment) => isNewer(payment, credited)) : paymentsByAttribute[0];
  if (latest) return { payment: latest };
  if (credited) return credited;
  const linkedEvent = events.find(({ paymentId }) => paymentId !== null);
  if (!linkedEvent) return { events };
  return { events, payment: await findPayment(store, linkedEvent.source, linkedEvent.paymentId as string) };
}

const isNewer = ({ createdAt }: Payment, { order }: PurchaseRoots): boolean => createdAt > (order?.paidAt ?? 0);

async function loadReviewRoots(store: Store, review: Review): Promise<PurchaseRoots> {
  const { source, paymentId, event: key } = review;
  if (source === null) return { review };
  const event = key === null ? undefined : await findEvent(store, source, key);
  const id = paymentId ?? event?.paymentId ?? null;
  const payment = id === null ? undefined : await findPayment(store, source, id);
  return { review, payment, events: event && [{ ...event, body: null }] };
}

async function findLatestCredit(store: Store, merchant: string, wallet: string): Promise<PurchaseRoots | undefined> {
  const { data } = await fetchEntryPage(store, { merchant, wallet, limit: MAX_RECENT_ENTRIES });
  const entry = data.find(({ cause }) => cause === "payment");
  return entry && { order: await findOrder(store, merchant, entry.causeId) };
}
