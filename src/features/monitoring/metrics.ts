import { AggregatorRegistry } from "prom-client";
import type { Source } from "../../config/sources.js";
import { DELIVERY_BUCKETS_MS } from "../../domain/tasks/attempt.js";
import type { AppContext } from "../../engine/context.js";
import { listWebhookCounterNames } from "../../store/queries/counters.js";
import { countByStatus, MAX_COUNTED_ROWS } from "../../store/queries/counts.js";
import { countRejectionsSince } from "../../store/queries/rejections.js";
import { HOUR_MS } from "../../util/time.js";
import { getSweepStatus } from "../recovery/state.js";
import { listAlertRules, loadRaisedConditions } from "./alert-rules.js";
import { getLifetimeTotals } from "./counter-totals.js";

const COUNT_LIMIT_NOTE = `Counting stops at ${MAX_COUNTED_ROWS}.`;

const METRICS = {
  webhooks_total: ["counter", "Webhooks stored, repeats included."],
  webhook_repeats_total: ["counter", "Webhooks that duplicated a stored event."],
  payments_total: ["counter", "Succeeded payments, recovered ones included."],
  payments_recovered_total: ["counter", "Succeeded payments that a sweep was the first to find."],
  payments_held_total: ["counter", "Times that a payment was held for review."],
  delivery_seconds: ["histogram", "Time from the creation of an order.paid task to its completion."],
  last_webhook_timestamp_seconds: ["gauge", "When the source last stored a webhook."],
  last_good_sweep_timestamp_seconds: ["gauge", "When a sweep of the source last succeeded."],
  failed_sweeps: ["gauge", "Consecutive failed sweeps."],
  recent_rejections: ["gauge", "Requests rejected in the last hour."],
  tasks: ["gauge", `Tasks that are not finished. ${COUNT_LIMIT_NOTE}`],
  oldest_task_age_seconds: ["gauge", "Age of the oldest task that is pending or running; 0 with none."],
  open_reviews: ["gauge", `Open reviews. ${COUNT_LIMIT_NOTE}`],
  oldest_review_age_seconds: ["gauge", "Age of the oldest open review; 0 with none."],
  unfinished_events: ["gauge", `Events whose payment is still to be fetched from the provider. ${COUNT_LIMIT_NOTE}`],
  alert_raised: ["gauge", "1 while the condition is raised."],
} as const;

type AddSample = (name: keyof typeof METRICS, labels: Record<string, string>, value: number, suffix?: string) => void;

/** Queries the database on each scrape, so metrics cost a webhook nothing and are the same on every replica. */
export async function renderMetrics(
  context: AppContext,
  merchants: readonly string[],
): Promise<{ contentType: string; text: string }> {
  const samples = new Map(Object.keys(METRICS).map((name) => [name, [] as object[]]));
  const addSample: AddSample = (name, labels, value, suffix = "") =>
    void samples.get(name)?.push({ metricName: `paidonce_${name}${suffix}`, labels, value });
  for (const merchant of merchants) {
    await collectBacklogMetrics(context, merchant, addSample);
    for (const source of context.settings.sources.values())
      if (source.merchant === merchant) await collectSourceMetrics(context, source, addSample);
  }
  const isRaised = await loadRaisedConditions(context);
  for (const condition of listAlertRules(context)) {
    const { merchant, kind, source } = condition;
    if (merchants.includes(merchant))
      addSample("alert_raised", { merchant, kind, ...(source && { source }) }, Number(isRaised(condition)));
  }
  const families = Object.entries(METRICS).map(([name, [type, help]]) => ({
    name: `paidonce_${name}`,
    type,
    help,
    values: samples.get(name),
    aggregator: "first",
  }));
  // `aggregate` is prom-client's only way to build a registry from external values. The default one is untouched.
  const registry = AggregatorRegistry.aggregate([families]);
  return { contentType: registry.contentType, text: await registry.metrics() };
}

async function collectBacklogMetrics(context: AppContext, merchant: string, addSample: AddSample): Promise<void> {
  const { store, now } = context;
  const getAgeSeconds = (oldestAt: number | null): number =>
    oldestAt === null ? 0 : Math.max(now() - oldestAt, 0) / 1000;
  let taskAge = 0;
  for (const status of ["pending", "running", "unknown", "failed"]) {
    const { count, oldestAt } = await countByStatus(store, "tasks", merchant, status);
    addSample("tasks", { merchant, status }, count);
    if (status === "pending" || status === "running") taskAge = Math.max(taskAge, getAgeSeconds(oldestAt));
  }
  addSample("oldest_task_age_seconds", { merchant }, taskAge);
  const reviews = await countByStatus(store, "reviews", merchant, "open");
  addSample("open_reviews", { merchant }, reviews.count);
  addSample("oldest_review_age_seconds", { merchant }, getAgeSeconds(reviews.oldestAt));
  for (const status of ["received", "processing"]) {
    const { count } = await countByStatus(store, "events", merchant, status);
    addSample("unfinished_events", { merchant, status }, count);
  }
}

async function collectSourceMetrics(context: AppContext, source: Source, addSample: AddSample): Promise<void> {
  const labels = { merchant: source.merchant, source: source.name };
  const webhookCounters = await listWebhookCounterNames(context.store, source);
  const bucketCounters = DELIVERY_BUCKETS_MS.map((bound) => `delivery:${bound}`);
  const counterNames = [...webhookCounters, ...bucketCounters, "repeat", "payment", "recovered", "held"];
  const totals = await getLifetimeTotals(context, source, counterNames);
  const sumCounters = (...names: string[]): number =>
    names.reduce((total, name) => total + (totals.get(name)?.count ?? 0), 0);
  addSample("webhooks_total", labels, sumCounters(...webhookCounters));
  addSample("webhook_repeats_total", labels, sumCounters("repeat"));
  addSample("payments_total", labels, sumCounters("payment", "recovered"));
  addSample("payments_recovered_total", labels, sumCounters("recovered"));
  addSample("payments_held_total", labels, sumCounters("held"));
  for (const [index, bound] of DELIVERY_BUCKETS_MS.entries()) {
    const le = bound === Infinity ? "+Inf" : String(bound / 1000);
    addSample("delivery_seconds", { ...labels, le }, sumCounters(...bucketCounters.slice(0, index + 1)), "_bucket");
  }
  addSample("delivery_seconds", labels, sumCounters(...bucketCounters), "_count");
  const lastWebhookAt = Math.max(...webhookCounters.map((name) => totals.get(name)?.lastAt ?? 0));
  if (lastWebhookAt > 0) addSample("last_webhook_timestamp_seconds", labels, lastWebhookAt / 1000);
  const { everyMs, lastGoodAt, failing } = await getSweepStatus(context, source);
  if (lastGoodAt !== null) addSample("last_good_sweep_timestamp_seconds", labels, lastGoodAt / 1000);
  if (everyMs !== null) addSample("failed_sweeps", labels, failing?.count ?? 0);
  for (const { reason, count } of await countRejectionsSince(context.store, source.name, context.now() - HOUR_MS))
    addSample("recent_rejections", { ...labels, reason }, count);
}
