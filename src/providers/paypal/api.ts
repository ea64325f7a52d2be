import { z } from "zod";
import type { Fact, Pointer } from "../../domain/model/fact.js";
import type { Clock } from "../../util/clock.js";
import { PayloadParseError, type ProviderApi, ProviderApiError, type TimeWindow } from "../provider.js";
import { type ApiClient, type CallOptions, getCallOptions } from "../shared/api-client.js";
import { createCoalescedPoll } from "../shared/coalesced-poll.js";
import { fetchPages, type Page } from "../shared/pagination.js";
import { idSchema, parsePayload } from "../shared/payload.js";
import { getRowId, readPaymentRow, readRows } from "../shared/rows.js";
import { type ReferenceField, readCapture, readDispute, readRefund, readReversal } from "./facts.js";
import { getPointer, PAYPAL_ID, type ResourceKind, readSale } from "./read.js";

const EVENTS_PATH = "/v1/notifications/webhooks-events";
const PAGE_SIZE = "100";
/** Short enough that one page covers the period in any row order. */
const RECENT_EVENTS_MS = 5 * 60_000;
const PATHS: Record<ResourceKind, string> = {
  capture: "/v2/payments/captures",
  refund: "/v2/payments/refunds",
  reversal: "/v2/payments/refunds",
  dispute: "/v1/customer/disputes",
};
const READERS = { refund: readRefund, reversal: readReversal, dispute: readDispute };

const eventSchema = z.looseObject({ resource: z.unknown().optional() });
const pageSchema = z.object({
  events: z.array(z.unknown()),
  links: z.array(z.object({ rel: z.string(), href: z.url() })).default([]),
});
const orderSchema = z.object({
  purchase_units: z
    .array(z.object({ payments: z.object({ captures: z.array(z.object({ id: idSchema })).optional() }).optional() }))
    .default([]),
});

const formatTime = (time: number): string => new Date(time).toISOString().replace(/\.\d+Z$/, "Z");

function getEventsQuery(from: number, to: number): Record<string, string> {
  return { start_time: formatTime(from), end_time: formatTime(to + 999), page_size: PAGE_SIZE };
}

function readPage(response: unknown): Page {
  const { events, links } = parsePayload(pageSchema, response);
  const next = links.find(({ rel }) => rel === "next");
  return { items: events, next: next && new URL(next.href).searchParams };
}

/**
 * Returns a check that PayPal lists `eventId` among its recent events. It passes once for each event, so that an
 * event id that has leaked cannot be used in a flood.
 */
export function createEventCheck(client: ApiClient, clock: Clock): (eventId?: string) => Promise<boolean> {
  let usedIds = new Set<string | undefined>();
  const pollEventIds = createCoalescedPoll(clock, async (signal) => {
    const now = clock.now();
    const query = getEventsQuery(now - RECENT_EVENTS_MS, now);
    const response = await client.get({ path: EVENTS_PATH, query, signal });
    const ids = new Set(readPage(response).items.map(getRowId));
    usedIds = usedIds.intersection(ids);
    return ids;
  });
  return async (eventId) => {
    if (eventId === undefined || !(await pollEventIds())?.has(eventId) || usedIds.has(eventId)) return false;
    usedIds.add(eventId);
    return true;
  };
}

export function createApi(client: ApiClient, reference: ReferenceField): ProviderApi {
  const findResource = async (path: string, id: string, options: CallOptions): Promise<unknown> =>
    PAYPAL_ID.test(id) ? client.find({ path: `${path}/${id}`, ...options }) : null;

  async function getCapture(id: string, options: CallOptions): Promise<Fact | undefined> {
    const resource = await findResource(PATHS.capture, id, options);
    return resource === null ? undefined : readCapture(resource, reference);
  }

  /** A reversal's capture is fetched too, because it has the payee and the reference. */
  async function resolveFacts(kind: ResourceKind, resource: unknown, options: CallOptions): Promise<Fact[]> {
    if (kind === "capture") return [readCapture(resource, reference)];
    const { captureIds, currency, fact } = READERS[kind](resource);
    const facts: Fact[] = [];
    for (const id of captureIds) {
      const capture = (await getCapture(id, options)) ?? { id, currency };
      // An amount in another currency cannot be prorated, so the whole payment is reversed.
      const reversal = capture.currency === currency ? fact : { ...fact, amount: undefined };
      facts.push({ ...capture, reversals: [...(capture.reversals ?? []), reversal] });
    }
    return facts;
  }

  async function fetch(pointer: Pointer, signal: AbortSignal): Promise<Fact[] | null> {
    const options = getCallOptions(pointer, signal);
    const kind = pointer.kind as ResourceKind;
    const resource = await findResource(PATHS[kind], pointer.id, options);
    if (resource !== null) return resolveFacts(kind, resource, options);
    // It is not documented that a reversal can be fetched as a refund, so PayPal's stored event is the fallback.
    const storedEvent = pointer.context?.event ? await findResource(EVENTS_PATH, pointer.context.event, options) : null;
    if (storedEvent === null || getPointer(storedEvent)?.kind !== kind) return null;
    return resolveFacts(kind, parsePayload(eventSchema, storedEvent).resource, options);
  }

  /** `id` is a capture's id, or the order id that the browser receives. */
  async function byId(id: string, options: CallOptions): Promise<Fact[]> {
    const capture = await getCapture(id, options);
    if (capture) return [capture];
    const response = await findResource("/v2/checkout/orders", id, options);
    if (response === null) return [];
    const units = parsePayload(orderSchema, response).purchase_units;
    const captures = units.flatMap(({ payments }) => payments?.captures ?? []);
    const facts = await Promise.all(captures.map((listed) => getCapture(listed.id, options)));
    return facts.filter((fact) => fact !== undefined);
  }

  async function readListedEvent(row: unknown, signal: AbortSignal): Promise<Fact[]> {
    const sale = readSale(row);
    if (sale) return [sale];
    const pointer = getPointer(row);
    if (!pointer) return [];
    const resource = await findResource(PATHS[pointer.kind], pointer.id, { signal }).catch((error: unknown) => {
      // Disputes need a permission of their own, and its absence must not stop the recovery of captures.
      const isDenied = pointer.kind === "dispute" && error instanceof ProviderApiError && error.status === 403;
      throw isDenied ? new PayloadParseError(error.message) : error;
    });
    return resolveFacts(pointer.kind, resource ?? parsePayload(eventSchema, row).resource, { signal });
  }

  /** Captures cannot be listed. Each listed event's resource is fetched, since the event may be stale. */
  async function* list({ from, to, bookmark, onRow }: TimeWindow, signal: AbortSignal): AsyncGenerator<Fact[]> {
    const query = getEventsQuery(from, to);
    for await (const events of fetchPages(client, { path: EVENTS_PATH, query, signal }, readPage, bookmark))
      yield await readRows(events, { kind: "event", onRow, read: (row) => readListedEvent(row, signal) });
  }

  return {
    fetch,
    byId: (id, _hint, signal, onRow) => readPaymentRow(id, onRow, () => byId(id, { signal })),
    list,
    getProviderTime: client.getProviderTime,
    schedule: { everyMs: 15 * 60_000, questionsPerHour: 600 },
  };
}
