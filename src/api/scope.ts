import { z } from "zod";
import type { Settings } from "../config/settings.js";
import { PaidOnceError } from "../util/errors.js";
import { createFieldError } from "../validation/parse-input.js";
import { createCountSchema } from "../validation/values.js";
import type { Period } from "./period.js";

/** The merchant that a call applies to. Records of other merchants are `not_found`. */
export interface Scope {
  /** Default `default`; for a call that names a source, that source's merchant. */
  merchant?: string;
}

/** `actor` is recorded in the audit trail. The HTTP API and the console pass the key's name. */
export interface ActorScope extends Scope {
  actor?: string;
}

export interface ListOptions<Status = never> extends Scope, Period {
  /** Up to 1000. Default 100. A page of large rows ends earlier, with a `next`. */
  limit?: number;
  /** The `next` of the previous page. */
  after?: string;
  status?: Status;
}

export function createNotFoundError(kind: string, name: string): PaidOnceError {
  return new PaidOnceError("not_found", `There is no ${kind} ${JSON.stringify(String(name).slice(0, 300))}.`);
}

/**
 * `context.config` has every source in the database, removed ones included: pass it to read or erase records.
 * `settings` has only the configured ones: pass it to accept new money or to call a provider.
 */
interface SourceRegistry<Entry extends { merchant: string } = { merchant: string }> {
  sources: ReadonlyMap<string, Entry>;
}

export function listMerchants({ sources }: SourceRegistry): string[] {
  return [...new Set(sources.values().map(({ merchant }) => merchant))];
}

/** Throws if `scope` names no merchant and `default` has no source, since an empty result would hide the other merchants. */
export function resolveMerchant(registry: SourceRegistry, { merchant }: Scope): string {
  const name = merchant ?? "default";
  if (merchant === "default" || registry.sources.values().some((source) => source.merchant === name)) return name;
  throw merchant === undefined ? createMerchantRequiredError(registry) : createNotFoundError("merchant", merchant);
}

/** The merchant that `scope` names, or else all of them. A key that is limited to one merchant always names it. */
export function resolveMerchants(registry: SourceRegistry, scope: Scope): string[] {
  return scope.merchant === undefined ? listMerchants(registry) : [resolveMerchant(registry, scope)];
}

/** For a write: an order of a merchant with no source could never be paid. */
export function resolveConfiguredMerchant(settings: Settings, scope: Scope): string {
  const merchant = resolveMerchant(settings, scope);
  if (settings.merchants.includes(merchant)) return merchant;
  throw createMerchantRequiredError(settings);
}

function createMerchantRequiredError(registry: SourceRegistry): PaidOnceError {
  const message = `is required, since no source belongs to \`default\`. Expected one of: ${listMerchants(registry).join(", ")}`;
  return createFieldError("invalid", ["merchant"], message);
}

export function resolveSource<Entry extends { merchant: string }>(
  { sources }: SourceRegistry<Entry>,
  name: string,
  { merchant }: Scope = {},
): Entry {
  const source = sources.get(name);
  if (!source || (merchant ?? source.merchant) !== source.merchant) throw createNotFoundError("source", name);
  return source;
}

export function listMerchantSources<Entry extends { merchant: string }>(
  { sources }: SourceRegistry<Entry>,
  merchant: string,
): Entry[] {
  return [...sources.values()].filter((source) => source.merchant === merchant);
}

export const pageQuerySchema = z.object({
  limit: createCountSchema(1000).default(100),
  after: z.string().max(2000).optional(),
});
