import { z } from "zod";
import type { Fact } from "../../domain/model/fact.js";
import { DAY_MS } from "../../util/time.js";
import { PayloadParseError, type TimeWindow } from "../provider.js";
import { parsePayload } from "../shared/payload.js";
import { getLastId, type RowReader, readRows } from "../shared/rows.js";
import { fetchListPages, type Query, type StripeContext } from "./context.js";
import { fetchPointer } from "./fetch.js";
import { resolveIntentPayment, resolveInvoice, resolveSession, SESSION_EXPANSIONS } from "./purchase.js";
import { readEvent, SWEPT_TYPES } from "./read.js";
import { readListedRefund, reversalSchema, toReversalFacts } from "./reversal.js";

/** Stripe retains events for 30 days. One day is a margin, since the oldest expire during a long sweep. */
const EVENT_RETENTION_MS = 29 * DAY_MS;
/** Object lists filter by creation time, and a bank debit or an invoice can be paid weeks later. */
const MAX_PAYMENT_DELAY_MS = 31 * DAY_MS;

const statusSchema = z.object({ status: z.string().nullish() });
const hasStatus = (row: unknown, status: string): boolean => parsePayload(statusSchema, row).status === status;

// Inclusive at both ends: many events share one second.
const getCreatedFilter = (from: number, to: number): Query => ({
  "created[gte]": String(Math.max(0, Math.floor(from / 1000))),
  "created[lte]": String(Math.ceil(to / 1000)),
});

type PageFetcher = (path: string, query: Query) => AsyncGenerator<unknown[]>;

/** Newest first, so that a refund is known before the payment that it reverses. */
export async function* listFacts(stripe: StripeContext, window: TimeWindow): AsyncGenerator<Fact[]> {
  const { from, to, since, bookmark = {}, onRow } = window;
  const horizon = stripe.clock.now() - EVENT_RETENTION_MS;
  const [resumePath, resumeAfterId = "", savedHorizon] = bookmark.at?.split(" ") ?? [];
  // If the bookmark is older than the one-day margin, unread events may have expired.
  const canResume = horizon - Number(savedHorizon) < DAY_MS;
  const splitAt = canResume ? Number(savedHorizon) : horizon;
  let isSkipping = canResume;

  async function* fetchRemainingPages(path: string, query: Query): AsyncGenerator<unknown[]> {
    if (isSkipping && path !== resumePath) return;
    const pageQuery = isSkipping ? { ...query, starting_after: resumeAfterId } : query;
    isSkipping = false;
    for await (const page of fetchListPages(stripe, path, pageQuery)) {
      const lastId = getLastId(page);
      if (lastId !== undefined) bookmark.at = `${path} ${lastId} ${splitAt}`;
      yield page;
    }
  }

  if (to >= splitAt) yield* listEvents(stripe, fetchRemainingPages, { from, to, onRow });
  if (from < splitAt)
    yield* listObjects({ ...stripe, since }, fetchRemainingPages, { from, to: Math.min(to, splitAt), onRow });
}

// Not `delivery_success=false`, which would miss an event that was acknowledged and then lost with a database.
async function* listEvents(stripe: StripeContext, fetchPages: PageFetcher, window: TimeWindow): AsyncGenerator<Fact[]> {
  const { from, to, onRow } = window;
  for await (const page of fetchPages("/v1/events", { ...getCreatedFilter(from, to), types: SWEPT_TYPES })) {
    const fetchedIds = new Set<string>();
    const read = async (event: unknown): Promise<Fact[]> => {
      const { facts, pointer } = readEvent(event, stripe.settings);
      if (!pointer || fetchedIds.has(pointer.id)) return facts;
      const fetched = await fetchPointer(stripe, pointer, false);
      if (!fetched)
        throw new PayloadParseError(`Stripe lists an event about ${pointer.id}, but does not know that id.`);
      fetchedIds.add(pointer.id);
      return [...fetched, ...facts];
    };
    yield await readRows(page, { kind: "event", onRow, read });
  }
}

async function* listObjects(
  stripe: StripeContext,
  fetchPages: PageFetcher,
  { from, to, onRow }: TimeWindow,
): AsyncGenerator<Fact[]> {
  const createdFilter = getCreatedFilter(from - MAX_PAYMENT_DELAY_MS, to);
  async function* listResource(kind: string, query: Query, read: RowReader["read"]): AsyncGenerator<Fact[]> {
    for await (const page of fetchPages(`/v1/${kind}`, { ...createdFilter, ...query }))
      yield await readRows(page, { kind, onRow, read });
  }
  const now = stripe.clock.now();
  const refundQuery = { ...getCreatedFilter(from, to), expand: ["data.charge"] };
  yield* listResource("refunds", refundQuery, (row) => readListedRefund(row, now));
  yield* listResource("disputes", {}, (row) => toReversalFacts("dispute", parsePayload(reversalSchema, row), now));
  const sessionQuery = { status: "complete", expand: SESSION_EXPANSIONS.map((path) => `data.${path}`) };
  yield* listResource("checkout/sessions", sessionQuery, (row) =>
    hasStatus(row, "complete") ? resolveSession(stripe, row) : [],
  );
  yield* listResource("invoices", { status: "paid" }, (row) =>
    hasStatus(row, "paid") ? resolveInvoice(stripe, row) : [],
  );
  // Last, so that an intent that belongs to a session or an invoice is not first seen without its reference.
  yield* listResource("payment_intents", { expand: ["data.latest_charge"] }, async (row) =>
    hasStatus(row, "succeeded") ? [await resolveIntentPayment(stripe, row)] : [],
  );
}
