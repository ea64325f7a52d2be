import { z } from "zod";
import { type Adapter, type AdapterDependencies, InvalidOptionError, type Provider } from "../providers/provider.js";
import { PROVIDERS } from "../providers/registry.js";
import { computeDigest } from "../util/keys.js";
import { durationSchema } from "../validation/duration.js";
import { createConfigError, type FieldPath, parseInput } from "../validation/parse-input.js";
import { idSchema, nameSchema, timeSchema } from "../validation/values.js";

const commonOptionsSchema = z.strictObject({
  provider: z.string(),
  secrets: z.array(z.string().optional(), 'must be a list, such as ["${SECRET}"]').max(10).optional(),
  merchant: nameSchema.default("default"),
  mode: z.enum(["live", "test"]).default("live"),
  account: idSchema.optional(),
  referencePrefix: idSchema.optional(),
  since: timeSchema.optional(),
  recoverEvery: durationSchema.optional(),
});

/** The common keys, and the provider's own: see its page in the docs. */
export type SourceOptions = z.input<typeof commonOptionsSchema> & Record<string, unknown>;

type CommonOptions = z.output<typeof commonOptionsSchema>;

export interface Source extends Pick<CommonOptions, "merchant" | "mode" | "account" | "referencePrefix" | "since"> {
  name: string;
  recoverEveryMs?: number;
  provider: Provider;
  adapter: Adapter;
  /** A truncated digest of each secret, in order. Safe to store. */
  fingerprints: string[];
}

export const createSourceOptionsSchema = (provider: Provider): z.ZodObject =>
  commonOptionsSchema.extend(provider.options.shape);

export function parseSources(
  input: Record<string, unknown>,
  customProviders: readonly Provider[],
  dependencies: AdapterDependencies,
): Map<string, Source> {
  const providers = [...customProviders, ...PROVIDERS];
  const sources = Object.entries(input).map(([name, options]) => parseSource(name, options, providers, dependencies));
  if (sources.length === 0) throw createConfigError(["sources"], "must name at least one source");
  for (const source of sources) {
    const earlier = sources.slice(0, sources.indexOf(source));
    const otherModeSource = earlier.find(({ merchant, mode }) => merchant === source.merchant && mode !== source.mode);
    if (otherModeSource) {
      const message = `is ${source.mode}, but sources.${otherModeSource.name} of the same merchant is ${otherModeSource.mode}, so a test payment could pay a real order. Give one of them another merchant.`;
      throw createConfigError(["sources", source.name, "mode"], message);
    }
    const isShared = (fingerprint: string): boolean => source.fingerprints.includes(fingerprint);
    const sameSecretSource = earlier.find(({ fingerprints }) => fingerprints.some(isShared));
    if (sameSecretSource) {
      const message = `shares a secret with sources.${sameSecretSource.name}, so one webhook could be delivered through both. Give each its own.`;
      throw createConfigError(["sources", source.name, "secrets"], message);
    }
  }
  return new Map(sources.map((source) => [source.name, source]));
}

function parseSource(
  name: string,
  input: unknown,
  providers: readonly Provider[],
  dependencies: AdapterDependencies,
): Source {
  const path = ["sources", name];
  const providerSchema = z.object({ provider: z.enum(providers.map((known) => known.name)) });
  const selected = parseInput(providerSchema, input, path, "bad_config");
  const provider = providers.find((known) => known.name === selected.provider) as Provider;
  const options = parseInput(createSourceOptionsSchema(provider), input, path, "bad_config") as CommonOptions;
  const { merchant, mode, account, referencePrefix, since, recoverEvery: recoverEveryMs } = options;
  const secrets = parseSecrets(options.secrets, provider, [...path, "secrets"]);
  if (provider.account === "required" && account === undefined) {
    const message = `is required: a ${provider.title} payment can name someone else as payee`;
    throw createConfigError([...path, "account"], message);
  }
  try {
    const adapter = provider.adapt({ ...options, name, secrets }, dependencies);
    const fingerprints = secrets.map((secret) => computeDigest(`paidonce secret ${secret}`).slice(0, 16));
    return { name, merchant, mode, account, referencePrefix, since, recoverEveryMs, provider, adapter, fingerprints };
  } catch (error) {
    throw error instanceof InvalidOptionError ? createConfigError([...path, ...error.path], error.message) : error;
  }
}

function parseSecrets(input: (string | undefined)[] | undefined, provider: Provider, path: FieldPath): string[] {
  if (input === undefined && provider.secretsOptional) return [];
  if (!input?.length) throw createConfigError(path, `needs at least one secret. ${provider.secretHelp}`);
  return input.map((secret, index) => {
    if (secret?.trim()) return secret;
    const state = secret === undefined ? "not set" : "empty";
    throw createConfigError([...path, index], `is ${state}. ${provider.secretHelp}`);
  });
}
