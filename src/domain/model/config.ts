import { PaidOnceError } from "../../util/errors.js";
import type { Mode } from "./fact.js";
import type { MessageType } from "./message.js";

/** The part of the configuration that commands read. */
export interface DomainConfig {
  sources: ReadonlyMap<string, SourceConfig>;
  destinations: ReadonlyMap<string, DestinationConfig>;
  /** Whether `findOrder` is configured. */
  findsOrders: boolean;
  /** The latest restore of this database, if it has had one. */
  restore?: Restore;
  /** When the database was created. Undefined if it was upgraded from format 1. */
  databaseCreatedAt?: number;
  /** Whether the tables that transactional handlers write can be lost or restored only together with ours. */
  sharesStorageWithApp?: boolean;
  newId(): string;
}

/**
 * How a restore was detected. `schema_dump` is a dump restored into the database that it was taken from, where the
 * application's tables may be unchanged.
 */
export const RESTORE_REASONS = [
  "declared",
  "backup",
  "dump",
  "schema_dump",
  "clone",
  "timeline",
  "file_replaced",
  "commits_lost",
] as const;
export type RestoreReason = (typeof RESTORE_REASONS)[number];

export interface Restore {
  reason: RestoreReason;
  /** When the restored database began to deliver. Infinity until it has. */
  restoredAt: number;
  /** A delivery that the restore lost began no earlier than this. */
  lostSince: number;
  /** When restore mode ended. Infinity until it has. */
  finishedAt: number;
}

export interface SourceConfig {
  name: string;
  /** The database has records of it, and the configuration no longer lists it. */
  removed?: true;
  /** The merchant's other sources with the same provider, removed ones included. */
  siblings?: readonly string[];
  /** Whether `import served` has run for it. */
  servedImported?: boolean;
  /** In restore mode: when it last accepted a webhook, and the time up to which its provider's list has been read. */
  lastWebhookAt?: number;
  sweptUntil?: number;
  merchant: string;
  mode: Mode;
  account?: string;
  accountCheck: "optional" | "required" | "exact";
  referencePrefix?: string;
  /** The cut-over. Infinity while a source without `since` has never been started. */
  since: number;
  /** The scope in which its payment ids are unique: the source's name, or one name for all sources of a provider. */
  idScope: string;
}

export type Guarantee = "transactional" | "idempotent" | "verify" | "manual";

export interface DestinationConfig {
  name: string;
  /** Undefined if it serves all merchants. */
  merchant?: string;
  types: readonly MessageType[];
  guarantee: Guarantee;
  keyTtlMs?: number;
  timeoutMs: number;
}

type Destinations = Pick<DomainConfig, "destinations">;

export function getSource(config: DomainConfig, name: string): SourceConfig {
  const source = config.sources.get(name);
  if (!source) throw new PaidOnceError("not_found", `No source is named ${JSON.stringify(name)}.`, { field: "source" });
  return source;
}

/** Returns undefined for a destination that belongs to another merchant. */
export function findDestination(config: Destinations, merchant: string, name: string): DestinationConfig | undefined {
  const destination = config.destinations.get(name);
  return (destination?.merchant ?? merchant) === merchant ? destination : undefined;
}

export function acceptsMessageType(config: Destinations, merchant: string, name: string, type: MessageType): boolean {
  return findDestination(config, merchant, name)?.types.includes(type) ?? false;
}
