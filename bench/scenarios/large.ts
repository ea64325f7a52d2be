import { runBurst, runWarmUp } from "../harness/burst.ts";
import type { Database } from "../harness/database.ts";
import { type Environment, withEnvironment } from "../harness/environment.ts";
import { formatNumber, formatValues, logProgress, printTransposedTable } from "../harness/report.ts";
import { getMedian } from "../harness/statistics.ts";
import { deletePlannerStatistics } from "../large/bulk-connection.ts";
import { createPopulatedDatabase } from "../large/populated-database.ts";
import { measureReads } from "../large/reads.ts";
import { SEED_PAYMENT_COUNT } from "../large/seed.ts";
import { callApi } from "../targets/paidonce/api.ts";
import type { Target } from "../targets/target.ts";
import { assertLibraryTargets, type BenchmarkOptions, isLibraryTarget, type Scenario } from "./scenario.ts";

export const large: Scenario = {
  description: "read latency, throughput and bytes per payment, with --stored payments in the database",
  isDefaultTarget: isLibraryTarget,
  async run(targets, options) {
    const { stored, cacheDirectory, statistics, runs } = options;
    const minStored = 2 * SEED_PAYMENT_COUNT;
    if (stored < minStored) throw new Error(`--stored is ${stored}. Expected at least ${minStored}.`);
    assertLibraryTargets(targets);
    const results = [];
    for (const target of targets) {
      const { name, label, store, build } = target;
      await using database = await createPopulatedDatabase({ build, store, paymentCount: stored, cacheDirectory });
      const bytesPerPayment = (await database.getSizeInBytes()) / stored;
      if (!statistics && store === "postgres") await deletePlannerStatistics(database.location);
      logProgress(`${label}: measuring reads`);
      const readsMs = await measureReads(build, database.location, runs);
      const rates = await compareWithEmptyDatabase(target, database, options);
      results.push({ name, label, readsMs, bytesPerPayment, ...rates });
    }

    printTransposedTable(`With ${formatNumber(stored)} payments stored, median of ${runs}`, results, (result) => ({
      ...formatValues(result.readsMs, 1, " ms"),
      "payments per second, empty database": formatNumber(result.emptyRate),
      "payments per second, populated database": formatNumber(result.populatedRate),
      "populated rate / empty rate": formatNumber((100 * result.populatedRate) / result.emptyRate, 0, "%"),
      "bytes per payment": formatNumber(result.bytesPerPayment),
    }));
    console.log(`
A row with several requests shows the slowest. The library recorded ${formatNumber(SEED_PAYMENT_COUNT)} purchases. The rest are SQL copies
of their rows, with new random keys and timestamps spread over a year. The indexes were built afterwards, so they are
more compact than indexes built incrementally.${statistics ? "" : " PostgreSQL had no planner statistics."}`);
    return { stored, results };
  },
};

/** Alternates the two databases, each run in a new process, so that neither machine load nor the JIT biases one. */
function compareWithEmptyDatabase(
  target: Target,
  database: Database,
  { payments, warmUp, runs }: BenchmarkOptions,
): Promise<{ emptyRate: number; populatedRate: number }> {
  async function measureRate(environment: Environment): Promise<number> {
    await runWarmUp(environment, warmUp);
    return (await runBurst(environment, payments)).rate;
  }
  return withEnvironment(excludeSeedOrders(target), { database }, async (populated) => {
    const emptyRates = [];
    const populatedRates = [];
    while (populatedRates.length < runs) {
      emptyRates.push(await withEnvironment(target, {}, measureRate));
      await populated.restartTarget();
      populatedRates.push(await measureRate(populated));
      logProgress(
        `${target.label}: ${formatNumber(emptyRates.at(-1))} per second empty, ${formatNumber(populatedRates.at(-1))} populated`,
      );
    }
    return { emptyRate: getMedian(emptyRates), populatedRate: getMedian(populatedRates) };
  });
}

/** Limits `areAllOrdersPaid` to orders created from now on, because the seed data includes unpaid orders. */
function excludeSeedOrders(target: Target): Target {
  const startedAt = new Date().toISOString();
  async function areNewOrdersPaid(port: number): Promise<boolean> {
    for (const status of ["open", "paid"]) {
      const path = `/v1/orders?status=${status}&limit=1`;
      const { data } = await callApi<{ data: { createdAt: string }[] }>(port, "GET", path);
      if (!data.every(({ createdAt }) => createdAt < startedAt)) return false;
    }
    return true;
  }
  return {
    ...target,
    async launch(options) {
      const running = await target.launch(options);
      return { ...running, areAllOrdersPaid: () => areNewOrdersPaid(running.port) };
    },
  };
}
