import { sql } from "kysely";
import type { Event } from "../../domain/model/rows.js";
import type { Store } from "../store.js";
import { getEventIdCondition } from "./find.js";
import { fetchKeysetPage, getPeriodBounds, scanInBatches } from "./keyset.js";
import { selectListedRows } from "./pages.js";
import type { TimeCursor } from "./sweeps.js";

export type EventId = Pick<Event, "source" | "key">;
export type EventState = Pick<Event, "source" | "key" | "merchant" | "paymentId" | "dueAt">;

const STATE_FIELDS = ["source", "key", "merchant", "paymentId", "dueAt"] as const;
const SORT_COLUMNS = ["createdAt", "seq"] as const;
// No command updates these two columns, so clearing them cannot race with a batch.
const CLEARED_FIELDS = { body: null, signed: null };

/** Clears the bodies of the events about the payment `id`, and returns the number cleared. */
export async function clearBodiesByPaymentId({ db }: Store, source: string, id: string): Promise<number> {
  const { numUpdatedRows } = await db
    .updateTable("events")
    .set(CLEARED_FIELDS)
    .where(getEventIdCondition(source, id))
    .where("body", "is not", null)
    .executeTakeFirstOrThrow();
  return Number(numUpdatedRows);
}

function groupKeysBySource(events: readonly EventId[]): [string, string[]][] {
  const groups = Map.groupBy(events, ({ source }) => source);
  return [...groups].map(([source, group]) => [source, group.map(({ key }) => key)]);
}

export async function clearBodies({ db }: Store, events: readonly EventId[]): Promise<void> {
  for (const [source, keys] of groupKeysBySource(events))
    await db.updateTable("events").set(CLEARED_FIELDS).where("source", "=", source).where("key", "in", keys).execute();
}

/** Lists a merchant's events after the cursor `after` and before the time `until`, oldest first. */
export function listEventsInRange(
  store: Store,
  merchant: string,
  after: TimeCursor,
  until: number,
  limit: number,
): Promise<(EventState & { createdAt: number; seq: number })[]> {
  const events = selectListedRows(store, "events", merchant).select([...STATE_FIELDS, ...SORT_COLUMNS]);
  const bounds = getPeriodBounds("createdAt", { to: until });
  return fetchKeysetPage(events, { columns: SORT_COLUMNS, after, limit, bounds });
}

/** Yields the bodies of a merchant's events that have no payment. They have no index, so every event is scanned. */
export async function* scanUnlinkedBodies(
  store: Store,
  merchant: string,
): AsyncGenerator<(EventId & { body: Uint8Array })[]> {
  // Not in `WHERE`, where one statement could block SQLite's thread for a scan of the whole table.
  const unlinkedBody = sql<Uint8Array | null>`CASE WHEN payment_id IS NULL THEN body END`.as("body");
  const events = selectListedRows(store, "events", merchant).select(["source", "key", ...SORT_COLUMNS, unlinkedBody]);
  for await (const rows of scanInBatches(events, { columns: SORT_COLUMNS }))
    yield rows.flatMap(({ source, key, body }) => (body ? { source, key, body } : []));
}

export async function findEventStates({ db }: Store, events: readonly EventId[]): Promise<EventState[]> {
  const results = groupKeysBySource(events).map(([source, keys]) =>
    db.selectFrom("events").select(STATE_FIELDS).where("source", "=", source).where("key", "in", keys).execute(),
  );
  return (await Promise.all(results)).flat();
}

// Each event that retention skipped because it was still needed has a row in `sweeps`. The prefix is a stored value.
const RETAINED_PREFIX = "~spared ";
const getRetainedKey = ({ source, key }: EventId): string => `${RETAINED_PREFIX}${source} ${key}`;

export async function saveRetainedEvents({ db }: Store, events: readonly EventId[]): Promise<void> {
  if (events.length === 0) return;
  await db
    .insertInto("sweeps")
    .values(events.map((event) => ({ source: getRetainedKey(event), state: JSON.stringify(event, ["source", "key"]) })))
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function listRetainedEvents({ db }: Store, after: EventId | undefined, limit: number): Promise<EventId[]> {
  const rows = await db
    .selectFrom("sweeps")
    .select("state")
    .where("source", ">", after ? getRetainedKey(after) : RETAINED_PREFIX)
    .where("source", "<", `${RETAINED_PREFIX.trim()}!`)
    .orderBy("source")
    .limit(limit)
    .execute();
  return rows.map(({ state }) => JSON.parse(state));
}

export async function deleteRetainedEvents({ db }: Store, events: readonly EventId[]): Promise<void> {
  if (events.length > 0) await db.deleteFrom("sweeps").where("source", "in", events.map(getRetainedKey)).execute();
}
