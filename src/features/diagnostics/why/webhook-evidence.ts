import type { SourceConfig } from "../../../domain/model/config.js";
import type { Event } from "../../../domain/model/rows.js";
import { getLastWebhookTime } from "../../../store/queries/counters.js";
import { listRecentRejections, type Rejection } from "../../../store/queries/rejections.js";
import { findUnlinkedEvents } from "../../../store/queries/search.js";
import type { Store } from "../../../store/store.js";

const MAX_UNLINKED_EVENTS = 20;
const MAX_REJECTIONS = 200;
/** Any scanner's request is rejected for these reasons, so they count only until the next accepted webhook. */
const SCANNER_REASONS = ["signature_missing", "signature_malformed"];

/** Stored signs of a webhook that produced no payment. */
export interface WebhookEvidence {
  /** Events without a payment whose bodies contain one of the purchase's ids. */
  matchingEvents: Event[];
  /** Other unreadable events of the period. An encoding such as Base64 may hide their ids. */
  unreadableEvents: Event[];
  /** The period's rejections, newest first. Their bodies are not stored, so none can be attributed to a payment. */
  rejections: Rejection[];
  /** When any of the sources last accepted a webhook. */
  lastWebhookAt: number | null;
}

export async function findWebhookEvidence(
  store: Store,
  sources: SourceConfig[],
  ids: string[],
  since: number,
): Promise<WebhookEvidence> {
  const [first] = sources;
  if (!first) return { matchingEvents: [], unreadableEvents: [], rejections: [], lastWebhookAt: null };
  const names = sources.map(({ name }) => name);
  const [unlinkedEvents, rejections, lastWebhookTimes] = await Promise.all([
    findUnlinkedEvents(store, first.merchant, MAX_UNLINKED_EVENTS),
    listRecentRejections(store, names, MAX_REJECTIONS),
    Promise.all(sources.map(async (source) => (await getLastWebhookTime(store, source)) ?? 0)),
  ]);
  const events = unlinkedEvents.filter(({ source }) => names.includes(source));
  const matchingEvents = events.filter((event) => containsId(event, ids));
  const unreadableEvents = events.filter(
    (event) =>
      event.status === "error" && !event.pointer && event.createdAt >= since && !matchingEvents.includes(event),
  );
  const isRelevant = ({ source, reason, lastAt }: Rejection): boolean =>
    lastAt >= since && (!SCANNER_REASONS.includes(reason) || lastAt > (lastWebhookTimes[names.indexOf(source)] ?? 0));
  return {
    matchingEvents: matchingEvents.map((event) => ({ ...event, body: null })),
    unreadableEvents,
    rejections: rejections.filter(isRelevant),
    lastWebhookAt: Math.max(...lastWebhookTimes) || null,
  };
}

/** Matches whole values only, so that order 10 is not found in an amount, a date or order 1042. */
function containsId({ body }: Event, ids: string[]): boolean {
  if (!body) return false;
  const pattern = new RegExp(`(?<![\\w.-])(?:${ids.map((id) => RegExp.escape(id)).join("|")})(?![\\w.:-])`);
  return pattern.test(new TextDecoder().decode(body));
}
