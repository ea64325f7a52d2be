import { z } from "zod";
import type { Application } from "../app/application.js";
import type { Source } from "../config/sources.js";
import type { AppContext } from "../engine/context.js";
import { getSweepCoverage, getSweepStatus } from "../features/recovery/state.js";
import { runManualSweep } from "../features/recovery/sweep.js";
import type { Page } from "../store/queries/pages.js";
import { toIsoTime } from "../util/time.js";
import { createFieldError, parseInput } from "../validation/parse-input.js";
import { timeSchema } from "../validation/values.js";
import type { sourceSchema, sweepSchema } from "./schemas/sources.js";
import { listMerchantSources, resolveMerchant, resolveSource, type Scope } from "./scope.js";
import { serializePayment } from "./serializers/records.js";

export type SourceView = z.output<typeof sourceSchema>;
export type SweepView = z.output<typeof sweepSchema>;

export interface RecoverOptions extends Scope {
  /** Reads from this time. Payments from before the source's cut-over are then recorded too, and held. */
  from?: string | Date;
  /** Queries the provider, and writes nothing. */
  dryRun?: boolean;
  /** Aborts the sweep. Its progress so far is kept. */
  signal?: AbortSignal;
  onProgress?(progress: Pick<SweepView, "listed" | "asked" | "recovered">): void;
}

export interface SourcesApi {
  /** Each source, with the state of its sweeps. */
  list(scope?: Scope): Promise<Page<SourceView>>;
  /** Sweeps now, and resolves when the sweep ends. Throws `provider_failed` if the provider could not be read completely. */
  recover(source: string, options?: RecoverOptions): Promise<SweepView>;
}

const recoverOptionsSchema = z.object({ from: timeSchema.optional(), dryRun: z.boolean().default(false) });

export function createSourcesApi(application: Application): SourcesApi {
  return {
    async list(scope = {}) {
      const context = await application.open();
      const sources = listMerchantSources(context.settings, resolveMerchant(context.config, scope));
      return { data: await Promise.all(sources.map((source) => loadSourceView(context, source))), next: null };
    },

    async recover(name, options = {}) {
      const context = await application.open();
      const source = resolveSource(context.settings, name, options);
      const { from, dryRun } = parseInput(recoverOptionsSchema, options);
      if (from !== undefined && from > context.now())
        throw createFieldError("invalid", ["from"], "must not be in the future");
      const { findings, window } = await runManualSweep(context, source, {
        from,
        dryRun,
        signal: options.signal,
        onProgress: ({ listed, asked, recovered }) => options.onProgress?.({ listed, asked, recovered }),
      });
      const { listed, asked, recovered, reportedPayments } = findings;
      return {
        source: source.name,
        dryRun,
        ...getSweepCoverage(source),
        from: toIsoTime(window?.from),
        to: toIsoTime(window?.to),
        listed,
        asked,
        recovered,
        payments: [...reportedPayments.values()].map(serializePayment),
      };
    },
  };
}

async function loadSourceView(context: AppContext, source: Source): Promise<SourceView> {
  const status = await getSweepStatus(context, source);
  const { failing } = status;
  return {
    name: source.name,
    provider: source.provider.name,
    mode: source.mode,
    recovery: {
      ...status,
      lastRunAt: toIsoTime(status.lastRunAt),
      lastGoodAt: toIsoTime(status.lastGoodAt),
      readUntil: toIsoTime(status.readUntil),
      failing: failing && { ...failing, since: toIsoTime(failing.since) },
      nextDueAt: toIsoTime(status.nextDueAt),
    },
  };
}
