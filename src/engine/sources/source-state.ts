import type { Settings } from "../../config/settings.js";
import type { Source } from "../../config/sources.js";
import { getSource } from "../../domain/model/config.js";
import { isInRestoreMode } from "../../domain/tasks/restore.js";
import { getLastWebhookTime } from "../../store/queries/counters.js";
import { hasSourceRows, initializeCutover, listStoredSources } from "../../store/queries/sources.js";
import { loadProgress } from "../../store/queries/sweeps.js";
import type { Store } from "../../store/store.js";
import { createFieldError } from "../../validation/parse-input.js";
import type { MutableDomainConfig } from "../domain-config.js";
import { applyStoredSources } from "./register-sources.js";

interface Dependencies {
  settings: Settings;
  store: Store;
  config: MutableDomainConfig;
  now(): number;
}

/** Keeps each source's domain configuration consistent with what other processes have stored. */
export class SourceState {
  constructor(
    private readonly dependencies: Dependencies,
    private readonly willStartWorkers: () => boolean,
  ) {}

  hasCutover(name: string): boolean {
    return getSource(this.dependencies.config, name).since !== Infinity;
  }

  /** Reloads the sources of `merchant`, or all of them. */
  async refresh(merchant?: string): Promise<void> {
    const { settings, store, config, now } = this.dependencies;
    applyStoredSources(config.sources, await listStoredSources(store, merchant));
    if (!isInRestoreMode(config, now())) return;
    for (const source of settings.sources.values())
      if ((merchant ?? source.merchant) === source.merchant) await this.loadRestoreProgress(source);
  }

  /** Refreshes a source, and stores its cut-over if it has none. Required before any fact is recorded for it. */
  async prepare(name: string): Promise<void> {
    const { store, config, now } = this.dependencies;
    const source = getSource(config, name);
    await this.refresh(source.merchant);
    if (this.hasCutover(name)) return;
    // Without workers, the first request may be a payment made just before the cut-over that it would set.
    if (!this.willStartWorkers() && (config.findsOrders || (await hasSourceRows(store, "offers", name)))) {
      const message =
        "is required for offers and findOrder unless start() is called. Set it to the time from which paidonce delivers.";
      throw createFieldError("bad_config", ["sources", name, "since"], message);
    }
    const time = now();
    source.since = await initializeCutover(store, name, time - (time % 1000));
  }

  /** Loads the evidence that lets the source's new payments be delivered without doubt in restore mode. */
  private async loadRestoreProgress(source: Source): Promise<void> {
    const { store, config } = this.dependencies;
    const sourceConfig = getSource(config, source.name);
    const { read } = (await loadProgress<{ read?: { from: number; to: number } }>(store, source.name, {})).state;
    sourceConfig.sweptUntil = read && read.from <= sourceConfig.since ? read.to : undefined;
    sourceConfig.lastWebhookAt = (await getLastWebhookTime(store, source)) ?? undefined;
  }
}
