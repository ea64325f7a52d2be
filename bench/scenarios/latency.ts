import { setTimeout as sleep } from "node:timers/promises";
import { assertExactlyOnce, runWarmUp, waitUntilDrained } from "../harness/burst.ts";
import { type Environment, withEnvironment } from "../harness/environment.ts";
import { buildWebhookRequests, type LoadGenerator, openLoadGenerator } from "../harness/load-generator.ts";
import { formatNumber, logProgress, printTable } from "../harness/report.ts";
import { getPercentile } from "../harness/statistics.ts";
import { getMonotonicMs, withTimeout } from "../harness/time.ts";
import type { Target } from "../targets/target.ts";
import type { Scenario } from "./scenario.ts";

const WEBHOOKS_PER_RUN = 200;
const IDLE_INTERVAL_MS = 20;

interface Sample {
  ackMs: number;
  handlerMs: number;
}

export const latency: Scenario = {
  description: "the time from one webhook on an idle target to its acknowledgement, and to the handler call",
  isDefaultTarget: ({ kind }) => kind === "paidonce" || kind === "handwritten",
  async run(targets, { runs, warmUp }) {
    const samplesByTarget = new Map<Target, Sample[]>();
    for (let run = 1; run <= runs; run++) {
      for (const target of targets) {
        const samples = await withEnvironment(target, {}, (environment) => collectSamples(environment, warmUp));
        samplesByTarget.getOrInsert(target, []).push(...samples);
        logProgress(`run ${run} of ${runs}, ${target.label}`);
      }
    }
    const results = [...samplesByTarget].map(([{ name, label }, samples]) => {
      const ackMs = samples.map((sample) => sample.ackMs);
      const handlerMs = samples.map((sample) => sample.handlerMs);
      const [ackP50Ms, ackP99Ms] = [getPercentile(ackMs, 50), getPercentile(ackMs, 99)];
      const [handlerP50Ms, handlerP99Ms] = [getPercentile(handlerMs, 50), getPercentile(handlerMs, 99)];
      return { name, label, ackP50Ms, ackP99Ms, handlerP50Ms, handlerP99Ms };
    });

    const baselineMs = results.find(({ name }) => name === "handwritten-outbox")?.ackP50Ms ?? NaN;
    printTable(
      `Latency of ${formatNumber(WEBHOOKS_PER_RUN * runs)} sequential webhooks, each after ${IDLE_INTERVAL_MS} ms idle`,
      results.map((result) => ({
        target: result.label,
        "ack p50": formatNumber(result.ackP50Ms, 2, " ms"),
        "vs outbox": formatNumber(result.ackP50Ms / baselineMs, 2, "x"),
        "ack p99": formatNumber(result.ackP99Ms, 2, " ms"),
        "handler p50": formatNumber(result.handlerP50Ms, 2, " ms"),
        "handler p99": formatNumber(result.handlerP99Ms, 2, " ms"),
      })),
    );
    return { results };
  },
};

async function collectSamples(environment: Environment, warmUpCount: number): Promise<Sample[]> {
  await runWarmUp(environment, warmUpCount);
  const { from } = await environment.registerOrders(WEBHOOKS_PER_RUN);
  using loadGenerator = await openLoadGenerator(environment.target.port, 1);
  const samples: Sample[] = [];
  while (samples.length < WEBHOOKS_PER_RUN) {
    const sample = measureWebhook(environment, loadGenerator, from + samples.length);
    samples.push(await withTimeout(30_000, "Fulfilling one payment", sample));
  }
  await withTimeout(30_000, "Recording the last fulfilment", waitUntilDrained(environment));
  await assertExactlyOnce(environment);
  return samples;
}

async function measureWebhook({ counter }: Environment, loadGenerator: LoadGenerator, index: number): Promise<Sample> {
  const range = { from: index, count: 1 };
  const requests = buildWebhookRequests(range);
  await counter.call("expectRange", range);
  await sleep(IDLE_INTERVAL_MS);
  const startMs = getMonotonicMs();
  const [ackMs = NaN] = await loadGenerator.send(requests);
  return { ackMs, handlerMs: (await counter.call("waitUntilComplete")) - startMs };
}
