// Throughput of several targets. Their runs are interleaved, so that variation in machine load affects all of them.
import type { BenchmarkOptions } from "../scenarios/scenario.ts";
import type { Target } from "../targets/target.ts";
import { type BurstResult, runBurst, runWarmUp } from "./burst.ts";
import { type DatabaseProxy, withEnvironment } from "./environment.ts";
import { CONNECTION_COUNT } from "./load-generator.ts";
import { getProfilerFlags, reportProfile } from "./profile.ts";
import { formatNumber, logProgress, printTable } from "./report.ts";
import { getMedian } from "./statistics.ts";

/** The run with the median rate. `rates` has the rate of every run. */
export type ThroughputResult = Omit<Target, "launch"> & Omit<BurstResult, "startMs" | "endMs"> & { rates: number[] };

export async function measureThroughput(
  targets: Target[],
  { payments, warmUp, runs, profile }: BenchmarkOptions,
  proxy?: DatabaseProxy,
): Promise<ThroughputResult[]> {
  const burstsByTarget = new Map<Target, BurstResult[]>();
  for (let run = 1; run <= runs; run++) {
    for (const target of targets) {
      const execArgv = profile ? getProfilerFlags(target.id) : [];
      const burst = await withEnvironment(target, { execArgv, proxy }, async (environment) => {
        await runWarmUp(environment, warmUp);
        return runBurst(environment, payments);
      });
      burstsByTarget.getOrInsert(target, []).push(burst);
      logProgress(`run ${run} of ${runs}, ${target.label}: ${formatNumber(burst.rate)} per second`);
      if (profile) reportProfile(target.id, burst, payments);
    }
  }
  return [...burstsByTarget].map(([{ launch, ...target }, bursts]) => {
    const rates = bursts.map(({ rate }) => rate);
    const { startMs, endMs, ...medianBurst } = bursts[rates.indexOf(getMedian(rates))] as BurstResult;
    return { ...target, ...medianBurst, rates };
  });
}

export function printThroughput(results: ThroughputResult[], { payments, runs, build = [] }: BenchmarkOptions): void {
  const getRate = (name: string): number => results.find((result) => result.name === name)?.rate ?? NaN;
  const bestQueueRate = Math.max(0, ...results.filter(({ kind }) => kind === "queue").map(({ rate }) => rate));

  printTable(
    `Payments received and fulfilled: ${formatNumber(payments)} per run, ${CONNECTION_COUNT} connections, 20% duplicates, median of ${runs}`,
    results.map(({ name, label, kind, overHttp, rate, rates, ackP50Ms, ackP99Ms }) => ({
      target: label,
      "per second": formatNumber(rate),
      range: `${formatNumber(Math.min(...rates))} to ${formatNumber(Math.max(...rates))}`,
      ...(build.length > 1 && {
        "vs first build": formatNumber(kind === "paidonce" ? rate / getRate(name) : NaN, 2, "x"),
      }),
      "vs outbox": formatNumber(rate / getRate("handwritten-outbox"), 2, "x"),
      "vs HTTP outbox": formatNumber(overHttp ? rate / getRate("handwritten-outbox-http") : NaN, 2, "x"),
      "vs best queue": formatNumber(rate / bestQueueRate, 2, "x"),
      "ack p50": formatNumber(ackP50Ms, 1, " ms"),
      "ack p99": formatNumber(ackP99Ms, 1, " ms"),
    })),
  );
  printTable(
    "CPU microseconds per payment",
    results.map(({ label, cpuUs }) => ({
      target: label,
      "target process": formatNumber(cpuUs.target),
      PostgreSQL: formatNumber(cpuUs.postgres),
      "load generator": formatNumber(cpuUs.loadGenerator),
      shop: formatNumber(cpuUs.shop),
      ...("proxy" in cpuUs && { "delay proxy": formatNumber(cpuUs.proxy) }),
    })),
  );
}
