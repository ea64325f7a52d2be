import type { z } from "zod";
import type { ParsedEvent } from "../domain/events/receive.js";
import type { Fact, Mode, Pointer } from "../domain/model/fact.js";
import type { Amount } from "../domain/money/amount.js";
import type { Clock } from "../util/clock.js";
import type { HttpClient } from "../util/http-client.js";

export type { ParsedEvent };

/** Verifies requests and parses them into facts. The domain alone decides what is delivered. */
export interface Provider<Options extends z.ZodObject = z.ZodObject> {
  /** The value of a source's `provider` option. */
  name: string;
  /** The display name. */
  title: string;
  /** The schema of the options, including `api`, that its sources take besides the common ones. */
  options: Options;
  /** Where the merchant finds the secret: one sentence, shown when it is missing. */
  secretHelp: string;
  /** True if `secrets` may be omitted, because unsigned events are only pointers. */
  secretsOptional?: boolean;
  /** True if payment ids are unique across all accounts at this provider. */
  globalIds?: boolean;
  /**
   * How a fact's `account` is compared with the source's. `optional`: only if the source sets one. `required`: the
   * source must set one, since a payment can have another payee. `exact`: a source without one accepts only facts
   * without one.
   */
  account: "optional" | "required" | "exact";
  /** What `paidonce init` writes under the source, one YAML line each. Every `${NAME}` gets a line in `.env`. */
  starter: string[];
  /** Returns a placeholder for one of those variables, where random hex would be invalid. */
  trialValue?(variable: string): string | undefined;
  /** Performs no I/O. Throws `InvalidOptionError` for what the schema cannot check, such as a malformed secret. */
  adapt(source: SourceSettings & z.output<Options>, dependencies: AdapterDependencies): Adapter;
}

export interface SourceSettings {
  name: string;
  secrets: string[];
  mode: Mode;
  account?: string;
}

export interface AdapterDependencies {
  http: HttpClient;
  clock: Clock;
}

/** A provider configured for one source. */
export interface Adapter {
  /** Never throws on invalid input. An exception means a transient failure, and gives a 503. */
  verify(request: WebhookRequest, now: number): VerificationResult | Promise<VerificationResult>;
  /** Parses a verified event, on arrival and when it is reprocessed. Throws `PayloadParseError`. */
  read(event: VerifiedEvent): ParsedEvent;
  /** The body of the 2xx response, if the provider requires one. */
  reply?: { type: string; body: string };
  /** Creates a synthetic event signed with the first secret, for `paidonce send`, `drill` and users' tests. */
  sign(sample: Sample, now: number): SignedRequest;
  /** Present if the source has API access. */
  api?: ProviderApi;
}

export interface WebhookRequest {
  /** Names in lower case; a repeated header is joined with ", ". */
  headers: Readonly<Record<string, string | undefined>>;
  /** The query string, without "?". */
  query: string;
  body: Buffer;
}

export type VerificationResult = Accepted | Rejected;

export interface Accepted {
  ok: true;
  /** The index of the secret that matched. Absent for an unsigned pointer. */
  secret?: number;
  /** Signed values from outside the body that `read` needs. Stored with the event. */
  signed?: Record<string, string>;
}

export interface Rejected {
  ok: false;
  reason: "signature_missing" | "signature_malformed" | "signature_wrong" | "clock_skew";
  /** For `clock_skew`: the local time minus the signed time. */
  skewSeconds?: number;
}

export interface VerifiedEvent {
  body: Buffer;
  signed?: Record<string, string>;
}

/**
 * A method that cannot determine its result throws `ProviderApiError` or `PayloadParseError`. It never returns empty.
 */
export interface ProviderApi {
  /** Fetches the object that `pointer` names. Returns null if it does not exist. */
  fetch?(pointer: Pointer, signal: AbortSignal): Promise<Fact[] | null>;
  /**
   * Looks up an unsigned pointer in a response shared between calls, so that a flood of forged ids costs a fixed number
   * of requests. Undefined does not imply that the payment does not exist.
   */
  findRecent?(pointer: Pointer): Promise<Fact | undefined>;
  /** Fetches a payment by any id that the provider gives to a browser, so `id` is untrusted. Empty if there is none. */
  byId?(id: string, hint: PaymentHint, signal: AbortSignal, onRow?: RowListener): Promise<Fact[]>;
  /** The payments with exactly this reference. */
  byReference?(reference: string, signal: AbortSignal, onRow?: RowListener): Promise<Fact[]>;
  /** Yields pages of everything paid or reversed in `window`, in any order. It may yield a superset. */
  list?(window: TimeWindow, signal: AbortSignal): AsyncIterable<Fact[]>;
  /** The provider's time at its latest response, if known. The sweep cursor never exceeds it. */
  getProviderTime?(): number | undefined;
  /** Keeps scheduled sweeps within the provider's rate limit and read quota. */
  schedule: {
    /** The default for `recoverEvery`. */
    everyMs: number;
    /** The maximum number of scheduled `byId` and `byReference` calls per hour. */
    questionsPerHour: number;
  };
  /** True if listed ids are only inferred to equal those in webhooks. Recovery then verifies that they do. */
  listedIdsUnconfirmed?: boolean;
}

/** Stored fields of a payment, for providers that cannot be queried by id alone. */
export interface PaymentHint {
  reference?: string;
}

export interface TimeWindow {
  from: number;
  to: number;
  /** The source's cut-over. A row from before both this and `from` need not be read. */
  since?: number;
  /**
   * Lets a list resume after a timeout or restart. Before yielding a page, `list` may set `at` to an opaque cursor. It
   * is stored once the page is recorded, and passed back with the same window.
   */
  bookmark?: { at?: string };
  onRow?: RowListener;
  /** Returns those of `facts` that must be yielded although they lie outside the window: payments not yet recorded. */
  selectUnknown?(facts: readonly Fact[]): Promise<Fact[]>;
}

/** The result of reading one row of a reply: `facts`, or an `error` that holds no buyer data. */
export interface RowResult {
  /** The provider's name for this type of row. With `id`, it identifies the row from one sweep to the next. */
  kind: string;
  id: string | undefined;
  row: unknown;
  facts?: readonly Fact[];
  error?: string;
}

/** A method that is given a listener reports each unreadable row to it and continues, instead of throwing. */
export type RowListener = (result: RowResult) => void;

/** A synthetic payment. */
export interface Sample {
  /** Digits only, so that every provider can convert it to its own format. The same id gives the same payment. */
  id: string;
  status: "succeeded" | "pending" | "failed";
  amount: Amount;
  currency: string;
  paidAt: number;
  reference?: string;
  network?: string;
  providerKey?: string;
  email?: string;
}

export interface SignedRequest extends WebhookRequest {
  headers: Record<string, string>;
  /** The id under which the payment will be recorded. */
  paymentId: string;
  /** A warning for the sender, such as that the event is a pointer which the API must confirm. */
  caveat?: string;
}

/** A verified event or API response does not match the provider's format. The message contains no buyer data. */
export class PayloadParseError extends Error {}

/** A pointer names an object that may be money and that the adapter cannot read. It opens a review without retries. */
export class UnsupportedObjectError extends Error {}

/** A source's option is invalid. `path` is relative to the source: `["secrets", 0]`. */
export class InvalidOptionError extends Error {
  constructor(
    readonly path: (string | number)[],
    message: string,
  ) {
    super(message);
  }
}

/** The provider's API was unreachable or returned an error. */
export class ProviderApiError extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

/** No event of the provider can express the sample. */
export class UnsupportedSampleError extends Error {}
