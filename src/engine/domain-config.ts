import { randomBytes } from "node:crypto";
import type { Settings } from "../config/settings.js";
import type { DomainConfig, Restore, SourceConfig } from "../domain/model/config.js";
import type { Meta } from "../store/schema/meta.js";
import type { Store } from "../store/store.js";
import { registerSources } from "./sources/register-sources.js";

export type MutableDomainConfig = DomainConfig & { sources: Map<string, SourceConfig> };

/** Combines the configuration with the stored state that the domain rules depend on. */
export async function createDomainConfig(settings: Settings, store: Store): Promise<MutableDomainConfig> {
  return {
    sources: await registerSources(store, [...settings.sources.values()]),
    destinations: settings.destinations,
    findsOrders: settings.findOrder !== undefined,
    get restore() {
      return toRestore(store.meta);
    },
    get databaseCreatedAt() {
      return store.meta.createdAt ?? undefined;
    },
    sharesStorageWithApp: store.dialect === "sqlite",
    newId: () => randomBytes(10).toString("hex"),
  };
}

function toRestore(meta: Meta): Restore | undefined {
  const restoredAt = meta.restorePending ? Infinity : meta.restoredAt;
  if (restoredAt === null) return undefined;
  return {
    reason: meta.restoreReason ?? "declared",
    restoredAt,
    lostSince: meta.restoreLostSince ?? 0,
    finishedAt: meta.restorePending ? Infinity : (meta.restoreFinishedAt ?? Infinity),
  };
}
