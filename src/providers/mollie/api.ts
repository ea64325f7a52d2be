import { z } from "zod";
import type { Fact, Pointer } from "../../domain/model/fact.js";
import { durationSchema } from "../../validation/duration.js";
import {
  type AdapterDependencies,
  PayloadParseError,
  type ProviderApi,
  type TimeWindow,
  UnsupportedObjectError,
} from "../provider.js";
import { apiOptionSchema, type CallOptions, createBearerClient, getCallOptions } from "../shared/api-client.js";
import { createCoalescedPoll } from "../shared/coalesced-poll.js";
import { fetchPages, type Page } from "../shared/pagination.js";
import { idSchema, isoTimeSchema, parsePayload } from "../shared/payload.js";
import { getRowId, readPaymentRow, readRows } from "../shared/rows.js";
import { chargebackSchema, paymentSchema, refundSchema, toPaymentFact, toRefundReversal } from "./facts.js";

const BASE_URL = "https://api.mollie.com";
const PAYMENT_ID = /^tr_[A-Za-z0-9]{1,64}$/;
const PAGE_SIZE = "250";
const ORDER_ID = /^ord_[A-Za-z0-9.]{1,64}$/;
const UNPAID_ORDER_STATUSES = ["created", "pending", "canceled", "expired"];

const creationTimeSchema = z.object({ createdAt: isoTimeSchema });
const paymentRowSchema = paymentSchema.extend(creationTimeSchema.shape);
const refundRowSchema = refundSchema.extend(creationTimeSchema.shape);
const chargebackRowSchema = chargebackSchema.extend(creationTimeSchema.shape);
const paymentIdSchema = z.object({ paymentId: idSchema });
const orderSchema = z.object({ status: z.string() });
const pageSchema = z.object({
  _embedded: z.record(z.string(), z.unknown()),
  _links: z.object({ next: z.object({ href: z.url() }).nullish() }),
});

export const mollieApiSchema = apiOptionSchema.extend({
  /** The maximum time from creation until a payment is paid or a refund fails, for recovery. */
  lookBack: durationSchema.prefault("30d"),
});

export function createApi(
  option: z.output<typeof mollieApiSchema>,
  metadataKey: string | undefined,
  dependencies: AdapterDependencies,
): ProviderApi {
  const { lookBack } = option;
  const headers = { accept: "application/hal+json" };
  const client = createBearerClient(option, { title: "Mollie", baseUrl: BASE_URL, headers }, dependencies);

  async function getPayment(id: string, options: CallOptions): Promise<Fact[] | null> {
    if (!PAYMENT_ID.test(id)) return null;
    const at = dependencies.clock.now();
    const query = { embed: "refunds,chargebacks" };
    const response = await client.find({ path: `/v2/payments/${id}`, query, ...options });
    return response === null ? null : [toPaymentFact(parsePayload(paymentSchema, response), metadataKey, at)];
  }

  /** The lists have no date filter, so pages are read newest first until one has a row older than `minCreatedAt`. */
  function fetchListPages(
    name: "payments" | "refunds" | "chargebacks",
    minCreatedAt: number,
    signal: AbortSignal,
    bookmark?: TimeWindow["bookmark"],
  ): AsyncGenerator<unknown[]> {
    const isOld = (row: unknown): boolean =>
      (creationTimeSchema.safeParse(row).data?.createdAt ?? minCreatedAt) < minCreatedAt;
    const read = (response: unknown): Page => {
      const { _embedded, _links } = parsePayload(pageSchema, response);
      const items = parsePayload(z.array(z.unknown()), _embedded[name]);
      const next = items.some(isOld) ? undefined : _links.next?.href;
      return { items, next: next ? new URL(next).searchParams : undefined };
    };
    const query = { limit: PAGE_SIZE, sort: "desc" };
    return fetchPages(client, { path: `/v2/${name}`, query, signal }, read, bookmark);
  }

  /** The id is unauthenticated, so only an order that exists at Mollie opens a review. */
  async function checkOrder(id: string, options: CallOptions): Promise<null> {
    const response = await client.find({ path: `/v2/orders/${id}`, ...options });
    if (response === null || UNPAID_ORDER_STATUSES.includes(parsePayload(orderSchema, response).status)) return null;
    throw new UnsupportedObjectError(
      `Mollie order ${id} may be paid, and the Orders API is not supported. Find its payment (tr_…) in Mollie's dashboard, sync that id, and assign it to its order.`,
    );
  }

  async function fetch(pointer: Pointer, signal: AbortSignal): Promise<Fact[] | null> {
    const { kind, id } = pointer;
    if (kind === "payment") return (ORDER_ID.test(id) ? checkOrder : getPayment)(id, getCallOptions(pointer, signal));
    // A refund or chargeback is fetched under its payment, which an event without its entity does not name.
    const listName = kind === "refund" ? "refunds" : "chargebacks";
    for await (const items of fetchListPages(listName, -Infinity, signal)) {
      const row = items.find((item) => getRowId(item) === id);
      if (row) return getPayment(parsePayload(paymentIdSchema, row).paymentId, { signal });
    }
    return null;
  }

  const pollNewestPayments = createCoalescedPoll(dependencies.clock, async (signal) => {
    const at = dependencies.clock.now();
    const { value: rows = [] } = await fetchListPages("payments", -Infinity, signal).next();
    return { at, rowsById: new Map((rows as unknown[]).map((row) => [getRowId(row), row])) };
  });

  async function findRecent({ id }: Pointer): Promise<Fact | undefined> {
    const newest = PAYMENT_ID.test(id) ? await pollNewestPayments() : undefined;
    const row = newest?.rowsById.get(id);
    // Each row is returned once, so that repeats of a real id do not bypass the rate limit.
    if (!newest?.rowsById.delete(id)) return undefined;
    const { data } = paymentSchema.safeParse(row);
    return data && toPaymentFact(data, metadataKey, newest.at);
  }

  /** Returns the ids of the payments with a refund or chargeback that changed since `from`. */
  async function findReversedPayments({ from, onRow }: TimeWindow, signal: AbortSignal): Promise<Set<string>> {
    const at = dependencies.clock.now();
    const paymentIds = new Set<string>();
    // A row that names its payment need not be readable otherwise, since that payment is fetched with its reversals.
    const read = (row: unknown): Fact[] => {
      paymentIds.add(parsePayload(paymentIdSchema, row).paymentId);
      return [];
    };
    const isChangedRefund = (row: unknown): boolean => {
      const { data } = refundRowSchema.safeParse(row);
      return !data || data.createdAt >= from || toRefundReversal(data, at).state === "undone";
    };
    const isChangedChargeback = (row: unknown): boolean => {
      const { data } = chargebackRowSchema.safeParse(row);
      return !data || (data.reversedAt ?? data.createdAt) >= from;
    };
    for await (const rows of fetchListPages("refunds", from - lookBack, signal))
      await readRows(rows.filter(isChangedRefund), { kind: "refund", onRow, read });
    // Chargebacks are few, and one may be reversed many months after it was made.
    for await (const rows of fetchListPages("chargebacks", -Infinity, signal))
      await readRows(rows.filter(isChangedChargeback), { kind: "chargeback", onRow, read });
    return paymentIds;
  }

  async function* list(window: TimeWindow, signal: AbortSignal): AsyncGenerator<Fact[]> {
    const { from, bookmark, onRow, selectUnknown } = window;
    const at = dependencies.clock.now();
    // These are fetched one by one, so that a payment arrives together with each of its reversals.
    const reversedIds = await findReversedPayments(window, signal);
    for await (const rows of fetchListPages("payments", from - lookBack, signal, bookmark)) {
      const olderFacts: Fact[] = [];
      const read = (row: unknown): Fact[] => {
        const data = parsePayload(paymentRowSchema, row);
        const fact = toPaymentFact(data, metadataKey, at);
        if ((data.paidAt ?? data.createdAt) < from) olderFacts.push(fact);
        return [fact];
      };
      const unreversedRows = rows.filter((row) => !reversedIds.has(getRowId(row) ?? ""));
      const facts = await readRows(unreversedRows, { kind: "payment", onRow, read });
      const unknown = (await selectUnknown?.(olderFacts)) ?? [];
      yield [...new Set(facts).difference(new Set(olderFacts)), ...unknown];
    }
    for (const id of reversedIds)
      yield await readPaymentRow(id, onRow, async () => {
        const facts = await getPayment(id, { signal });
        if (!facts) throw new PayloadParseError(`Mollie lists a reversal of ${id}, but does not know that payment.`);
        return facts;
      });
  }

  return {
    fetch,
    findRecent,
    byId: (id, _hint, signal, onRow) => readPaymentRow(id, onRow, async () => (await getPayment(id, { signal })) ?? []),
    list,
    getProviderTime: client.getProviderTime,
    schedule: { everyMs: 15 * 60_000, questionsPerHour: 600 },
  };
}
