import type { PaymentAttributes, PaymentValues } from "./attributes.js";
import type { LookupState } from "./event.js";
import type { ReversalFact } from "./fact.js";
import type { ReviewReason } from "./review.js";
import type { Row } from "./row.js";

export type Via = "webhook" | "sweep" | "sync" | "import" | "operator";

export type StoredValues = { [Name in keyof PaymentValues]: PaymentValues[Name] | null };

export interface Payment extends Row, StoredValues {
  source: string;
  id: string;
  merchant: string;
  aliases: string[];
  status: "pending" | "failed" | "succeeded";
  providerKeys: string[];
  /** The time of payment, or before success the time of the first fact. */
  occurredAt: number;
  /** The origin of `occurredAt`. `heard`: the time of receipt. `unknown`: a lookup gave no time, so it may be of any age. */
  dated: "provider" | "heard" | "unknown";
  /** In lower case, for search. */
  email: string | null;
  details: PaymentDetails;
  reversals: Reversal[];
  /** The reference of the order that the payment is allocated to. */
  order: string | null;
  /** Why it is excluded from matching: an operator dismissed it, it was imported as served, or it is another site's. */
  setAside: "dismissed" | "served" | "elsewhere" | null;
  /** The reasons of its open reviews. */
  reviews: ReviewReason[];
  /** When `findOrder` is next called for it. */
  dueAt: number | null;
  /** The channel that first reported success, or before success the channel of the first fact. */
  via: Via;
  createdAt: number;
}

export interface PaymentDetails extends PaymentAttributes {
  /** The `note` of a fact with status `unclear`. */
  unclear?: string;
  /** The conflicts between its facts, and how many of them an operator has resolved. */
  conflicts?: string[];
  conflictsDecided?: number;
  /** The manual entry that it was held as a probable duplicate of. */
  manualEntryId?: string;
  /** The state of the pending `findOrder` call, and the error with which the retries ended. */
  asking?: LookupState;
  askingFailed?: string;
  /** The order reference that `findOrder` returned, or null if it found none. */
  found?: string | null;
  /** How many of `providerKeys` have a `Wait` row. */
  keysWaited?: number;
  /** It was recorded before its order was imported, so the previous system may have served it. */
  predatesImport?: true;
  /** The buyer's data was removed, and later facts do not restore it. */
  erased?: true;
}

export interface Reversal extends ReversalFact {
  /** The operator's decision on state `undone`. */
  decision?: "accepted" | "dismissed";
}

/** Maps another id to a payment. */
export interface Alias extends Row {
  source: string;
  id: string;
  paymentId: string;
}

/** Indexes a payment that waited for an offer by its provider key, or an unconfirmed manual entry by a fingerprint. */
export interface Wait extends Row {
  source: string;
  providerKey: string;
  paymentId: string;
}
