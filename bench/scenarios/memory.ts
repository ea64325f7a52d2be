import { runBurst } from "../harness/burst.ts";
import { type Environment, withEnvironment } from "../harness/environment.ts";
import { formatNumber, logProgress, printTable } from "../harness/report.ts";
import { type MemoryUsage, readMemoryUsage } from "../harness/resource-usage.ts";
import type { Scenario } from "./scenario.ts";

const PAYMENTS_PER_SAMPLE = 50_000;

type Sample = MemoryUsage & { storedCount: number; rate: number };

export const memory: Scenario = {
  description: "resident memory while one process receives --total payments by webhook",
  isDefaultTarget: ({ kind }) => kind === "paidonce",
  async run(targets, { total }) {
    const results = [];
    for (const target of targets) {
      const { name, label } = target;
      const samples = await withEnvironment(target, {}, (environment) => sampleMemory(environment, total, label));
      results.push({ name, label, samples });
    }

    printTable(
      `Resident memory over ${formatNumber(total)} payments, each with its order, webhook and fulfilment`,
      results.map(({ label, samples }) => ({
        target: label,
        [`after ${formatNumber(samples[0]?.storedCount)}`]: formatNumber(samples[0]?.rssMb, 0, " MB"),
        halfway: formatNumber(samples[(samples.length - 1) >> 1]?.rssMb, 0, " MB"),
        "at the end": formatNumber(samples.at(-1)?.rssMb, 0, " MB"),
        peak: formatNumber(samples.at(-1)?.peakRssMb, 0, " MB"),
      })),
    );
    console.log("\nExcept for `serve`, the values include about 16 MB for Node's TypeScript type stripper.");
    return { total, results };
  },
};

/** Sends `total` payments to the webhook route of one process, with no restart. */
async function sampleMemory(environment: Environment, total: number, label: string): Promise<Sample[]> {
  const samples = [];
  let storedCount = 0;
  while (storedCount < total) {
    const count = Math.min(PAYMENTS_PER_SAMPLE, total - storedCount);
    const { rate } = await runBurst(environment, count);
    storedCount += count;
    const usage = readMemoryUsage(environment.target.pid);
    samples.push({ storedCount, rate, ...usage });
    logProgress(
      `${label}, ${formatNumber(storedCount)} stored: ${formatNumber(rate)} per second, ${formatNumber(usage.rssMb)} MB`,
    );
  }
  return samples;
}
