import type { Source } from "../../config/sources.js";
import { type AlertCondition, getConditionName } from "../../domain/alerts/alert.js";
import { getSource } from "../../domain/model/config.js";
import type { AppContext } from "../../engine/context.js";
import { countLateLookups, countLateTasks, findRaisedAlerts } from "../../store/queries/alerts.js";
import { getCounterTotals, getLastIncrementTime, getLastWebhookTime } from "../../store/queries/counters.js";
import { countRejectionsSince, listRecentRejections } from "../../store/queries/rejections.js";
import { formatCount } from "../../util/text.js";
import { HOUR_MS, MINUTE_MS } from "../../util/time.js";
import { formatTimestamp } from "../diagnostics/format.js";
import { getSweepStatus } from "../recovery/state.js";
import { describeRestoreMode } from "../restore/restore-mode.js";

/** Longer than a deploy or a restart of the shop. */
const LATE_MINUTES = 10;
/** Fewer rejections are probably from a scanner. */
const MIN_BURST_REJECTIONS = 10;
const BURST_MINUTES = 15;
const MAX_REJECTION_ROWS = 100;
/** Occasional lost webhooks are expected, and recovery handles them. */
const MIN_RECOVERED_WITHOUT_WEBHOOK = 3;
/** A transient provider error fails one sweep, and the next covers its period. */
const MIN_FAILED_SWEEPS = 3;

/** An alert's summary, or undefined if its condition does not hold. It is logged, so it must contain no buyer data. */
type Summary = string | undefined;

interface AlertRule extends AlertCondition {
  evaluate(wasRaised: boolean): Promise<Summary>;
}

/** The rules that apply to this configuration. */
export function listAlertRules(context: AppContext): AlertRule[] {
  const merchants = new Set(context.config.sources.values().map(({ merchant }) => merchant));
  const alertRules = [...merchants].flatMap((merchant): AlertRule[] => [
    { merchant, kind: "backlog", evaluate: () => describeLateTasks(context, merchant) },
    { merchant, kind: "restore_mode", evaluate: async () => describeRestoreMode(context) },
  ]);
  for (const source of context.settings.sources.values()) {
    const addRule = (kind: AlertCondition["kind"], evaluate: AlertRule["evaluate"]): void =>
      void alertRules.push({ merchant: source.merchant, source: source.name, kind, evaluate });
    addRule("signatures_rejected", async (wasRaised) => {
      const burst = await describeRejectionBurst(context, source, wasRaised);
      return burst ?? describeUnresolvedRejection(context, source);
    });
    if (source.adapter.api || context.config.findsOrders)
      addRule("backlog", () => describeLateLookups(context, source));
    if (!source.adapter.api) continue;
    addRule("sweep_failing", () => describeFailingSweeps(context, source));
    addRule("webhooks_silent", () => describeMissingWebhooks(context, source));
  }
  return alertRules;
}

/** Queries once, and returns a predicate over the result. */
export async function loadRaisedConditions({ store }: AppContext): Promise<(condition: AlertCondition) => boolean> {
  const raised = new Set((await findRaisedAlerts(store)).map(({ merchant, condition }) => `${merchant} ${condition}`));
  return (condition) => raised.has(`${condition.merchant} ${getConditionName(condition)}`);
}

async function describeLateTasks({ store, now }: AppContext, merchant: string): Promise<Summary> {
  const lateCounts = await countLateTasks(store, merchant, now() - LATE_MINUTES * MINUTE_MS);
  if (lateCounts.size === 0) return undefined;
  const counts = [...lateCounts].map(([destination, count]) => `${formatCount(count, "task")} for ${destination}`);
  return `Undelivered for over ${LATE_MINUTES} minutes: ${counts.join(", ")}. See: paidonce tasks --status pending`;
}

async function describeLateLookups({ store, config, now }: AppContext, { name, adapter }: Source): Promise<Summary> {
  const cutoff = now() - LATE_MINUTES * MINUTE_MS;
  const events = adapter.api ? await countLateLookups(store, "events", name, cutoff) : 0;
  const payments = config.findsOrders ? await countLateLookups(store, "payments", name, cutoff) : 0;
  const descriptions = [
    events > 0 && `the provider about ${formatCount(events, "event")}`,
    payments > 0 && `findOrder about ${formatCount(payments, "payment")}`,
  ].filter(Boolean);
  if (descriptions.length === 0) return undefined;
  return `Source ${name} has had no response for over ${LATE_MINUTES} minutes from ${descriptions.join(", nor from ")}.`;
}

/** Anyone can send a bad signature, so a raised alert uses a one-hour window: at most one alert an hour. */
async function describeRejectionBurst(
  { store, now }: AppContext,
  { name }: Source,
  wasRaised: boolean,
): Promise<Summary> {
  const recent = await countRejectionsSince(store, name, now() - (wasRaised ? HOUR_MS : BURST_MINUTES * MINUTE_MS));
  const signatureRejections = recent.filter(({ reason }) => reason.startsWith("signature_") || reason === "clock_skew");
  const total = signatureRejections.reduce((sum, { count }) => sum + count, 0);
  if (total < MIN_BURST_REJECTIONS) return undefined;
  const reasons = signatureRejections.map(({ reason, count }) => `${count} ${reason}`).join(", ");
  const hasSkew = signatureRejections.some(({ reason }) => reason === "clock_skew");
  const advice = hasSkew ? "its secrets and this server's clock" : "its secrets";
  return `Source ${name} rejected ${total} webhooks within ${BURST_MINUTES} minutes (${reasons}). Check ${advice}.`;
}

/** A low-volume source with a wrong secret never causes a burst. Scanners send no signature, so are not counted. */
async function describeUnresolvedRejection({ store, now }: AppContext, source: Source): Promise<Summary> {
  const latest = (await listRecentRejections(store, [source.name], MAX_REJECTION_ROWS)).find(
    ({ reason, lastAt }) => (reason === "signature_wrong" || reason === "clock_skew") && lastAt <= now() - HOUR_MS,
  );
  if (!latest || latest.lastAt <= ((await getLastWebhookTime(store, source)) ?? 0)) return undefined;
  return `Source ${source.name} rejected a webhook (${latest.reason}) at ${formatTimestamp(latest.lastAt)}, and has accepted none since. Check its secrets and this server's clock.`;
}

async function describeFailingSweeps(context: AppContext, source: Source): Promise<Summary> {
  const { failing } = await getSweepStatus(context, source);
  if (!failing || (failing.count < MIN_FAILED_SWEEPS && context.now() - failing.since < LATE_MINUTES * MINUTE_MS))
    return undefined;
  return `Sweeps of source ${source.name} have failed since ${formatTimestamp(failing.since)}, so missed payments are not recovered. ${failing.reason}`;
}

async function describeMissingWebhooks({ store, config, now }: AppContext, source: Source): Promise<Summary> {
  const { name } = source;
  if ((await getLastIncrementTime(store, source, "recovered")) === null) return undefined;
  const lastWebhookAt = (await getLastWebhookTime(store, source)) ?? 0;
  // A recent sweep may merely have preceded the webhook.
  if (now() - (lastWebhookAt || getSource(config, name).since) < HOUR_MS) return undefined;
  const totals = await getCounterTotals(store, source, { names: ["recovered"], from: lastWebhookAt + 1 });
  const recovered = totals.get("recovered")?.count ?? 0;
  if (recovered < MIN_RECOVERED_WITHOUT_WEBHOOK) return undefined;
  const gap = lastWebhookAt ? `has had no webhook since ${formatTimestamp(lastWebhookAt)}` : "has never had a webhook";
  return `Source ${name} ${gap}, while recovery found ${recovered} payments. Check that its endpoint is enabled at the provider.`;
}
