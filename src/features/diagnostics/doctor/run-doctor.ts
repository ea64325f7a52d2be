import type { Settings } from "../../../config/settings.js";
import type { Source } from "../../../config/sources.js";
import type { AppContext } from "../../../engine/context.js";
import { PaidOnceError } from "../../../util/errors.js";
import { getErrorMessage } from "../../../util/log.js";
import { checkBacklog } from "./backlog.js";
import { checkCertificate } from "./certificate.js";
import { checkChains } from "./chains.js";
import { type Check, createFinding, type DoctorReport } from "./check.js";
import { checkDatabase, checkRestore } from "./database.js";
import { checkInvariants } from "./invariants.js";
import { checkRecovery } from "./recovery.js";
import { checkRemovedSources } from "./removed-sources.js";
import { checkSecrets } from "./secrets.js";
import { checkWebhookUrl } from "./webhook-url.js";

interface DoctorRunOptions {
  /** Restricts the source checks to this source, and makes `url` its exact webhook URL. */
  source?: Source;
  url?: URL;
  /** The timeout of each outbound request. */
  timeoutMs: number;
}

/** Read-only. A check that throws becomes a finding, as does a failure of `openContext`, and the others still run. */
export async function runDoctor(
  settings: Settings,
  openContext: () => Promise<AppContext>,
  { source, url, timeoutMs }: DoctorRunOptions,
): Promise<DoctorReport> {
  const sources = source ? [source] : [...settings.sources.values()];
  const checks = await runCheck("database", async () => checkContext(await openContext(), sources, timeoutMs));
  checks.push(...(await checkChains(settings, timeoutMs)));
  if (url) {
    checks.push(await checkCertificate(url, settings.clock.now(), timeoutMs));
    const targets = resolveWebhookUrls(settings, url, source);
    checks.push(...(await Promise.all(targets.map((target) => checkWebhookUrl(settings, ...target, timeoutMs)))));
  }
  return { ok: checks.every(({ status }) => status !== "finding"), checks };
}

async function checkContext(context: AppContext, sources: Source[], timeoutMs: number): Promise<Check[]> {
  const checkSource = (source: Source): Promise<Check[]> =>
    runCheck(`sources.${source.name}`, async () => [
      ...(await checkSecrets(context, source)),
      ...(await checkRecovery(context, source, timeoutMs)),
    ]);
  return [
    ...(await runCheck("database", () => checkDatabase(context))),
    ...(await runCheck("restore", () => checkRestore(context))),
    ...(await runCheck("invariants", () => checkInvariants(context.store))),
    ...(await runCheck("tasks", () => checkBacklog(context))),
    ...(await Promise.all(sources.map(checkSource))).flat(),
    ...(await runCheck("sources", () => checkRemovedSources(context))),
  ];
}

function runCheck(name: string, check: () => Promise<Check[]>): Promise<Check[]> {
  return check().catch((error: unknown) => {
    if (error instanceof PaidOnceError && error.code === "bad_config") throw error;
    return [createFinding(name, `It could not be checked: ${getErrorMessage(error)}`)];
  });
}

/** `url` may be the site's origin, paidonce's mount path, or one source's full webhook URL. */
function resolveWebhookUrls({ sources, basePath }: Settings, url: URL, requestedSource?: Source): [Source, URL][] {
  const path = url.pathname.replace(/\/$/, "");
  const selectedSource = requestedSource ?? sources.get(/\/webhooks\/([^/]+)$/.exec(path)?.[1] ?? "");
  if (selectedSource && path) return [[selectedSource, url]];
  return (selectedSource ? [selectedSource] : [...sources.values()]).map((source) => {
    const webhookUrl = new URL(url);
    webhookUrl.pathname = `${path || basePath}/webhooks/${source.name}`;
    return [source, webhookUrl];
  });
}
