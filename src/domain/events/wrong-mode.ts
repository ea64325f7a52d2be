// Live money on a test source is stored as an event in error, not as a payment: a source that has payments cannot
// change its mode, which would make the mistake impossible to correct.

import { computeDigest } from "../../util/keys.js";
import type { SourceConfig } from "../model/config.js";
import type { Fact } from "../model/fact.js";
import type { Event, Via } from "../model/rows.js";
import { getEventSubject, openReview } from "../reviews/review.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { createEvent } from "./create-event.js";
import { getEventKeyPrefix } from "./event-key.js";

/** The key in `Event.signed` that marks a body as a serialized `Fact`. Its value is the fact's `Via`. */
const VIA_KEY = "~via";

export function isLiveOnTestSource(source: SourceConfig, { mode }: Pick<Fact, "mode">): boolean {
  return mode === "live" && source.mode === "test";
}

export function describeWrongMode({ name }: SourceConfig): string {
  return `It is a live event, and the source is test. Set sources.${name}.mode to live, then reprocess it.`;
}

/** Stores a live fact from the provider's API with a review, once for each state of the payment. */
export function holdLiveFact(uow: UnitOfWork, source: SourceConfig, fact: Fact, via: Via): void {
  const { name, merchant } = source;
  // A reversal's `at` may be the time of the request, so it is left out of the key.
  const state = [fact.status, Object.keys(fact), fact.reversals?.map((reversal) => ({ ...reversal, at: undefined }))];
  const key = `${getEventKeyPrefix(fact.id)}~${computeDigest(JSON.stringify(state))}`;
  if (uow.findRow("event", name, key)) return;
  const detail = `Payment ${fact.id}: ${describeWrongMode(source)}`;
  const content = { key, body: Buffer.from(JSON.stringify(fact)), signed: { [VIA_KEY]: via } };
  const event = createEvent(source, content, uow.now);
  uow.saveRow("events", { ...event, type: "paidonce.fact", status: "error", note: detail });
  const about = { merchant, subject: getEventSubject(event), source: name, event: key };
  openReview(uow, about, { reason: "unreadable_event", detail, actions: ["reprocess"] });
}

export const getEventVia = ({ signed }: Event): Via => (signed?.[VIA_KEY] as Via | undefined) ?? "webhook";

/** Returns the fact of an event that `holdLiveFact` stored, or undefined for a provider's event. */
export function parseHeldFact({ signed }: Event, body: Buffer): Fact | undefined {
  return signed?.[VIA_KEY] === undefined ? undefined : JSON.parse(body.toString());
}
