import type { Source } from "../../config/sources.js";
import { type ParseResult, receiveEvent, type VerifiedWebhook } from "../../domain/events/receive.js";
import type { Event } from "../../domain/model/rows.js";
import { createOverloadError } from "../../engine/commit/commit-queue.js";
import type { AppContext } from "../../engine/context.js";
import type { Rejected, VerifiedEvent, WebhookRequest } from "../../providers/provider.js";
import { PaidOnceError } from "../../util/errors.js";
import { getErrorMessage } from "../../util/log.js";
import { LogThrottle } from "../../util/log-throttle.js";
import { withSpan } from "../../util/tracing.js";
import { AdmissionLimiter } from "./admission-limiter.js";
import { mayHaveUnconfirmedIds } from "./id-confirmation.js";
import { admitUnsigned } from "./unsigned.js";

export const MAX_BODY_BYTES = 1024 * 1024;
/** Larger bodies skip the admission limiter, so that they do not accumulate in memory. */
export const SMALL_BODY_BYTES = 32 * 1024;

const admissionLimiter = new AdmissionLimiter();
const ignoredEventThrottle = new LogThrottle();

export type ReceiveResult = { stored: true } | { stored: false; rejected: Rejected };

/** Verifies a webhook and stores it. Resolves as stored only after the commit, and throws if it could not be stored. */
export async function receiveWebhook(
  context: AppContext,
  source: Source,
  request: WebhookRequest,
): Promise<ReceiveResult> {
  const { body } = request;
  if (body.length <= SMALL_BODY_BYTES) await admissionLimiter.waitForAdmission();
  const verification = await source.adapter.verify(request, context.settings.clock.now());
  if (!verification.ok) {
    await context.rejections.add(source.name, verification.reason, verification.skewSeconds);
    return { stored: false, rejected: verification };
  }
  if (context.overloaded) throw createOverloadError();
  const { signed, secret: secretIndex } = verification;
  const parsed = parseEvent(source, { body, signed });
  const parseResult = secretIndex === undefined ? await admitUnsigned(context, source, parsed) : parsed;
  if (!context.sources.hasCutover(source.name)) await context.sources.prepare(source.name);
  const secretFingerprint = source.fingerprints[secretIndex ?? -1] ?? "unsigned";
  await withSpan("paidonce.webhook", { "paidonce.source": source.name }, undefined, (trace) =>
    storeWebhook(context, source, { source: source.name, body, signed, parseResult, secretFingerprint }, trace),
  );
  return { stored: true };
}

/** Never throws, since a verified event is stored even if it cannot be parsed. */
export function parseEvent(source: Source, event: VerifiedEvent): ParseResult {
  try {
    const parsed = source.adapter.read(event);
    if (!mayHaveUnconfirmedIds(source)) return parsed;
    return { ...parsed, facts: parsed.facts.map((fact) => ({ ...fact, idUnconfirmed: true })) };
  } catch (error) {
    return { unreadable: getErrorMessage(error) };
  }
}

async function storeWebhook(
  context: AppContext,
  source: Source,
  webhook: VerifiedWebhook,
  trace: string | undefined,
): Promise<void> {
  const options = { bodyBytes: webhook.body.length };
  const command = receiveEvent(webhook);
  command.trace = trace;
  try {
    const { event } = await context.execute(command, options);
    logIgnoredEvent(context, source, webhook.parseResult, event);
  } catch (error) {
    if (error instanceof PaidOnceError && error.code === "unavailable") throw error;
    // Its facts were rejected. A retry would have the same body, so the event is stored with a review.
    const parseResult = { unreadable: getErrorMessage(error) };
    await context.execute(receiveEvent({ ...webhook, parseResult }), options);
  }
}

/** An event of the other mode means a misconfigured endpoint. On a test source, any ignored event may be a live payment. */
function logIgnoredEvent({ log, settings }: AppContext, source: Source, parsed: ParseResult, event: Event): void {
  if (!event.note || "unreadable" in parsed) return;
  const hasWrongMode = [parsed, ...parsed.facts].some(({ mode }) => mode !== undefined && mode !== source.mode);
  if (!hasWrongMode && !(source.mode === "test" && event.status === "completed")) return;
  if (ignoredEventThrottle.shouldLog(source, settings.clock.now()))
    log.warn({ source: source.name, why: event.note }, "event ignored");
}
