import type { Payment } from "../../domain/model/rows.js";
import { guessReferences, suggestOrders } from "../../domain/reviews/suggest.js";
import { findOrders } from "../../store/queries/find.js";
import { fetchPage } from "../../store/queries/pages.js";
import type { Store } from "../../store/store.js";

const MAX_EARLIER_ORDERS = 300;
const MAX_LATER_ORDERS = 50;

/** Ranks the open orders with a similar reference, and those created around the time of `payment`. */
export async function findSuggestedOrders(
  store: Store,
  payment: Payment,
  reviewedOrder: string | null,
): Promise<ReturnType<typeof suggestOrders>> {
  const { merchant, reference, occurredAt } = payment;
  const openOrders = { merchant, status: "open" } as const;
  const [similar, earlier, later] = await Promise.all([
    findOrders(store, merchant, guessReferences(reference)),
    fetchPage(store, "orders", { ...openOrders, to: occurredAt, limit: MAX_EARLIER_ORDERS }),
    fetchPage(store, "orders", { ...openOrders, from: occurredAt, limit: MAX_LATER_ORDERS, oldestFirst: true }),
  ]);
  return suggestOrders(payment, [...similar, ...earlier.data, ...later.data], reviewedOrder);
}
