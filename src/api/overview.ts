import type { Application } from "../app/application.js";
import { DELIVERY_BUCKETS_MS } from "../domain/tasks/attempt.js";
import { findRaisedAlerts } from "../store/queries/alerts.js";
import { getCounterSeries } from "../store/queries/counters.js";
import { listRecentRejections, type Rejection } from "../store/queries/rejections.js";
import { toIsoTime } from "../util/time.js";
import { listMerchantSources, resolveMerchant, type Scope } from "./scope.js";

const COUNTER_NAMES = ["payment", "repeat", "recovered", "held"] as const;
const MAX_LISTED_REJECTIONS = 200;

export interface Activity {
  /** Oldest first. The last interval has not ended. */
  steps: ({ at: string } & Record<(typeof COUNTER_NAMES)[number], number>)[];
  /** A non-cumulative histogram of delivery times, by upper bound. */
  deliveries: { withinMs: number; count: number }[];
}

/** Reads the hourly counters, so its cost does not grow with the number of payments. */
export async function getActivity(
  application: Application,
  { steps, stepMs }: { steps: number; stepMs: number },
  scope: Scope,
): Promise<Activity> {
  const context = await application.open();
  const sources = listMerchantSources(context.config, resolveMerchant(context.config, scope));
  const from = (Math.floor(context.now() / stepMs) - steps + 1) * stepMs;
  const names = [...COUNTER_NAMES, ...DELIVERY_BUCKETS_MS.map((bound) => `delivery:${bound}`)];
  const sums = await getCounterSeries(context.store, sources, { names, from, stepMs });
  const sumCounter = (name: string, step?: number): number =>
    sums.reduce((sum, row) => sum + (row.name === name && row.step === (step ?? row.step) ? row.count : 0), 0);
  return {
    steps: Array.from({ length: steps }, (_, step) => ({
      at: toIsoTime(from + step * stepMs),
      // A payment increments one of the two counters, depending on how it was first reported.
      payment: sumCounter("payment", step) + sumCounter("recovered", step),
      repeat: sumCounter("repeat", step),
      recovered: sumCounter("recovered", step),
      held: sumCounter("held", step),
    })),
    deliveries: DELIVERY_BUCKETS_MS.map((withinMs) => ({ withinMs, count: sumCounter(`delivery:${withinMs}`) })),
  };
}

export type RejectionView = Omit<Rejection, "minute" | "lastAt"> & { at: string };

/** The latest requests that a merchant's sources rejected, newest first. */
export async function listRejections(application: Application, scope: Scope): Promise<RejectionView[]> {
  const { store, config } = await application.open();
  const sources = listMerchantSources(config, resolveMerchant(config, scope)).map(({ name }) => name);
  const rejections = await listRecentRejections(store, sources, MAX_LISTED_REJECTIONS);
  return rejections.map(({ minute, lastAt, ...rejection }) => ({ ...rejection, at: toIsoTime(lastAt) }));
}

export interface RaisedAlert {
  summary: string;
  raisedAt: string;
}

/** The alerts that were raised and have not cleared. */
export async function listRaisedAlerts(application: Application, scope: Scope): Promise<RaisedAlert[]> {
  const { store, config } = await application.open();
  const merchant = resolveMerchant(config, scope);
  const alerts = (await findRaisedAlerts(store)).filter((alert) => alert.merchant === merchant);
  return alerts.map(({ summary, raisedAt }) => ({ summary, raisedAt: toIsoTime(raisedAt) }));
}
