import type { Balance, Event, Order, Payment, Review } from "../../domain/model/rows.js";
import { findBalances, findOrder, findPayment, findReview } from "../../store/queries/find.js";
import {
  findEventSummaries,
  findPaymentsByEmail,
  findPaymentsByReference,
  findPaymentsByTxHash,
} from "../../store/queries/search.js";
import type { Store } from "../../store/store.js";

export const MAX_MATCHES = 50;

export interface SearchScope {
  merchant: string;
  /** The merchant's sources, or only the requested one. */
  sources: readonly string[];
}

export interface SearchMatches {
  /** The form of the input that matched: as given, or trimmed. */
  text: string;
  order: Order | undefined;
  review: Review | undefined;
  balances: Balance[];
  /** The payments with this id or alias. */
  paymentsById: Payment[];
  /** The payments with this reference, e-mail or transaction hash, newest first. */
  paymentsByAttribute: Payment[];
  /** Events with this payment id, from sources that have no such payment. */
  events: Event[];
  more: boolean;
}

export const getPaymentIdentity = ({ source, id }: Pick<Payment, "source" | "id">): string => `${source} ${id}`;

export function deduplicateBy<T>(rows: readonly T[], getKey: (row: T) => string): T[] {
  return [...new Map(rows.map((row) => [getKey(row), row])).values()];
}

/** Finds exact matches. A reference may end in a space, so `text` is trimmed only if it matches nothing as given. */
export async function searchRecords(store: Store, scope: SearchScope, text: string): Promise<SearchMatches> {
  const matches = await findExactMatches(store, scope, text);
  const { order, review, balances, paymentsById, paymentsByAttribute, events } = matches;
  const hasMatch =
    order || review || [balances, paymentsById, paymentsByAttribute, events].some((rows) => rows.length > 0);
  return hasMatch || text === text.trim() ? matches : findExactMatches(store, scope, text.trim());
}

async function findExactMatches(store: Store, scope: SearchScope, text: string): Promise<SearchMatches> {
  const { merchant, sources } = scope;
  const limit = MAX_MATCHES + 1;
  const [order, review, balances, paymentBySource, ...attributeMatches] = await Promise.all([
    findOrder(store, merchant, text),
    findReview(store, merchant, text),
    findBalances(store, merchant, text),
    Promise.all(sources.map((source) => findPayment(store, source, text))),
    findPaymentsByReference(store, merchant, text, limit),
    findPaymentsByEmail(store, merchant, text.toLowerCase(), limit),
    findPaymentsByTxHash(store, merchant, listTxHashVariants(text), limit),
  ]);
  const paymentsById = paymentBySource.filter((payment) => payment !== undefined);
  const identities = new Set(paymentsById.map(getPaymentIdentity));
  const paymentsByAttribute = deduplicateBy(attributeMatches.flat(), getPaymentIdentity)
    .filter((payment) => !identities.has(getPaymentIdentity(payment)))
    .sort((a, b) => b.occurredAt - a.occurredAt);
  const sourcesWithoutPayment = sources.filter((_, index) => !paymentBySource[index]);
  const eventQueries = sourcesWithoutPayment.map((source) => findEventSummaries(store, source, text, MAX_MATCHES));
  const events = (await Promise.all(eventQueries)).flat();
  const more = paymentsByAttribute.splice(MAX_MATCHES).length > 0;
  return { text, order, review, balances, paymentsById, paymentsByAttribute, events, more };
}

/** Returns the lower-case hex digits. Explorers and gateways write a hash in either case, with or without "0x". */
export const parseTxHash = (text: string): string | undefined =>
  /^(?:0x)?([\da-f]{64})$/i.exec(text)?.[1]?.toLowerCase();

function listTxHashVariants(text: string): string[] {
  const hex = parseTxHash(text);
  return hex ? [text, ...[hex, hex.toUpperCase()].flatMap((digits) => [digits, `0x${digits}`])] : [text];
}
