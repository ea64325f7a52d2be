import { setTimeout as sleep } from "node:timers/promises";
import { runWarmUp } from "../harness/burst.ts";
import { type Environment, withEnvironment } from "../harness/environment.ts";
import { formatNumber, printTable } from "../harness/report.ts";
import { readCpuMicroseconds, readMemoryUsage } from "../harness/resource-usage.ts";
import { getMedian } from "../harness/statistics.ts";
import type { BenchmarkOptions, Scenario } from "./scenario.ts";

const GC_DELAY_MS = 10_000; // V8 collects garbage and shrinks its heap about 8 s after a process becomes idle.
const IDLE_MS = 20_000;

export const idle: Scenario = {
  description: "the start-up time of `serve`, and its CPU and memory usage when idle",
  isDefaultTarget: ({ kind, overHttp = false }) => kind === "paidonce" && overHttp,
  async run(targets, options) {
    const results = [];
    for (const target of targets) {
      const measurements = await withEnvironment(target, {}, (environment) => measureIdleUsage(environment, options));
      results.push({ name: target.name, label: target.label, ...measurements });
    }
    printTable(
      `From spawn to /readyz (restart: median of ${options.runs}), then ${IDLE_MS / 1000} s idle, in percent of one core`,
      results.map(({ label, firstStartupMs, restartMs, cpuPercent, postgresCpuPercent, rssMb }) => ({
        target: label,
        "first start": formatNumber(firstStartupMs, 0, " ms"),
        restart: formatNumber(restartMs, 0, " ms"),
        "idle CPU": formatNumber(cpuPercent, 2, "%"),
        "PostgreSQL CPU": formatNumber(postgresCpuPercent, 2, "%"),
        memory: formatNumber(rssMb, 0, " MB"),
      })),
    );
    return { results };
  },
};

async function measureIdleUsage(environment: Environment, { runs, warmUp }: BenchmarkOptions) {
  const firstStartupMs = environment.target.startupMs;
  await runWarmUp(environment, warmUp);
  const restartsMs = [];
  while (restartsMs.length < runs) {
    await environment.restartTarget();
    restartsMs.push(environment.target.startupMs ?? NaN);
  }
  await sleep(GC_DELAY_MS);
  const cpuBefore = readCpuMicroseconds(environment.getPids());
  await sleep(IDLE_MS);
  const cpuAfter = readCpuMicroseconds(environment.getPids());
  const getCpuPercent = (name: string): number =>
    (100 * ((cpuAfter[name] ?? NaN) - (cpuBefore[name] ?? NaN))) / (IDLE_MS * 1000);
  return {
    firstStartupMs,
    restartMs: getMedian(restartsMs),
    cpuPercent: getCpuPercent("target"),
    postgresCpuPercent: getCpuPercent("postgres"),
    rssMb: readMemoryUsage(environment.target.pid).rssMb,
  };
}
