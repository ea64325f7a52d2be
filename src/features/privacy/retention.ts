import { setImmediate } from "node:timers/promises";
import { getEventSubject, getPaymentSubject } from "../../domain/reviews/review.js";
import type { AppContext } from "../../engine/context.js";
import type { PeriodicJob } from "../../engine/jobs/background-work.js";
import {
  clearBodies,
  deleteRetainedEvents,
  type EventId,
  type EventState,
  findEventStates,
  listEventsInRange,
  listRetainedEvents,
  saveRetainedEvents,
} from "../../store/queries/event-bodies.js";
import { findOpenReviews, resolveAliases } from "../../store/queries/find.js";
import { listStoredSources } from "../../store/queries/sources.js";
import { loadProgress, saveProgress, type TimeCursor } from "../../store/queries/sweeps.js";
import type { Store } from "../../store/store.js";
import { HOUR_MS } from "../../util/time.js";

/** Small, because on SQLite webhooks wait while a batch is written. */
const BATCH_SIZE = 500;

/** Clears raw bodies older than `keepBodies`. The events, and so their deduplication keys, remain. */
export function createRetentionJobs(context: AppContext): PeriodicJob[] {
  const { store } = context;
  const { keepBodiesMs } = context.settings;
  if (keepBodiesMs === undefined) return [];
  const run = async (signal: AbortSignal): Promise<void> => {
    await clearRetainedBodies(store, signal);
    // The stored sources include those that were removed from the configuration.
    for (const merchant of new Set((await listStoredSources(store)).map((source) => source.merchant)))
      await clearExpiredBodies(store, merchant, context.now() - keepBodiesMs, signal);
  };
  return [{ name: "clearing old bodies", intervalMs: Math.min(HOUR_MS, keepBodiesMs), run }];
}

/** Resumes from the stored cursor. Stops if another replica moves that cursor. */
async function clearExpiredBodies(store: Store, merchant: string, until: number, signal: AbortSignal): Promise<void> {
  const name = `~bodies ${merchant}`;
  let { state: cursor, version } = await loadProgress<TimeCursor>(store, name, [0, 0]);
  while (!signal.aborted) {
    const events = await listEventsInRange(store, merchant, cursor, until, BATCH_SIZE);
    const last = events.at(-1);
    if (!last) return;
    const retained = await selectEventsToRetain(store, events);
    await saveRetainedEvents(store, [...retained]);
    await clearBodies(store, [...new Set(events).difference(retained)]);
    cursor = [last.createdAt, last.seq];
    if (!(await saveProgress(store, name, { state: cursor, version: version++ }))) return;
    // SQLite queries are synchronous, so requests would otherwise wait for the whole backlog.
    await setImmediate();
  }
}

/** Clears the bodies that an earlier run retained and that are no longer needed. */
async function clearRetainedBodies(store: Store, signal: AbortSignal): Promise<void> {
  for (let after: EventId | undefined; !signal.aborted;) {
    const events = await listRetainedEvents(store, after, BATCH_SIZE);
    if (events.length === 0) return;
    const retained = await selectEventsToRetain(store, await findEventStates(store, events));
    const retainedSubjects = new Set(retained.values().map(getEventSubject));
    const released = events.filter((event) => !retainedSubjects.has(getEventSubject(event)));
    await clearBodies(store, released);
    await deleteRetainedEvents(store, released);
    after = events.at(-1);
    await setImmediate();
  }
}

/** An event with a pending fetch or an open review may still be reprocessed from its body. */
async function selectEventsToRetain(store: Store, events: readonly EventState[]): Promise<Set<EventState>> {
  const retained = new Set<EventState>();
  for (const [source, group] of Map.groupBy(events, (event) => event.source)) {
    const paymentIds = group.flatMap(({ paymentId }) => paymentId ?? []);
    const canonicalIds = await resolveAliases(store, source, paymentIds);
    const getSubjects = ({ key, paymentId: id }: EventState): string[] => [
      getEventSubject({ source, key }),
      ...(id === null ? [] : [getPaymentSubject({ source, id: canonicalIds.get(id) ?? id })]),
    ];
    const reviews = await findOpenReviews(store, (group[0] as EventState).merchant, group.flatMap(getSubjects));
    const openSubjects = new Set(reviews.map(({ subject }) => subject));
    for (const event of group)
      if (event.dueAt !== null || getSubjects(event).some((subject) => openSubjects.has(subject))) retained.add(event);
  }
  return retained;
}
