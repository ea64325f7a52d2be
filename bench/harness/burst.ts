// The core measurement: a burst of webhooks, timed until the target's database has recorded the last fulfilment.
import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "./environment.ts";
import { buildWebhookRequests, openLoadGenerator } from "./load-generator.ts";
import { readCpuMicroseconds } from "./resource-usage.ts";
import { getPercentile } from "./statistics.ts";
import { getMonotonicMs, withTimeout } from "./time.ts";

export interface BurstResult {
  /** Payments per second. */
  rate: number;
  ackP50Ms: number;
  ackP99Ms: number;
  /** CPU microseconds per payment, by process name. */
  cpuUs: Record<string, number>;
  startMs: number;
  endMs: number;
}

/** Runs the status queries first: they load paidonce's router, which makes V8 deoptimize code that it has compiled. */
export async function runWarmUp(environment: Environment, paymentCount: number): Promise<void> {
  await waitUntilDrained(environment);
  await runBurst(environment, paymentCount);
}

/** Registers `count` orders (untimed), pays them all, and asserts that each was fulfilled exactly once. */
export async function runBurst(environment: Environment, count: number): Promise<BurstResult> {
  const range = await environment.registerOrders(count);
  await environment.counter.call("expectRange", range);
  const requests = buildWebhookRequests(range);
  using loadGenerator = await openLoadGenerator(environment.target.port);

  const cpuBefore = readCpuMicroseconds(environment.getPids());
  const ownCpuBefore = process.cpuUsage();
  const startMs = getMonotonicMs();
  const completion = loadGenerator.send(requests).then(async (latenciesMs) => {
    await environment.counter.call("waitUntilComplete");
    await waitUntilDrained(environment);
    return latenciesMs;
  });
  const latenciesMs = await withTimeout(30_000 + count * 20, `Fulfilling ${count} payments`, completion);
  const endMs = getMonotonicMs();
  const { user, system } = process.cpuUsage(ownCpuBefore);
  const cpuUs: BurstResult["cpuUs"] = { loadGenerator: (user + system) / count };
  for (const [name, cpuAfter] of Object.entries(readCpuMicroseconds(environment.getPids()))) {
    cpuUs[name] = (cpuAfter - (cpuBefore[name] ?? NaN)) / count;
  }

  await assertExactlyOnce(environment);
  return {
    rate: count / ((endMs - startMs) / 1000),
    ackP50Ms: getPercentile(latenciesMs, 50),
    ackP99Ms: getPercentile(latenciesMs, 99),
    cpuUs,
    startMs,
    endMs,
  };
}

export async function waitUntilDrained({ target }: Environment): Promise<void> {
  while (!(await target.isDrained())) await sleep(2);
}

export async function assertExactlyOnce({ counter, target }: Environment): Promise<void> {
  const { missingCount, duplicateCount } = await counter.call("getErrorCounts");
  if (missingCount || duplicateCount) {
    throw new Error(`${missingCount} payments were not fulfilled, and ${duplicateCount} fulfilments were duplicates.`);
  }
  if (!(await target.areAllOrdersPaid())) throw new Error("The database has orders that are not paid and fulfilled.");
}
