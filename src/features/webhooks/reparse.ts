import { parseHeldFact } from "../../domain/events/wrong-mode.js";
import type { Event, Review } from "../../domain/model/rows.js";
import type { Decision } from "../../domain/reviews/decision.js";
import type { AppContext } from "../../engine/context.js";
import { findEvent, findEventsByPaymentIds, findPayment } from "../../store/queries/find.js";
import { parseEvent } from "./receive.js";

/** Parses the stored events of `review` again, with the source's current adapter and options. */
export async function reparseEvents(
  { store, settings }: AppContext,
  review: Review,
): Promise<Decision["reparsedEvents"]> {
  // A removed source has no adapter, so its payment is matched again as it is stored.
  const source = review.source === null ? undefined : settings.sources.get(review.source);
  if (!source) return undefined;
  let events: (Event | undefined)[];
  if (review.event === null) {
    const payment = await findPayment(store, source.name, review.paymentId ?? "");
    events = payment ? await findEventsByPaymentIds(store, source.name, [payment.id, ...payment.aliases]) : [];
  } else {
    events = [await findEvent(store, source.name, review.event)];
  }
  return events.flatMap((event) => {
    if (!event?.body) return [];
    const body = Buffer.from(event.body);
    const fact = parseHeldFact(event, body);
    if (fact) return { body, parseResult: { type: event.type, facts: [fact] } };
    return { body, parseResult: parseEvent(source, { body, signed: event.signed ?? undefined }) };
  });
}
