import { computeDigest } from "../../util/keys.js";
import { getSource, type SourceConfig } from "../model/config.js";
import type { Fact, Mode, Pointer } from "../model/fact.js";
import type { Event } from "../model/rows.js";
import { getSourceMismatch, prefetchFact, recordFact } from "../payments/record.js";
import { eraseBodyIfBuyerErased } from "../privacy/erase.js";
import { closeReviews, getEventSubject, openReview, type ReviewCause } from "../reviews/review.js";
import { broadcastMessage } from "../tasks/task.js";
import type { Command } from "../unit-of-work/command.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { createEvent } from "./create-event.js";
import { getEventKeyPrefix, MAX_KEY_PART_LENGTH } from "./event-key.js";
import { describeWrongMode, getEventVia, isLiveOnTestSource } from "./wrong-mode.js";

/** An event as an adapter parsed it. Without `facts` and `pointer`, it does not concern a payment. */
export interface ParsedEvent {
  /** The provider's event id, if it is signed and stable across retries. Defaults to a digest of the body. */
  key?: string;
  /** The provider's name for this kind of event. */
  type: string;
  facts: Fact[];
  pointer?: Pointer;
  /** Also forwards the event as `event.other`, although it has facts. For a type of sale that only opens a review. */
  forward?: boolean;
  /** Set if they apply to the whole event. They are compared with the source's, as those of a fact are. */
  mode?: Mode;
  account?: string | null;
}

export type ParseResult = ParsedEvent | { unreadable: string };

export interface VerifiedWebhook {
  source: string;
  body: Uint8Array;
  signed?: Record<string, string>;
  parseResult: ParseResult;
  /** Identifies the secret that matched. */
  secretFingerprint: string;
}

function getEventKey(parsed: ParsedEvent, bodyDigest: string): string {
  const { key = bodyDigest, facts, pointer } = parsed;
  const prefix = getEventKeyPrefix(facts[0]?.id ?? pointer?.id ?? "");
  return prefix + (key.length > MAX_KEY_PART_LENGTH ? computeDigest(key) : key);
}

/** Stores a verified event and records its facts. */
export function receiveEvent(webhook: VerifiedWebhook): Command<{ event: Event; repeat: boolean }> {
  const { parseResult: parsed, body, signed = null } = webhook;
  const bodyDigest = computeDigest(body);
  // The same body may have been stored earlier, when it could not be parsed.
  const unreadableKey = getEventKeyPrefix("") + bodyDigest;
  const key = "unreadable" in parsed ? unreadableKey : getEventKey(parsed, bodyDigest);
  return {
    prefetch(uow) {
      uow.prefetchRows("event", webhook.source, key);
      uow.prefetchRows("event", webhook.source, unreadableKey);
      if ("unreadable" in parsed) return;
      if (parsed.pointer) {
        uow.prefetchRows("payment", webhook.source, parsed.pointer.id);
        uow.prefetchRows("alias", webhook.source, parsed.pointer.id);
      }
      for (const fact of parsed.facts) prefetchFact(uow, getSource(uow.config, webhook.source), fact);
    },
    apply(uow) {
      const source = getSource(uow.config, webhook.source);
      const existing = uow.findRow("event", source.name, key) ?? uow.findRow("event", source.name, unreadableKey);
      uow.incrementCounter(source.merchant, source.name, `webhook:${webhook.secretFingerprint}`);
      if (existing) uow.incrementCounter(source.merchant, source.name, "repeat");
      const event = existing
        ? { ...existing, repeats: existing.repeats + 1 }
        : createEvent(source, { key, body, signed }, uow.now);
      if (!existing) forwardOtherEvent(uow, event, parsed, body);
      // A repeat is applied again, which has an effect only if the source's configuration has changed.
      const staysInError =
        existing && ("unreadable" in parsed || (existing.status === "error" && hasWrongMode(source, parsed)));
      const saved = staysInError ? uow.saveRow("events", event) : applyParsedEvent(uow, event, parsed);
      return { event: existing ? saved : eraseBodyIfBuyerErased(uow, saved), repeat: !!existing };
    },
  };
}

export function forwardOtherEvent(uow: UnitOfWork, event: Event, parsed: ParseResult, body: Uint8Array): void {
  if ("unreadable" in parsed || parsed.pointer || (parsed.facts.length > 0 && !parsed.forward)) return;
  const source = getSource(uow.config, event.source);
  if (getSourceMismatch(source, parsed)) return;
  const { merchant, name } = source;
  broadcastMessage(uow, merchant, "event.other", `${name} ${event.key}`, () => ({
    event: { merchant, source: name, type: parsed.type, body: new TextDecoder().decode(body) },
  }));
}

/** Whether the event may be live money for the account of a test source. */
export function hasWrongMode(source: SourceConfig, parsed: ParsedEvent): boolean {
  if (source.mode !== "test" || (parsed.facts.length === 0 && !parsed.pointer)) return false;
  return [parsed, ...parsed.facts].some(
    (part) =>
      isLiveOnTestSource(source, part) && !getSourceMismatch(source, { account: part.account ?? parsed.account }),
  );
}

export function applyParsedEvent(uow: UnitOfWork, event: Event, parsed: ParseResult): Event {
  if (event.status === "error") closeReviews(uow, event.merchant, getEventSubject(event));
  if ("unreadable" in parsed)
    return failEvent(uow, event, "unreadable_event", `It could not be read: ${parsed.unreadable}`);
  const type = parsed.type.slice(0, MAX_KEY_PART_LENGTH);
  const source = getSource(uow.config, event.source);
  if (hasWrongMode(source, parsed))
    return failEvent(uow, { ...event, type }, "unreadable_event", describeWrongMode(source));
  const mismatch = getSourceMismatch(source, parsed);
  if (mismatch) return uow.saveRow("events", { ...event, type, status: "completed", note: mismatch, dueAt: null });
  const { paymentId, note } = recordEventFacts(uow, event, parsed.facts);
  const { pointer } = parsed;
  if (!pointer) return uow.saveRow("events", { ...event, type, status: "completed", paymentId, note, dueAt: null });
  // The body of a pointer event is the same for "paid" and "refunded", so each repeat triggers a fetch.
  const fetch = { since: uow.now, attempts: event.fetch?.attempts ?? 0, trace: uow.trace };
  return uow.saveRow("events", { ...event, type, status: "received", paymentId, note, pointer, fetch, dueAt: uow.now });
}

export function recordEventFacts(uow: UnitOfWork, event: Event, facts: Fact[]): Pick<Event, "paymentId" | "note"> {
  const source = getSource(uow.config, event.source);
  let { paymentId } = event;
  let note: string | null = null;
  for (const fact of facts) {
    const recorded = recordFact(uow, source, fact, getEventVia(event));
    if (recorded.outcome === "ignored") note = recorded.why;
    else paymentId ??= recorded.payment.id;
  }
  return { paymentId, note };
}

export function failEvent(uow: UnitOfWork, event: Event, reason: ReviewCause["reason"], detail: string): Event {
  const { merchant, source, key, paymentId } = event;
  const target = { merchant, subject: getEventSubject(event), source, event: key, paymentId };
  openReview(uow, target, { reason, detail, actions: ["reprocess"] });
  return uow.saveRow("events", { ...event, status: "error", note: detail, dueAt: null });
}
