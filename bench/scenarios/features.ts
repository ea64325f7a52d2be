import { measureBacklogDrain } from "../features/backlog.ts";
import { measureCliStartup } from "../features/cli-startup.ts";
import { measureFeatureRates } from "../features/rates.ts";
import { CONNECTION_COUNT } from "../harness/load-generator.ts";
import { formatNumber, formatValues, logProgress, printTransposedTable } from "../harness/report.ts";
import { SEED_PAYMENT_COUNT } from "../large/seed.ts";
import { assertLibraryTargets, isLibraryTarget, type Scenario } from "./scenario.ts";

export const features: Scenario = {
  description: "the rate of each provider and feature, the drain rate of a --backlog, and the CLI's start-up time",
  isDefaultTarget: isLibraryTarget,
  async run(targets, { operations, backlog, drainSeconds, runs }) {
    const minBacklog = 2 * SEED_PAYMENT_COUNT;
    if (backlog < minBacklog) throw new Error(`--backlog is ${backlog}. Expected at least ${minBacklog}.`);
    assertLibraryTargets(targets);
    const results = [];
    for (const target of targets) {
      const rates = await measureFeatureRates(target, operations);
      logProgress(`${target.label}: draining a backlog of ${formatNumber(backlog)} tasks`);
      const drain = await measureBacklogDrain(target, backlog, drainSeconds);
      const startupMs = await measureCliStartup(target, runs);
      results.push({ name: target.name, label: target.label, rates, ...drain, startupMs });
    }

    const title = `Per second: one run of up to ${formatNumber(operations)} operations, ${CONNECTION_COUNT} connections, no duplicates`;
    printTransposedTable(title, results, ({ rates, drainRate, drainedCount, startupMs }) => ({
      ...formatValues(rates),
      [`draining a backlog of ${formatNumber(backlog)} tasks`]: formatNumber(drainRate),
      [`tasks drained within ${drainSeconds} s`]: formatNumber(drainedCount),
      ...formatValues(startupMs, 0, " ms"),
    }));
    console.log(
      `\nThe backlog is ${formatNumber(SEED_PAYMENT_COUNT)} payments that the library recorded, and SQL copies of their rows.`,
    );
    return { operations, backlog, results };
  },
};
