import type { DestinationState } from "../../../domain/model/destination.js";
import type { Audit, Entry, Event, Order, Payment, Review, Task } from "../../../domain/model/rows.js";
import { getOrderReference } from "../../../domain/payments/match.js";
import { getEventSubject } from "../../../domain/reviews/review.js";
import { getEntryKey } from "../../../domain/wallets/ledger.js";
import { findDestinationStates } from "../../../store/queries/destinations.js";
import { findEntries, findOpenReviews, findOrder, findOrderPayments, findTasks } from "../../../store/queries/find.js";
import { findAudits, findPaymentReviews } from "../../../store/queries/history.js";
import { findEventSummaries, findPaymentsByReference } from "../../../store/queries/search.js";
import type { Store } from "../../../store/store.js";
import { deduplicateBy, getPaymentIdentity } from "../search.js";

const MAX_PAYMENTS = 20;
const MAX_IDS_PER_PAYMENT = 10;
const MAX_EVENTS_PER_ID = 100;
const MAX_ADJUSTMENTS = 200;

/** The records from which the rest of a purchase is loaded. */
export interface PurchaseRoots {
  order?: Order;
  payment?: Payment;
  events?: Event[];
  review?: Review;
}

/** Everything stored about one purchase. */
export interface Purchase {
  order: Order | undefined;
  /** The requested payment; otherwise the one that pays the order, or the best candidate. */
  payment: Payment | undefined;
  /** `payment`, and the other payments that pay or reference the order. */
  payments: Payment[];
  /** Without their bodies. */
  events: Event[];
  tasks: Task[];
  /** Read only if a task is pending. */
  destinationStates: DestinationState[];
  entries: Entry[];
  reviews: Review[];
  audits: Audit[];
}

const getEventIdentity = ({ source, key }: Event): string => `${source} ${key}`;

/** Every query is by key and bounded, so the cost does not depend on the size of the tables or the wallet. */
export async function loadPurchase(store: Store, merchant: string, roots: PurchaseRoots): Promise<Purchase> {
  const order = roots.order ?? (roots.payment && (await findPaymentOrder(store, roots.payment)));
  const related = order ? await findRelatedPayments(store, order) : [];
  const candidates = roots.payment ? [roots.payment, ...related] : related;
  const payments = deduplicateBy(candidates, getPaymentIdentity).slice(0, MAX_PAYMENTS);
  const [tasks, entries, paymentEvents, paymentReviews, audits] = await Promise.all([
    findTasks(store, merchant, order ? [order.reference] : []),
    findEntries(store, merchant, order ? listEntryKeys(order) : []),
    Promise.all(payments.flatMap((payment) => findPaymentEvents(store, payment))),
    Promise.all(payments.map((payment) => findPaymentReviews(store, payment))),
    Promise.all([...payments, ...(order ? [order] : [])].map((subject) => findAudits(store, subject))),
  ]);
  const events = deduplicateAndSort([...(roots.events ?? []), ...paymentEvents.flat()], getEventIdentity);
  const failedEvents = events.filter(({ status }) => status === "error").slice(-MAX_EVENTS_PER_ID);
  const eventReviews = await findOpenReviews(store, merchant, failedEvents.map(getEventSubject));
  const reviews = [...paymentReviews.flat(), ...eventReviews, ...(roots.review ? [roots.review] : [])];
  const hasPendingTask = tasks.some(({ status }) => status === "pending");
  return {
    order,
    payment: payments[0],
    payments,
    events,
    tasks,
    destinationStates: hasPendingTask ? await findDestinationStates(store, merchant) : [],
    entries,
    reviews: deduplicateAndSort(reviews, ({ id }) => id),
    audits: deduplicateAndSort(audits.flat(), ({ id }) => id),
  };
}

/** Oldest first. */
const deduplicateAndSort = <Row extends { createdAt: number }>(rows: Row[], getKey: (row: Row) => string): Row[] =>
  deduplicateBy(rows, getKey).sort((a, b) => a.createdAt - b.createdAt);

async function findPaymentOrder(store: Store, payment: Payment): Promise<Order | undefined> {
  const reference = payment.order ?? getOrderReference(payment);
  return reference === undefined ? undefined : findOrder(store, payment.merchant, reference);
}

async function findRelatedPayments(store: Store, order: Order): Promise<Payment[]> {
  const paying = await findOrderPayments(store, [order]);
  const referencing = await findPaymentsByReference(store, order.merchant, order.reference, MAX_PAYMENTS);
  const others = referencing.filter(({ details }) => !details.renewal);
  return [...paying, ...others.sort((a, b) => getMatchRank(a) - getMatchRank(b) || b.occurredAt - a.occurredAt)];
}

/** Lower ranks are closer to paying the order that the payment references. */
function getMatchRank({ status, reviews, order }: Payment): number {
  if (order !== null) return 4;
  return reviews.length > 0 ? 0 : { succeeded: 1, pending: 2, failed: 3 }[status];
}

function findPaymentEvents(store: Store, { source, id, aliases }: Payment): Promise<Event[]>[] {
  return [id, ...aliases]
    .slice(0, MAX_IDS_PER_PAYMENT)
    .map((paymentId) => findEventSummaries(store, source, paymentId, MAX_EVENTS_PER_ID));
}

/** The keys that an order's entries can have: its credit, and each adjustment in either direction. */
function listEntryKeys({ reference: causeId, details: { credit } }: Order): string[] {
  if (!credit) return [];
  const { wallet, adjustments } = credit;
  const keys = [getEntryKey({ wallet, cause: "payment", causeId })];
  for (let sequence = Math.max(1, adjustments - MAX_ADJUSTMENTS + 1); sequence <= adjustments; sequence++)
    for (const cause of ["reversal", "reversal_undone"] as const)
      keys.push(getEntryKey({ wallet, cause, causeId }, sequence));
  return keys;
}
