import type { Event, Payment } from "../../domain/model/rows.js";
import { deserializeRow, deserializeRows } from "../schema/serialization.js";
import type { Store } from "../store.js";
import { findEvent, getEventIdCondition, REFERENCE_INDEX_PREDICATE } from "./find.js";
import { type AnyQuery, getListedFields, IS_OWN_PAYMENT, selectListedRows } from "./pages.js";

/** The number of newest events that are searched for ignored ones, which have no index. */
const MAX_RECENT_EVENTS = 1000;

function selectPayments({ db }: Store, merchant: string, limit: number): AnyQuery {
  return db.selectFrom("payments").selectAll().where("merchant", "=", merchant).where(IS_OWN_PAYMENT).limit(limit);
}

const fetchPayments = async (query: AnyQuery): Promise<Payment[]> => deserializeRows("payments", await query.execute());

/** Newest first. `email` must be in lower case. */
export function findPaymentsByEmail(store: Store, merchant: string, email: string, limit: number): Promise<Payment[]> {
  return fetchPayments(selectPayments(store, merchant, limit).where("email", "=", email).orderBy("occurredAt", "desc"));
}

export function findPaymentsByTxHash(
  store: Store,
  merchant: string,
  hashes: string[],
  limit: number,
): Promise<Payment[]> {
  return fetchPayments(selectPayments(store, merchant, limit).where("txHash", "in", hashes));
}

/** Returns up to `limit` payments with `reference` that pay no order, then as many that pay a different order. */
export async function findPaymentsByReference(
  store: Store,
  merchant: string,
  reference: string,
  limit: number,
): Promise<Payment[]> {
  const query = selectPayments(store, merchant, limit)
    .where("reference", "=", reference)
    .where(REFERENCE_INDEX_PREDICATE);
  const queries = [query.where("order", "is", null), query.where("order", ">", "").orderBy("order", "desc")];
  return (await Promise.all(queries.map(fetchPayments))).flat();
}

/** Returns the events about the payment `id`, without their bodies. */
export async function findEventSummaries({ db }: Store, source: string, id: string, limit: number): Promise<Event[]> {
  const query = (db.selectFrom("events") as AnyQuery).select(getListedFields("events"));
  const rows = await query.where(getEventIdCondition(source, id)).limit(limit).execute();
  return rows.map((row) => deserializeRow("events", { ...row, body: null }));
}

/** Returns the newest events without a payment, with their bodies: up to `limit` failed and `limit` ignored ones. */
export async function findUnlinkedEvents(store: Store, merchant: string, limit: number): Promise<Event[]> {
  const selectNewest = (status?: string): AnyQuery =>
    selectListedRows(store, "events", merchant, status).orderBy("createdAt", "desc");
  const recent = selectNewest()
    .select(["source", "key", "status", "note", "paymentId", "createdAt"])
    .limit(MAX_RECENT_EVENTS);
  const ignored = await store.db
    .selectFrom(recent.as("recent"))
    .select(["source", "key"])
    .where("status", "=", "completed")
    .where("note", "is not", null)
    .where("paymentId", "is", null)
    .orderBy("createdAt", "desc")
    .limit(limit)
    .execute();
  const withBodies = await Promise.all(ignored.map(({ source, key }) => findEvent(store, source, key)));
  const failed = deserializeRows("events", await selectNewest("error").selectAll().limit(limit).execute());
  return [...failed, ...withBodies.flatMap((event) => event ?? [])];
}
