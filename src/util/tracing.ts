import { type Attributes, context, ROOT_CONTEXT, SpanStatusCode, trace } from "@opentelemetry/api";

const tracer = trace.getTracer("paidonce");

/**
 * Runs `work` in an OpenTelemetry span, if the app records any. `work` gets a token to store with the jobs that it
 * creates. Passed as `parent`, the token adds a job to the same trace, on any replica.
 */
export function withSpan<T>(
  name: string,
  attributes: Attributes,
  parent: string | undefined,
  work: (token: string | undefined) => Promise<T>,
): Promise<T> {
  const [traceId, spanId] = parent?.split("-") ?? [];
  const parentContext =
    traceId && spanId
      ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags: 1, isRemote: true })
      : context.active();
  const span = tracer.startSpan(name, { attributes }, parentContext);
  if (!span.isRecording()) return work(undefined);
  const spanContext = span.spanContext();
  return context
    .with(trace.setSpan(parentContext, span), () => work(`${spanContext.traceId}-${spanContext.spanId}`))
    .catch((error: unknown) => {
      span.setStatus({ code: SpanStatusCode.ERROR });
      throw error;
    })
    .finally(() => span.end());
}
