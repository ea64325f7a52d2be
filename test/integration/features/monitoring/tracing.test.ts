import { trace } from "@opentelemetry/api";
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SamplingDecision,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { NotDone } from "../../../../src/index.js";
import { MINUTE_MS } from "../../../support/clock.js";
import { describeEachStore, TERMS } from "../../../support/test-app.js";

const exporter = new InMemorySpanExporter();
let decision = SamplingDecision.RECORD_AND_SAMPLED;

beforeAll(() => {
  const sampler = { shouldSample: () => ({ decision }) };
  trace.setGlobalTracerProvider(
    new BasicTracerProvider({ sampler, spanProcessors: [new SimpleSpanProcessor(exporter)] }),
  );
});
beforeEach(() => exporter.reset());
afterAll(() => {
  // A tracer caches its first provider, and later test files in this worker share it.
  decision = SamplingDecision.NOT_RECORD;
  trace.disable();
});

const getSpans = (name: string) => exporter.getFinishedSpans().filter((span) => span.name === `paidonce.${name}`);

describeEachStore("traces", (open) => {
  test("webhooks that share a commit each share a trace with their own delivery", async () => {
    const app = await open();
    for (const reference of ["A", "B"]) await app.paidonce.orders.put(reference, TERMS);
    await Promise.all(["A", "B"].map((reference) => app.sendPayment({ reference, email: "noor@example.org" })));

    const webhooks = getSpans("webhook").map((span) => span.spanContext());
    const deliveries = getSpans("deliver");
    expect(new Set(webhooks.map(({ traceId }) => traceId)).size).toBe(2);
    expect(deliveries.map((span) => [span.spanContext().traceId, span.parentSpanContext.spanId]).sort()).toEqual(
      webhooks.map(({ traceId, spanId }) => [traceId, spanId]).sort(),
    );
    expect(deliveries.map(({ attributes }) => attributes["paidonce.task"]).sort()).toEqual(
      app.delivered.map(({ key }) => key).sort(),
    );
    expect(JSON.stringify(exporter.getFinishedSpans().map(({ attributes }) => attributes))).not.toContain("noor");
  });

  test("a retry after a restart is in the same trace", async () => {
    const app = await open({ destinations: { default: { handler: () => Promise.reject(new NotDone("down")) } } });
    await app.paidonce.orders.put("A", TERMS);
    await app.sendPayment({ reference: "A" });
    await (await app.restart({ destinations: { default: { handler() {} } } })).advanceClock(MINUTE_MS);

    const { traceId } = getSpans("webhook")[0].spanContext();
    expect(
      getSpans("deliver").map((span) => [span.spanContext().traceId, span.attributes["paidonce.attempt"]]),
    ).toEqual([
      [traceId, 1],
      [traceId, 2],
    ]);
  });

  test("a delivery that waited for findOrder is in the webhook's trace", async () => {
    const app = await open({ findOrder: ({ reference }) => ({ reference, terms: TERMS }) });
    await app.sendPayment({ reference: "A" });
    expect(getSpans("deliver")[0].spanContext().traceId).toBe(getSpans("webhook")[0].spanContext().traceId);
  });
});
