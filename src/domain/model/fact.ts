import type { Amount } from "../money/amount.js";
import type { PaymentValues, ReportedAttributes } from "./attributes.js";

export type Mode = "live" | "test";

/**
 * What an adapter parsed about one payment from a signed event or an API response. Omit each field that the provider
 * did not send: a later fact may supply it. Times are milliseconds since 1970.
 */
export interface Fact extends Partial<PaymentValues>, ReportedAttributes {
  /** The provider's primary id. Every fact about one purchase must resolve to the same id, or to an alias of it. */
  id: string;
  /** The other ids (session, charge, invoice) by which operators, imports and later facts may refer to the payment. */
  aliases?: string[];
  /** Set by paidonce until the ids in a source's list have been seen to equal those in its webhooks. */
  idUnconfirmed?: true;
  /** The capture that this fact reports, if one payment can have several. It must also be in `aliases`. */
  captureId?: string;
  /** `unclear` is neither success nor failure, and needs a `note`. Absent if the fact has only details or reversals. */
  status?: "pending" | "failed" | "succeeded" | "unclear";
  note?: string;
  /** The keys by which offers are found (link id, price id or address), most specific first. */
  providerKeys?: string[];
  paidAt?: number;
  /** The payee. `null` is the endpoint's own account, for providers that name other accounts (Stripe Connect). */
  account?: string | null;
  mode?: Mode;
  reversals?: ReversalFact[];
  /** An ambiguity that an operator must resolve. Opens a `conflicting_facts` review, once for each distinct text. */
  conflict?: string;
}

/** A refund (which includes a failed capture) or a dispute. */
export interface ReversalFact {
  kind: "refund" | "dispute";
  /** The id of the refund or dispute. If it is absent, `amount` is the running total of this `kind`. */
  id?: string;
  /** Defaults to the whole payment. */
  amount?: Amount;
  /** `noted` moves no money (an inquiry, an unapproved refund). `undone` is a won dispute or a failed refund. */
  state: "noted" | "taken" | "undone";
  /** Of two reports with one `id`, the higher step applies. Defaults: `noted` 0, `taken` 1, `undone` 2. */
  step?: number;
  /** The time of the report. It determines whether a running total still included a refund that later failed. */
  at?: number;
  /** For `undone`: text for the review, if the provider does not state who won. */
  note?: string;
  /** For `undone`: the provider does not identify the undone reversal, so `amount` is subtracted from the total of `kind`. */
  unpaired?: boolean;
  /** In place of `id`: `amount` is one increment of the running total, so it is summed only with other increments. */
  incrementId?: string;
  /** For a dispute: the provider may report the same money as a refund too. A refund of equal amount counts once. */
  mayBeRefunded?: boolean;
}

/** Identifies a resource to fetch from the provider, for an event that does not contain the facts. */
export interface Pointer {
  /** The type of the resource, as the adapter names it. */
  kind: string;
  id: string;
  /** Other parameters of the fetch. Stored with the event. */
  context?: Record<string, string>;
  /** The event is unauthenticated: it is rate-limited, and deleted if the provider does not have `id`. */
  unsigned?: boolean;
}
