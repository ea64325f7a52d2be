import type { Source } from "../../config/sources.js";
import type { SourceConfig } from "../../domain/model/config.js";
import type { Mode } from "../../domain/model/fact.js";
import { PROVIDERS } from "../../providers/registry.js";
import {
  getSecretOwners,
  hasSourceRows,
  listStoredSources,
  type StoredSource,
  saveSecret,
  saveSource,
} from "../../store/queries/sources.js";
import type { Store } from "../../store/store.js";
import { createFieldError } from "../../validation/parse-input.js";
import { checkMovedSources } from "./moved-sources.js";

/** Checks the configured sources against the stored ones, stores them, and returns their domain configuration. */
export async function registerSources(store: Store, sources: readonly Source[]): Promise<Map<string, SourceConfig>> {
  const [stored, owners] = await Promise.all([listStoredSources(store), getSecretOwners(store)]);
  for (const source of sources) await checkSourceHistory(store, source, stored, owners);
  await checkMovedSources(store, sources, stored);
  const configs = new Map<string, SourceConfig>();
  for (const { name, merchant, mode, account, referencePrefix, provider, fingerprints, since } of sources) {
    const existing = stored.find((storedSource) => storedSource.name === name);
    // A configured `since` is stored too, so that it still holds if the source is removed from the configuration.
    const sinceChanged = since !== undefined && since !== existing?.since;
    if (
      existing?.merchant !== merchant ||
      existing.mode !== mode ||
      existing.provider !== provider.name ||
      sinceChanged
    ) {
      await saveSource(store, { name, merchant, mode, provider: provider.name, since });
    }
    for (const fingerprint of fingerprints) if (!owners.has(fingerprint)) await saveSecret(store, fingerprint, name);
    configs.set(name, {
      name,
      merchant,
      mode,
      account,
      accountCheck: provider.account,
      referencePrefix,
      since: since ?? existing?.since ?? Infinity,
      idScope: provider.globalIds ? `~${provider.name}` : name,
    });
  }
  applyStoredSources(configs, await listStoredSources(store));
  return configs;
}

/**
 * Updates `configs` with what other processes may have stored: a cut-over, a served import, and sources that this
 * configuration does not list. `stored` must hold all of a merchant's sources or none.
 */
export function applyStoredSources(configs: Map<string, SourceConfig>, stored: readonly StoredSource[]): void {
  for (const group of Map.groupBy(stored, ({ merchant, provider }) => `${merchant} ${provider}`).values()) {
    for (const storedSource of group) {
      const source = configs.getOrInsertComputed(storedSource.name, () => createRemovedSourceConfig(storedSource));
      if (source.since === Infinity) source.since = storedSource.since ?? Infinity;
      source.servedImported = storedSource.servedImportedAt !== null;
      source.siblings = group.filter((other) => other !== storedSource).map(({ name }) => name);
    }
  }
}

function createRemovedSourceConfig({ name, merchant, mode, provider }: StoredSource): SourceConfig {
  const idScope = PROVIDERS.some(({ name, globalIds }) => name === provider && globalIds) ? `~${provider}` : name;
  return { name, merchant, mode: mode as Mode, since: Infinity, idScope, accountCheck: "optional", removed: true };
}

/** Rejects a change to `source` that could deliver a payment twice, or for test money. */
async function checkSourceHistory(
  store: Store,
  source: Source,
  stored: StoredSource[],
  owners: Map<string, string>,
): Promise<void> {
  const createError = (key: string, message: string): Error =>
    createFieldError("bad_config", ["sources", source.name, key], message);
  const owner = source.fingerprints
    .map((fingerprint) => owners.get(fingerprint))
    .find((name) => name && name !== source.name);
  if (owner) {
    const message = `the database knows this secret under the source "${owner}". A renamed source would forget which payments were delivered, so name it "${owner}" again.`;
    throw createError("secrets", message);
  }
  const configured = { merchant: source.merchant, provider: source.provider.name };
  for (const existing of stored) {
    const changedKey = (["merchant", "provider"] as const).find(
      (key) => existing.name === source.name && existing[key] !== configured[key],
    );
    const mixesModes = existing.merchant === source.merchant && existing.mode !== source.mode;
    if (!(changedKey || mixesModes) || !(await hasSourceRows(store, "payments", existing.name))) continue;
    const message = changedKey
      ? `the database has this source's payments under "${existing[changedKey]}". Put that back, or use a new source name and secret.`
      : `is ${source.mode}, but the database holds ${existing.mode} payments of the same merchant. Point \`database\` at a new one, or use another merchant.`;
    throw createError(changedKey ?? "mode", message);
  }
}
