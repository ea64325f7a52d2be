import type { Rows, TableName } from "../model/rows.js";

type Field<T extends TableName> = keyof Rows[T] & string;

/** The primary key of each table: a scope (a source or a merchant), then one or two more fields. */
export const ROW_KEYS: { [T in TableName]: [Field<T>, Field<T>, Field<T>?] } = {
  events: ["source", "key"],
  payments: ["source", "id"],
  aliases: ["source", "id"],
  waits: ["source", "providerKey", "paymentId"],
  backlogs: ["merchant", "key"],
  orders: ["merchant", "reference"],
  offers: ["merchant", "id"],
  tasks: ["merchant", "subject", "key"],
  entries: ["merchant", "key"],
  balances: ["merchant", "wallet", "unit"],
  reviews: ["merchant", "id"],
  audits: ["merchant", "id"],
  alerts: ["merchant", "condition"],
  destinations: ["merchant", "name"],
};

/** Finds rows by `scope` and the value of `by`. `only` is the predicate of the store's partial index. */
export interface Lookup<T extends TableName = TableName> {
  table: T;
  scope: Field<T>;
  by: Field<T>;
  only?(row: Rows[T]): boolean;
}

function defineLookup<T extends TableName>(
  table: T,
  scope: Field<T>,
  by: Field<T>,
  only?: Lookup<T>["only"],
): Lookup<T> {
  return { table, scope, by, only };
}

/** Every query that a command can make. Each has an index. */
export const LOOKUPS = {
  event: defineLookup("events", "source", "key"),
  payment: defineLookup("payments", "source", "id"),
  unmatchedPayments: defineLookup("payments", "merchant", "reference", (payment) => payment.order === null),
  alias: defineLookup("aliases", "source", "id"),
  waits: defineLookup("waits", "source", "providerKey"),
  backlog: defineLookup("backlogs", "merchant", "key"),
  order: defineLookup("orders", "merchant", "reference"),
  orderPaidBy: defineLookup("orders", "idScope", "paymentId"),
  offer: defineLookup("offers", "merchant", "id"),
  offersWithKey: defineLookup("offers", "source", "providerKey"),
  tasks: defineLookup("tasks", "merchant", "subject"),
  entry: defineLookup("entries", "merchant", "key"),
  balances: defineLookup("balances", "merchant", "wallet"),
  review: defineLookup("reviews", "merchant", "id"),
  openReviews: defineLookup("reviews", "merchant", "subject", (review) => review.status === "open"),
  alert: defineLookup("alerts", "merchant", "condition"),
  destination: defineLookup("destinations", "merchant", "name"),
};

export type LookupName = keyof typeof LOOKUPS;
export type LookupRow<L extends LookupName> = Rows[(typeof LOOKUPS)[L]["table"]];

/** Values to look up within one scope. */
export interface LoadRequest {
  lookup: LookupName;
  scope: string;
  values: string[];
}
