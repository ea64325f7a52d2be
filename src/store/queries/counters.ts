import { type SelectQueryBuilder, sql } from "kysely";
import type { Database } from "../schema/columns.js";
import type { Store } from "../store.js";

interface CounterSource {
  merchant: string;
  name: string;
}

export interface CounterTotal {
  count: number;
  lastAt: number;
}

// In PostgreSQL the sum of `bigint` values is `numeric`, so it is cast back.
const COUNT_SUM = sql<number>`cast(sum(count) as bigint)`;

function selectCounters(
  { db }: Store,
  sources: readonly CounterSource[],
  names: readonly string[],
): SelectQueryBuilder<Database, "tallies", object> {
  const sourceNames = sources.map(({ name }) => name);
  return db
    .selectFrom("tallies")
    .where("merchant", "in", [...new Set(sources.map(({ merchant }) => merchant))])
    .where("source", "in", sourceNames)
    .where("name", "in", names);
}

/** Returns totals by name over the hours that start at or after `from` and before `to`. Zero totals are omitted. */
export async function getCounterTotals(
  store: Store,
  source: CounterSource,
  { names, from, to = Number.MAX_SAFE_INTEGER }: { names: readonly string[]; from: number; to?: number },
): Promise<Map<string, CounterTotal>> {
  const rows = await selectCounters(store, [source], names)
    .select(["name", COUNT_SUM.as("count"), sql<number>`max(last_at)`.as("lastAt")])
    .where("hour", ">=", from)
    .where("hour", "<", to)
    .groupBy("name")
    .execute();
  return new Map(rows.map(({ name, ...total }) => [name, total]));
}

/** Sums the counters over `sources` by non-empty step since `from`. `stepMs` is whole hours; `step` starts at 0. */
export async function getCounterSeries(
  store: Store,
  sources: readonly CounterSource[],
  { names, from, stepMs }: { names: readonly string[]; from: number; stepMs: number },
): Promise<{ name: string; step: number; count: number }[]> {
  if (sources.length === 0) return [];
  return selectCounters(store, sources, names)
    .select(["name", sql<number>`(hour - ${sql.lit(from)}) / ${sql.lit(stepMs)}`.as("step"), COUNT_SUM.as("count")])
    .where("hour", ">=", from)
    .groupBy(["name", "step"])
    .execute();
}

/** Returns when the source's counter `name`, such as `recovered`, was last incremented. */
export async function getLastIncrementTime(store: Store, source: CounterSource, name: string): Promise<number | null> {
  const query = selectCounters(store, [source], [name]);
  const { at } = await query
    .select(({ fn }) => fn.max<number | null>("lastAt").as("at"))
    .where("hour", "=", query.select("hour").orderBy("hour", "desc").limit(1))
    .executeTakeFirstOrThrow();
  return at;
}

const getWebhookCounterName = (fingerprint: string): string => `webhook:${fingerprint}`;

/** Returns a source's webhook counters: one for each secret that it has ever had, and one for unsigned webhooks. */
export async function listWebhookCounterNames({ db }: Store, { name }: CounterSource): Promise<string[]> {
  const secrets = await db.selectFrom("secrets").select("fingerprint").where("source", "=", name).execute();
  return [...secrets.map(({ fingerprint }) => fingerprint), "unsigned"].map(getWebhookCounterName);
}

/** Returns when the source last accepted a webhook, including under a secret that has since been removed. */
export async function getLastWebhookTime(store: Store, source: CounterSource): Promise<number | null> {
  const names = await listWebhookCounterNames(store, source);
  const times = await Promise.all(names.map((name) => getLastIncrementTime(store, source, name)));
  return Math.max(...times.map((at) => at ?? 0)) || null;
}

/** Returns when each of the source's secrets last verified a webhook. */
export function getSecretMatchTimes(
  store: Store,
  source: CounterSource & { fingerprints: string[] },
): Promise<(number | null)[]> {
  const names = source.fingerprints.map(getWebhookCounterName);
  return Promise.all(names.map((name) => getLastIncrementTime(store, source, name)));
}
