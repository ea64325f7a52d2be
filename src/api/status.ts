import type { z } from "zod";
import type { Application } from "../app/application.js";
import type { Source } from "../config/sources.js";
import { getSource } from "../domain/model/config.js";
import type { AppContext } from "../engine/context.js";
import { getLastWebhookTime, getSecretMatchTimes } from "../store/queries/counters.js";
import { countByStatus } from "../store/queries/counts.js";
import { listRecentRejections } from "../store/queries/rejections.js";
import { countSourceBacklog } from "../store/queries/source-backlog.js";
import { toIsoTime } from "../util/time.js";
import { listDestinations } from "./destinations.js";
import type { statusSchema } from "./schemas/status.js";
import { listMerchantSources, resolveMerchant, type Scope } from "./scope.js";

export type StatusView = z.output<typeof statusSchema>;

const MAX_REJECTIONS_PER_SOURCE = 10;

export async function getStatus(application: Application, scope: Scope = {}): Promise<StatusView> {
  const context = await application.open();
  const merchant = resolveMerchant(context.config, scope);
  const sources = listMerchantSources(context.settings, merchant);
  const getBacklog = async (table: "reviews" | "tasks" | "events", status: string): Promise<StatusView["reviews"]> => {
    const { count, oldestAt } = await countByStatus(context.store, table, merchant, status);
    return { count, oldestAt: toIsoTime(oldestAt) };
  };
  return {
    merchant,
    reviews: await getBacklog("reviews", "open"),
    tasks: {
      pending: await getBacklog("tasks", "pending"),
      running: await getBacklog("tasks", "running"),
      unknown: await getBacklog("tasks", "unknown"),
      failed: await getBacklog("tasks", "failed"),
    },
    events: { received: await getBacklog("events", "received"), processing: await getBacklog("events", "processing") },
    sources: await Promise.all(sources.map((source) => loadSourceStatus(context, source))),
    destinations: await listDestinations(context, merchant),
    removedSources: await Promise.all(
      listMerchantSources(context.config, merchant)
        .filter(({ removed }) => removed)
        .map(async (source) => ({ name: source.name, ...(await countSourceBacklog(context.store, source)) })),
    ),
  };
}

async function loadSourceStatus(context: AppContext, source: Source): Promise<StatusView["sources"][number]> {
  const { name, mode } = source;
  const rejections = await listRecentRejections(context.store, [name], MAX_REJECTIONS_PER_SOURCE);
  return {
    name,
    provider: source.provider.name,
    mode,
    since: context.sources.hasCutover(name) ? toIsoTime(getSource(context.config, name).since) : null,
    recovers: source.adapter.api !== undefined,
    lastWebhookAt: toIsoTime(await getLastWebhookTime(context.store, source)),
    secrets: (await getSecretMatchTimes(context.store, source)).map((at) => ({ lastMatchedAt: toIsoTime(at) })),
    rejections: rejections.map(({ source, minute, lastAt, ...rejection }) => ({ at: toIsoTime(lastAt), ...rejection })),
  };
}
