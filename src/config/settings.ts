import { z } from "zod";
import type { OfferDraft } from "../domain/orders/offer.js";
import { assertDeliverable } from "../domain/orders/terms.js";
import type { Provider } from "../providers/provider.js";
import type { DatabaseSettings } from "../store/open.js";
import { type Clock, systemClock } from "../util/clock.js";
import { createHttpClient, type HttpClient } from "../util/http-client.js";
import { computeDigest } from "../util/keys.js";
import { createLogger, getErrorMessage, isolateLogger, LOG_LEVELS, type Logger } from "../util/log.js";
import type { Endpoint } from "../util/signed-post.js";
import { durationSchema } from "../validation/duration.js";
import { endpointSchema, httpUrlSchema } from "../validation/endpoint.js";
import { createConfigError, type FieldPath, parseInput } from "../validation/parse-input.js";
import { parseOfferInput } from "../validation/terms.js";
import { idSchema, nameSchema } from "../validation/values.js";
import { parseDatabase } from "./database.js";
import { type Destination, parseDestination } from "./destinations.js";
import type { FindOrder, Role } from "./options.js";
import { parseSources, type Source } from "./sources.js";
import { rejectPlaceholders } from "./variables.js";

/** Length is the only defence against guessing: behind a proxy, a lock-out by address would block every caller. */
const MIN_KEY_LENGTH = 16;
const KEY_HELP = `must have at least ${MIN_KEY_LENGTH} ASCII characters, and no spaces. Make one: openssl rand -hex 32`;

const apiKeySchema = z.strictObject({
  key: z.string().regex(new RegExp(`^[!-~]{${MIN_KEY_LENGTH},}$`), KEY_HELP),
  role: z.enum(["viewer", "app", "admin"]).default("admin"),
  merchant: nameSchema.optional(),
});

const LISTEN_HELP = 'must be a host and a port, such as "127.0.0.1:8787"';
const listenSchema = z
  .string(LISTEN_HELP)
  .regex(/^(\[[\da-fA-F:]+\]|[\w.-]+):\d{1,5}$/, LISTEN_HELP)
  .transform((text) => ({ host: text.replace(/^\[|\]?:\d+$/g, ""), port: Number(text.split(":").at(-1)) }))
  .refine(({ port }) => port <= 65_535, LISTEN_HELP);

const chainSchema = z.strictObject({
  rpcUrl: httpUrlSchema,
  tokens: z.record(z.string(), z.string().regex(/^0x[\da-fA-F]{40}$/, "must be a contract's address")).default({}),
});
const namedEntriesSchema = z.record(nameSchema, z.unknown());
const createInterfaceSchema = <T>(method: keyof T, help?: string): z.ZodType<T, T> =>
  z.custom<T>((value) => typeof (value as T)?.[method] === "function", help);

export const optionsSchema = z.strictObject({
  database: z.unknown().optional(),
  schema: z
    .string()
    .regex(/^[a-z_][a-z0-9_]{0,62}$/, "must be lower-case letters, digits and underscores")
    .default("paidonce"),
  migrate: z.boolean().default(true),
  sources: namedEntriesSchema,
  destinations: namedEntriesSchema.nullish(),
  offers: z.record(idSchema as z.ZodType<string, string>, z.unknown()).nullish(),
  findOrder: z.unknown().optional(),
  apiKeys: z.record(nameSchema, apiKeySchema).nullish(),
  basePath: z
    .string()
    .regex(/^(\/[\w.~-]+)*$/, 'must be a path such as "/api/paidonce"')
    .default(""),
  listen: listenSchema.prefault("127.0.0.1:8787"),
  keepBodies: durationSchema.optional(),
  chains: z.record(z.string(), chainSchema).default({}),
  log: z
    .union([z.enum(LOG_LEVELS), createInterfaceSchema<Logger>("warn")], `must be one of ${LOG_LEVELS.join(", ")}`)
    .default("warn"),
  providers: z.array(createInterfaceSchema<Provider>("adapt", "must be a provider")).default([]),
  clock: createInterfaceSchema<Clock>("after", "must be a clock").optional(),
});

export interface ApiKey {
  name: string;
  role: Role;
  merchant?: string;
  digest: string;
}

/** The validated options, with defaults applied. */
export interface Settings extends Pick<z.output<typeof optionsSchema>, "basePath" | "listen" | "chains"> {
  database: DatabaseSettings;
  sources: ReadonlyMap<string, Source>;
  destinations: ReadonlyMap<string, Destination>;
  merchants: readonly string[];
  offers: readonly OfferDraft[];
  findOrder?: FindOrder | Endpoint;
  apiKeys: readonly ApiKey[];
  keepBodiesMs?: number;
  log: Logger;
  clock: Clock;
  http: HttpClient;
}

function mapEntries<T, U>(record: Record<string, T> | null | undefined, parse: (key: string, value: T) => U): U[] {
  return Object.entries(record ?? {}).map(([key, value]) => parse(key, value));
}

/** Performs no I/O. */
export function parseSettings(input: unknown): Settings {
  rejectPlaceholders(input);
  const options = parseInput(optionsSchema, input, [], "bad_config");
  const { clock = systemClock, findOrder, log } = options;
  const database = parseDatabase(options.database, options.schema, options.migrate);
  const http = createHttpClient();
  const sources = parseSources(options.sources, options.providers, { http, clock });
  const destinations = new Map(mapEntries(options.destinations, parseDestination).map((entry) => [entry.name, entry]));
  const settings: Settings = {
    database,
    sources,
    destinations,
    merchants: [...new Set([...sources.values()].map(({ merchant }) => merchant))],
    offers: mapEntries(options.offers, (id, offer) => parseConfiguredOffer(id, offer, { sources, destinations })),
    findOrder:
      typeof findOrder === "function"
        ? (findOrder as FindOrder)
        : parseInput(endpointSchema.optional(), findOrder, ["findOrder"], "bad_config"),
    apiKeys: mapEntries(options.apiKeys, (name, { key, ...rest }) => ({ name, ...rest, digest: computeDigest(key) })),
    basePath: options.basePath,
    listen: options.listen,
    keepBodiesMs: options.keepBodies,
    chains: options.chains,
    log: typeof log === "string" ? createLogger(log) : isolateLogger(log),
    clock,
    http,
  };
  validateCrossReferences(settings);
  return settings;
}

function parseConfiguredOffer(
  id: string,
  input: unknown,
  { sources, destinations }: Pick<Settings, "sources" | "destinations">,
): OfferDraft {
  const path = ["offers", id];
  const offer = parseOfferInput(input, path, "bad_config");
  const merchant = sources.get(offer.source)?.merchant;
  if (!merchant) throw createConfigError([...path, "source"], `must be one of ${[...sources.keys()].join(", ")}`);
  try {
    assertDeliverable({ destinations }, merchant, offer.terms);
  } catch (error) {
    throw createConfigError(path, getErrorMessage(error));
  }
  return { ...offer, merchant, id, origin: "config" };
}

function validateCrossReferences({ merchants, sources, destinations, apiKeys }: Settings): void {
  const validateMerchant = (merchant: string | undefined, path: FieldPath): void => {
    if (merchant === undefined || merchants.includes(merchant)) return;
    const message = `no source has this merchant. Expected one of: ${merchants.join(", ")}`;
    throw createConfigError([...path, "merchant"], message);
  };
  for (const key of apiKeys) {
    validateMerchant(key.merchant, ["apiKeys", key.name]);
    const first = apiKeys.find((other) => other.digest === key.digest) as ApiKey;
    if (first !== key)
      throw createConfigError(["apiKeys", key.name, "key"], `is the same as apiKeys.${first.name}.key`);
  }
  const liveSources = [...sources.values()].filter(({ mode }) => mode === "live");
  for (const { name, merchant, target, types } of destinations.values()) {
    validateMerchant(merchant, ["destinations", name]);
    const liveSource = liveSources.find((source) => (merchant ?? source.merchant) === source.merchant);
    if (target !== "log" || !types.includes("order.paid") || !liveSource) continue;
    const message = `would accept real money from sources.${liveSource.name} and deliver nothing. Give this destination a url, or the source mode: test.`;
    throw createConfigError(["destinations", name, "log"], message);
  }
}
