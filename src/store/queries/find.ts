import { type Expression, type SqlBool, sql } from "kysely";
import { getEventKeyPrefix } from "../../domain/events/event-key.js";
import type { Balance, Entry, Event, Offer, Order, Payment, Review, Task } from "../../domain/model/rows.js";
import { LOOKUPS, type LookupName, type LookupRow } from "../../domain/unit-of-work/lookups.js";
import { deserializeRows } from "../schema/serialization.js";
import type { Store } from "../store.js";
import { type AnyQuery, getListedFields, IS_OWN_PAYMENT } from "./pages.js";

/** The maximum number of payments or events that are shown with one order or payment. */
const MAX_RELATED_ROWS = 1000;

/** The predicate of the partial index `payments_by_reference`. */
export const REFERENCE_INDEX_PREDICATE = sql<boolean>`reference IS NOT NULL AND ("order" IS NULL OR "order" <> reference)`;

/** Runs one of the domain's lookups outside a session. `refineQuery` must add the lookup's `only` filter. */
export async function runLookup<L extends LookupName>(
  { db }: Store,
  name: L,
  scope: string,
  values: readonly string[],
  refineQuery: (query: AnyQuery) => AnyQuery = (query) => query,
): Promise<(LookupRow<L> & { seq: number })[]> {
  if (values.length === 0) return [];
  const { table, scope: scopeField, by } = LOOKUPS[name];
  const query = (db.selectFrom(table) as AnyQuery).selectAll().where(scopeField, "=", scope).where(by, "in", values);
  return deserializeRows(table, await refineQuery(query).execute()) as (LookupRow<L> & { seq: number })[];
}

export function findOrders(store: Store, merchant: string, references: readonly string[]): Promise<Order[]> {
  return runLookup(store, "order", merchant, references);
}

export async function findOrder(store: Store, merchant: string, reference: string): Promise<Order | undefined> {
  return (await findOrders(store, merchant, [reference]))[0];
}

export async function findOffer(store: Store, merchant: string, id: string): Promise<Offer | undefined> {
  return (await runLookup(store, "offer", merchant, [id]))[0];
}

/** Does not resolve aliases. */
export async function findPayments(store: Store, keys: readonly Pick<Payment, "source" | "id">[]): Promise<Payment[]> {
  const results = [...Map.groupBy(keys, ({ source }) => source)].map(([source, group]) => {
    const ids = group.map(({ id }) => id);
    return runLookup(store, "payment", source, ids, (query) => query.where(IS_OWN_PAYMENT));
  });
  return (await Promise.all(results)).flat();
}

/** The payments that pay these orders. */
export function findOrderPayments(store: Store, orders: readonly Order[]): Promise<Payment[]> {
  const keys = orders.flatMap(({ source, paymentId: id }) => (source === null || id === null ? [] : { source, id }));
  return findPayments(store, keys);
}

/** `id` is the payment's primary id or an alias. */
export async function findPayment(store: Store, source: string, id: string): Promise<Payment | undefined> {
  const [payment] = await findPayments(store, [{ source, id }]);
  if (payment) return payment;
  const primaryId = (await resolveAliases(store, source, [id])).get(id);
  return primaryId === undefined ? undefined : (await findPayments(store, [{ source, id: primaryId }]))[0];
}

/** Maps each alias in `ids` to the primary id of its payment. */
export async function resolveAliases(
  store: Store,
  source: string,
  ids: readonly string[],
): Promise<Map<string, string>> {
  return new Map((await runLookup(store, "alias", source, ids)).map(({ id, paymentId }) => [id, paymentId]));
}

/** Payments with one of these references that pay no order. */
export function findUnmatchedPayments(
  store: Store,
  merchant: string,
  references: readonly string[],
): Promise<Payment[]> {
  return runLookup(store, "unmatchedPayments", merchant, references, (query) =>
    query
      .where(REFERENCE_INDEX_PREDICATE)
      .where("order", "is", null)
      .where(IS_OWN_PAYMENT)
      .limit(MAX_RELATED_ROWS + references.length * 10),
  );
}

export async function findTasks(store: Store, merchant: string, subjects: readonly string[]): Promise<Task[]> {
  return (await runLookup(store, "tasks", merchant, subjects)).sort((a, b) => a.position - b.position);
}

/** For lists and reports. Each unfinished task's `message` holds a copy of its order's `data`. */
export async function findTasksWithoutMessages(
  store: Store,
  merchant: string,
  subjects: readonly string[],
): Promise<Task[]> {
  const fields = getListedFields("tasks");
  const tasks = await runLookup(store, "tasks", merchant, subjects, (query) => query.clearSelect().select(fields));
  return tasks.sort((a, b) => a.position - b.position);
}

export async function findReview(store: Store, merchant: string, id: string): Promise<Review | undefined> {
  return (await runLookup(store, "review", merchant, [id]))[0];
}

export function findOpenReviews(store: Store, merchant: string, subjects: readonly string[]): Promise<Review[]> {
  return runLookup(store, "openReviews", merchant, subjects, (query) => query.where("status", "=", sql.lit("open")));
}

/** Includes `body`. */
export async function findEvent(store: Store, source: string, key: string): Promise<Event | undefined> {
  return (await runLookup(store, "event", source, [key]))[0];
}

/** Matches the events about the payment `id`, as a range of keys that start with it. */
export function getEventIdCondition(source: string, id: string): Expression<SqlBool> {
  const prefix = getEventKeyPrefix(id);
  const getPrefixCondition = (column: string): Expression<SqlBool> =>
    sql`${sql.ref(column)} >= ${prefix} AND ${sql.ref(column)} < ${`${prefix.slice(0, -1)}!`}`;
  // The range also contains ids that continue after a space, such as "7 b" for "7".
  return sql`source = ${source} AND ${getPrefixCondition("key")} AND (payment_id IS NULL OR NOT (${getPrefixCondition("paymentId")}))`;
}

/** Returns the events about any of `ids`, oldest first, with their bodies. */
export async function findEventsByPaymentIds({ db }: Store, source: string, ids: readonly string[]): Promise<Event[]> {
  const events = db.selectFrom("events").selectAll().limit(MAX_RELATED_ROWS);
  const results = await Promise.all(ids.map((id) => events.where(getEventIdCondition(source, id)).execute()));
  return deserializeRows("events", results.flat().sort(compareSequence));
}

/** Oldest first. */
export async function findEntries(store: Store, merchant: string, keys: readonly string[]): Promise<Entry[]> {
  return (await runLookup(store, "entry", merchant, keys)).sort(compareSequence);
}

export function findBalances(store: Store, merchant: string, wallet: string): Promise<Balance[]> {
  return runLookup(store, "balances", merchant, [wallet], (query) => query.orderBy("unit"));
}

const compareSequence = (a: { seq: number }, b: { seq: number }): number => a.seq - b.seq;
