import type { Source } from "../../config/sources.js";
import type { AppContext } from "../../engine/context.js";
import { type CounterTotal, getCounterTotals } from "../../store/queries/counters.js";
import { HOUR_MS } from "../../util/time.js";

type Totals = Map<string, CounterTotal>;

/** The totals of the hourly buckets before `until`. Those buckets are immutable, so a scrape need not reread them. */
const closedTotalsCache = new WeakMap<Source, { until: number; totals: Totals }>();

/** Sums the source's counters in `names` over the lifetime of the database. */
export async function getLifetimeTotals(
  context: AppContext,
  source: Source,
  names: readonly string[],
): Promise<Totals> {
  const loadTotals = (from: number, to?: number): Promise<Totals> =>
    getCounterTotals(context.store, source, { names, from, to });
  // The previous hour is not cached, since a batch that began in it may still commit.
  const until = (Math.floor(context.now() / HOUR_MS) - 1) * HOUR_MS;
  let closed = closedTotalsCache.get(source) ?? { until: 0, totals: new Map() };
  if (closed.until < until) {
    closed = { until, totals: mergeTotals(closed.totals, await loadTotals(closed.until, until)) };
    closedTotalsCache.set(source, closed);
  }
  return mergeTotals(closed.totals, await loadTotals(closed.until));
}

function mergeTotals(earlier: Totals, later: Totals): Totals {
  const totals = new Map(earlier);
  for (const [name, { count, lastAt }] of later)
    totals.set(name, { count: count + (earlier.get(name)?.count ?? 0), lastAt });
  return totals;
}
