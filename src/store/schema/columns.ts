// The one specification of the columns. Table names, the SQL of sessions and the Kysely types derive from it.
import type { Generated } from "kysely";
import type { Rows, TableName } from "../../domain/model/rows.js";
import type { Meta } from "./meta.js";

type ColumnType<Value> = [Value] extends [number]
  ? "integer"
  : [Value] extends [string]
    ? "text"
    : [Value] extends [Uint8Array]
      ? "bytes"
      : "json";

/**
 * Requires a column of the matching type for every field, so a new field of a row type does not compile until it is
 * listed. A `fixed` column is left out of updates, which also avoids maintaining its indexes.
 */
type RowColumns<Row> = { seq?: "generated" } & {
  [Field in Exclude<keyof Row, "lockVersion">]: `${ColumnType<NonNullable<Row[Field]>>}${"" | " fixed"}`;
};

/** The tables that hold the domain's rows. Each also has `lockVersion`. */
export const ROW_COLUMNS = {
  events: {
    seq: "generated",
    source: "text fixed",
    key: "text fixed",
    merchant: "text fixed",
    type: "text",
    status: "text",
    body: "bytes fixed",
    signed: "json fixed",
    pointer: "json",
    note: "text",
    paymentId: "text",
    repeats: "integer",
    dueAt: "integer",
    fetch: "json",
    createdAt: "integer fixed",
  },
  payments: {
    seq: "generated",
    source: "text fixed",
    id: "text fixed",
    merchant: "text fixed",
    aliases: "json",
    status: "text",
    amount: "text",
    subtotal: "text",
    currency: "text",
    network: "text",
    reference: "text",
    providerKeys: "json",
    occurredAt: "integer",
    dated: "text",
    email: "text",
    txHash: "text",
    details: "json",
    reversals: "json",
    order: "text",
    setAside: "text",
    reviews: "json",
    dueAt: "integer",
    via: "text",
    createdAt: "integer fixed",
  },
  aliases: { source: "text fixed", id: "text fixed", paymentId: "text" },
  waits: { source: "text fixed", providerKey: "text fixed", paymentId: "text fixed" },
  backlogs: {
    merchant: "text fixed",
    key: "text fixed",
    kind: "text fixed",
    source: "text fixed",
    value: "text fixed",
    generation: "text",
    cursor: "text",
  },
  orders: {
    seq: "generated",
    merchant: "text fixed",
    reference: "text fixed",
    status: "text",
    terms: "json",
    expiresAt: "integer fixed",
    offer: "text fixed",
    source: "text",
    idScope: "text",
    paymentId: "text",
    details: "json",
    createdAt: "integer fixed",
    paidAt: "integer",
    fulfilledAt: "integer",
  },
  offers: {
    seq: "generated",
    merchant: "text fixed",
    id: "text fixed",
    source: "text",
    providerKey: "text",
    terms: "json",
    validFrom: "integer",
    validUntil: "integer",
    origin: "text",
    createdAt: "integer fixed",
  },
  tasks: {
    seq: "generated",
    merchant: "text fixed",
    subject: "text fixed",
    key: "text fixed",
    position: "integer fixed",
    type: "text fixed",
    destination: "text fixed",
    status: "text",
    message: "json",
    attempts: "integer",
    dueAt: "integer",
    result: "text",
    details: "json",
    log: "json",
    createdAt: "integer fixed",
  },
  entries: {
    seq: "generated",
    merchant: "text fixed",
    key: "text fixed",
    wallet: "text fixed",
    unit: "text fixed",
    amount: "text fixed",
    balance: "text fixed",
    cause: "text fixed",
    causeId: "text fixed",
    createdAt: "integer fixed",
  },
  balances: { merchant: "text fixed", wallet: "text fixed", unit: "text fixed", amount: "text" },
  reviews: {
    seq: "generated",
    merchant: "text fixed",
    id: "text fixed",
    subject: "text fixed",
    reason: "text fixed",
    status: "text",
    detail: "text",
    actions: "json",
    source: "text fixed",
    paymentId: "text fixed",
    order: "text",
    offer: "text",
    task: "text fixed",
    taskSubject: "text fixed",
    event: "text fixed",
    dueAt: "integer",
    resolution: "json",
    createdAt: "integer fixed",
  },
  audits: {
    seq: "generated",
    merchant: "text fixed",
    id: "text fixed",
    actor: "text fixed",
    action: "text fixed",
    note: "text fixed",
    review: "text fixed",
    source: "text fixed",
    paymentId: "text fixed",
    order: "text fixed",
    changes: "json fixed",
    createdAt: "integer fixed",
  },
  alerts: {
    merchant: "text fixed",
    condition: "text fixed",
    status: "text",
    times: "integer",
    summary: "text",
    raisedAt: "integer",
  },
  destinations: {
    merchant: "text fixed",
    name: "text fixed",
    pausedAt: "integer",
    suspendedMs: "integer",
    circuit: "json",
  },
} as const satisfies { [T in TableName]: RowColumns<Rows[T]> };

/** The tables that the domain does not read. */
export const AUXILIARY_COLUMNS = {
  meta: { schemaVersion: "integer", epoch: "integer" },
  /** Console sessions that were signed out before their cookie expired. */
  revokedSessions: { id: "text", expiresAt: "integer" },
  sources: {
    name: "text",
    merchant: "text",
    provider: "text",
    mode: "text",
    since: "integer null",
    servedImportedAt: "integer null",
  },
  secrets: { fingerprint: "text", source: "text" },
  /** Hourly counters. `hour` here, and `minute` in `rejections`, is the start time of the interval. */
  tallies: {
    merchant: "text",
    source: "text",
    name: "text",
    hour: "integer",
    shard: "integer",
    count: "integer",
    lastAt: "integer",
  },
  rejections: {
    source: "text",
    minute: "integer",
    reason: "text",
    count: "integer",
    lastAt: "integer",
    skewSeconds: "integer null",
  },
  sweeps: { source: "text", state: "text", lockVersion: "generated" },
} as const;

interface ValueTypes {
  text: string;
  integer: number;
  "integer null": number | null;
  generated: Generated<number>;
}

type Values<Columns> = { -readonly [Field in keyof Columns]: ValueTypes[Columns[Field] & keyof ValueTypes] };

/** A row as a query returns it, with objects and arrays as JSON text. */
type StoredRow<Row> = {
  [Field in keyof Row]: ColumnType<NonNullable<Row[Field]>> extends "json"
    ? string | Extract<Row[Field], null>
    : Row[Field];
};

export type Database = {
  [T in TableName]: StoredRow<Rows[T]> &
    ("seq" extends keyof (typeof ROW_COLUMNS)[T] ? { seq: Generated<number> } : unknown);
} & { [T in keyof typeof AUXILIARY_COLUMNS]: Values<(typeof AUXILIARY_COLUMNS)[T]> } & { meta: Meta };
