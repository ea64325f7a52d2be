import type { Pool, PoolClient } from "pg";
import type {
  MessageAlert,
  MessageEvent,
  MessagePayment,
  MessageReversal,
  MessageType,
} from "../domain/model/message.js";
import type { Provider } from "../providers/provider.js";
import type { Clock } from "../util/clock.js";
import type { LOG_LEVELS, Logger } from "../util/log.js";
import type { OfferInput, OrderInput } from "../validation/terms.js";
import type { SourceOptions } from "./sources.js";

/**
 * The same shape as `paidonce.yaml`, with functions allowed where that has URLs. It is validated on first use.
 * `Tx` is the type of a transactional handler's `tx`: on SQLite, pass better-sqlite3's `Database`.
 */
export interface Options<Tx = PoolClient> {
  /** A SQLite file's path, a `postgres://` URL, or your own `pg` Pool. */
  database: string | Pool | undefined;
  /** The PostgreSQL schema. Default `paidonce`. */
  schema?: string;
  /** False leaves the schema to `paidonce migrate`, or to your own migrations. */
  migrate?: boolean;
  sources: Record<string, SourceOptions>;
  destinations?: Record<string, DestinationOptions<Tx>>;
  offers?: Record<string, OfferInput>;
  /** Called for a payment that matches no registered order or offer. */
  findOrder?: FindOrder | { url: string; secret: string | undefined };
  apiKeys?: Record<string, { key: string | undefined; role?: Role; merchant?: string }>;
  /** The path under which `fetch` and `nodeHandler` are mounted, if the framework does not strip it. */
  basePath?: string;
  /** Where `paidonce serve` listens. Default `127.0.0.1:8787`. */
  listen?: string;
  /** How long raw webhook bodies are kept, such as `90d`. Default: for ever. */
  keepBodies?: string;
  /** EVM JSON-RPC URLs by network, for the chain's view in `why`. */
  chains?: Record<string, { rpcUrl: string | undefined; tokens?: Record<string, string> }>;
  /** A level, or your own pino-style logger. Default `warn`; `info` for `paidonce serve`. */
  log?: (typeof LOG_LEVELS)[number] | Logger;
  /** Providers of your own, which sources can then name. */
  providers?: Provider[];
  /** For tests. */
  clock?: Clock;
}

export type Role = "viewer" | "app" | "admin";

export type FindOrder = (
  payment: MessagePayment & { merchant: string; providerKeys: string[] },
  context: { signal: AbortSignal },
) => Awaitable<{ reference: string; terms: OrderInput } | null>;

type Awaitable<T> = T | Promise<T>;

/** A handler's argument. `order` and `payment` are set for the `order.*` types; it gets others only if `types` lists them. */
export interface Delivery {
  /** The same on every attempt. */
  key: string;
  type: MessageType;
  // biome-ignore lint/suspicious/noExplicitAny: it is the caller's own JSON, whose shape they know
  order: { merchant: string; reference: string; offer: string | null; data: any };
  payment: MessagePayment;
  reversal?: MessageReversal;
  event?: MessageEvent;
  alert?: MessageAlert;
  /** Aborts at the destination's `timeout`. A call that continues blocks the task's next attempt, and its result is recorded. */
  readonly signal: AbortSignal;
}

/** If it returns, the task is `done` and a string is its result. Any error but `NotDone` or `Refused` is `in_doubt`. */
export type Handler<Input = Delivery> = (delivery: Input) => unknown;

export type Verify = (request: { key: string; signal: AbortSignal }) => Awaitable<{ done: boolean; result?: string }>;

interface CommonDestinationOptions {
  /** Default `["order.paid"]`. */
  types?: MessageType[];
  /** Default `15s`. */
  timeout?: string;
  concurrency?: number;
  /** Serves all merchants unless named. */
  merchant?: string;
}

interface ExternalGuarantee {
  guarantee?: "idempotent" | "verify" | "manual";
  /** How long an `idempotent` destination retains a key. Default: for ever. */
  keyTtl?: string;
  verify?: Verify;
}

export type DestinationOptions<Tx = PoolClient> = CommonDestinationOptions &
  (
    | (ExternalGuarantee & { handler: Handler })
    | (ExternalGuarantee & { url: string | undefined; secret: string | undefined; verifyUrl?: string })
    | { guarantee: "transactional"; handler: Handler<Delivery & { tx: Tx }> }
    /** Only writes a line in the log. For test sources. */
    | { log: true; guarantee?: undefined }
  );
