import { z } from "zod";
import type { Fact, Pointer } from "../../domain/model/fact.js";
import {
  type AdapterDependencies,
  PayloadParseError,
  type ProviderApi,
  ProviderApiError,
  type RowListener,
  type TimeWindow,
} from "../provider.js";
import { type ApiOption, type CallOptions, createBearerClient, getCallOptions } from "../shared/api-client.js";
import { checkPageCount } from "../shared/pagination.js";
import { countSchema, idSchema, isoTimeSchema, parsePayload } from "../shared/payload.js";
import { readPaymentRow, readRows } from "../shared/rows.js";
import { paymentSchema, toPaymentFact } from "./facts.js";
import { NUMERIC_ID } from "./read.js";

const BASE_URL = "https://api.mercadopago.com";
// The size in Mercado Pago's own examples; no maximum is published.
const PAGE_SIZE = "30";

const pageSchema = z.object({ paging: z.object({ total: countSchema }), results: z.array(z.unknown()) });
const updateTimeSchema = z.object({ date_last_updated: isoTimeSchema });
const paymentRowSchema = paymentSchema.extend(updateTimeSchema.shape);

// The SDK's types give `payment_id`; the guide's sample reply gives `payments`.
const chargebackSchema = z.object({ payment_id: idSchema.nullish(), payments: z.array(idSchema).nullish() });

interface SearchPage {
  facts: Fact[];
  rowCount: number;
  /** The update time of the page's last payment, if more pages follow. 0 if no row has a readable time. */
  lastUpdatedAt?: number;
}

export function createApi(
  option: ApiOption,
  metadataKey: string | undefined,
  dependencies: AdapterDependencies,
): ProviderApi {
  const client = createBearerClient(option, { title: "Mercado Pago", baseUrl: BASE_URL }, dependencies);

  const findObject = async (list: string, id: string, options: CallOptions): Promise<unknown> =>
    NUMERIC_ID.test(id) ? client.find({ path: `/v1/${list}/${id}`, ...options }) : null;

  async function getPayment(id: string, options: CallOptions): Promise<Fact[] | null> {
    const response = await findObject("payments", id, options);
    return response === null ? null : [toPaymentFact(parsePayload(paymentSchema, response), metadataKey)];
  }

  async function fetch(pointer: Pointer, signal: AbortSignal): Promise<Fact[] | null> {
    const options = getCallOptions(pointer, signal);
    if (pointer.kind === "payment") return getPayment(pointer.id, options);
    const response = await findObject("chargebacks", pointer.id, options);
    if (response === null) return null;
    const { payment_id, payments } = parsePayload(chargebackSchema, response);
    const ids = payment_id ? [payment_id] : payments;
    if (!ids?.length) throw new PayloadParseError("the chargeback names no payment");
    const results = await Promise.all(ids.map((paymentId) => getPayment(paymentId, options)));
    return results.every((facts) => facts !== null) ? results.flat() : null;
  }

  async function searchPayments(
    filter: Record<string, string>,
    offset: number,
    signal: AbortSignal,
    onRow?: RowListener,
  ): Promise<SearchPage> {
    const query = { ...filter, criteria: "asc", limit: PAGE_SIZE, offset: String(offset) };
    const response = await client.get({ path: "/v1/payments/search", query, signal });
    const { paging, results } = parsePayload(pageSchema, response);
    const read = (row: unknown): Fact[] => [toPaymentFact(parsePayload(paymentRowSchema, row), metadataKey)];
    const facts = await readRows(results, { kind: "payment", onRow, read });
    const rowCount = results.length;
    if (offset + rowCount >= paging.total) return { facts, rowCount };
    if (rowCount === 0)
      throw new ProviderApiError(`Mercado Pago's search stopped after ${offset} of ${paging.total} payments.`);
    const times = results.flatMap((row) => updateTimeSchema.safeParse(row).data?.date_last_updated ?? []);
    return { facts, rowCount, lastUpdatedAt: times.at(-1) ?? 0 };
  }

  async function byReference(reference: string, signal: AbortSignal, onRow?: RowListener): Promise<Fact[]> {
    const filter = { external_reference: reference, sort: "date_created" };
    const allFacts: Fact[] = [];
    for (let offset = 0, pageCount = 1; ; pageCount++) {
      checkPageCount(pageCount);
      const { facts, rowCount, lastUpdatedAt } = await searchPayments(filter, offset, signal, onRow);
      offset += rowCount;
      allFacts.push(...facts);
      if (lastUpdatedAt === undefined) return allFacts.filter((fact) => fact.reference === reference);
    }
  }

  /**
   * A payment updated during the sweep leaves the window and shifts later rows, so offset pagination would skip one.
   * Each page therefore starts at the previous page's last update time, and the offset only advances through ties.
   */
  async function* list({ from, to, bookmark = {}, onRow }: TimeWindow, signal: AbortSignal): AsyncGenerator<Fact[]> {
    const filter = { range: "date_last_updated", sort: "date_last_updated", end_date: new Date(to).toISOString() };
    for (let begin = Number(bookmark.at ?? from), offset = 0; ;) {
      const pageFilter = { ...filter, begin_date: new Date(begin).toISOString() };
      const { facts, rowCount, lastUpdatedAt } = await searchPayments(pageFilter, offset, signal, onRow);
      bookmark.at = String(begin);
      yield facts;
      if (lastUpdatedAt === undefined) return;
      // One millisecond early, since it is not documented whether `begin_date` itself is included.
      if (lastUpdatedAt - 1 > begin) [begin, offset] = [lastUpdatedAt - 1, 0];
      else offset += rowCount;
    }
  }

  return {
    fetch,
    byId: (id, _hint, signal, onRow) => readPaymentRow(id, onRow, async () => (await getPayment(id, { signal })) ?? []),
    // Metadata cannot be searched.
    byReference: metadataKey ? undefined : byReference,
    list,
    getProviderTime: client.getProviderTime,
    schedule: { everyMs: 5 * 60_000, questionsPerHour: 600 },
  };
}
