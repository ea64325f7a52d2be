import type { Application } from "../app/application.js";
import { describePayment, describeTerms } from "../domain/orders/terms.js";
import type { MatchSignal } from "../domain/reviews/suggest.js";
import { findSuggestedOrders } from "../features/matching/suggested-orders.js";
import { countByStatus } from "../store/queries/counts.js";
import { findOffer, findOrders, findPayment, findPayments } from "../store/queries/find.js";
import { toIsoTime } from "../util/time.js";
import type { PaymentView, ReviewView } from "./schemas/records.js";
import { resolveMerchant, type Scope } from "./scope.js";
import { serializePayment } from "./serializers/records.js";

/** A review, with the terms of its order or offer and the amount of its payment. */
export interface ReviewComparison extends ReviewView {
  expected: string | null;
  received: string | null;
  paid: PaymentView | null;
}

export interface SuggestedOrderView {
  reference: string;
  expected: string;
  createdAt: string;
  signals: MatchSignal[];
}

export async function countOpenReviews(application: Application, scope: Scope): Promise<number> {
  const { store, config } = await application.open();
  return (await countByStatus(store, "reviews", resolveMerchant(config, scope), "open")).count;
}

/** `reviews` must have been read with the same `scope`. */
export async function compareReviews(
  application: Application,
  reviews: readonly ReviewView[],
  scope: Scope,
): Promise<ReviewComparison[]> {
  const { store, config } = await application.open();
  const merchant = resolveMerchant(config, scope);
  const references = reviews.flatMap(({ order }) => order ?? []);
  const offerIds = new Set(reviews.flatMap(({ offer }) => offer ?? []));
  const paymentRefs = reviews.flatMap(({ payment }) => payment ?? []);
  const [orders, offers, payments] = await Promise.all([
    findOrders(store, merchant, references),
    Promise.all([...offerIds].map((id) => findOffer(store, merchant, id))),
    findPayments(store, paymentRefs),
  ]);
  return reviews.map((review) => {
    const target =
      orders.find(({ reference }) => reference === review.order) ?? offers.find((offer) => offer?.id === review.offer);
    const payment = payments.find(({ source, id }) => source === review.payment?.source && id === review.payment.id);
    return {
      ...review,
      expected: target ? describeTerms(target.terms) : null,
      received: payment ? describePayment(payment) : null,
      paid: payment ? serializePayment(payment) : null,
    };
  });
}

/** The open orders that a review's payment could be assigned to, best first. */
export async function listSuggestedOrders(
  application: Application,
  review: ReviewView,
  scope: Scope,
): Promise<SuggestedOrderView[]> {
  if (!review.payment || !review.actions.includes("assign")) return [];
  const { store, config } = await application.open();
  const merchant = resolveMerchant(config, scope);
  const payment = await findPayment(store, review.payment.source, review.payment.id);
  if (payment?.merchant !== merchant) return [];
  return (await findSuggestedOrders(store, payment, review.order)).map(({ order, signals }) => ({
    reference: order.reference,
    expected: describeTerms(order.terms),
    createdAt: toIsoTime(order.createdAt),
    signals,
  }));
}
