import { z } from "zod";
import type { Fact, Mode } from "../../domain/model/fact.js";
import { DAY_MS } from "../../util/time.js";
import { type AdapterDependencies, type ProviderApi, ProviderApiError, type RowListener } from "../provider.js";
import { type ApiOption, createBearerClient } from "../shared/api-client.js";
import { fetchPages } from "../shared/pagination.js";
import { idSchema, isoTimeSchema, parsePayload } from "../shared/payload.js";
import { getLastId, readPaymentRow, readRows } from "../shared/rows.js";
import { adjustmentSchema, toAdjustmentFacts, toTransactionFacts, transactionSchema } from "./facts.js";

const BASE_URLS: Record<Mode, string> = { live: "https://api.paddle.com", test: "https://sandbox-api.paddle.com" };
/** Paddle allows 240 per minute per IP address, shared with the merchant's own requests. */
const RATE_LIMIT = { requests: 120, per: 60_000 };
const TRANSACTION_ID = /^txn_[a-z0-9]{26}$/;

// Adjustments cannot be listed by time, and a refund is approved some time after it is created.
const APPROVAL_LOOK_BACK_MS = 30 * DAY_MS;

const responseSchema = z.object({ data: transactionSchema });
const timestampsSchema = z.object({ created_at: isoTimeSchema, updated_at: isoTimeSchema });
const adjustmentRowSchema = adjustmentSchema.extend(timestampsSchema.shape);
const transactionIdSchema = z.object({ transaction_id: idSchema });
const pageSchema = z.object({
  data: z.array(z.unknown()),
  meta: z.object({ pagination: z.object({ has_more: z.boolean(), next: z.string().nullish() }) }),
});

const readAdjustment = (row: unknown): Fact[] => toAdjustmentFacts(parsePayload(adjustmentRowSchema, row));
const readAdjustments = (rows: unknown[], onRow: RowListener | undefined): Promise<Fact[]> =>
  readRows(rows, { kind: "adjustment", onRow, read: readAdjustment });

export function createApi(
  api: ApiOption,
  mode: Mode,
  metadataKey: string,
  dependencies: AdapterDependencies,
): ProviderApi {
  const defaults = { title: "Paddle", baseUrl: BASE_URLS[mode], rateLimit: RATE_LIMIT };
  const client = createBearerClient(api, defaults, dependencies);

  const fetchListPages = (path: string, query: Record<string, string>, signal: AbortSignal): AsyncIterable<unknown[]> =>
    fetchPages(client, { path, query, signal }, (response) => {
      const { data: items, meta } = parsePayload(pageSchema, response);
      // `next` is there on the last page too.
      if (!meta.pagination.has_more) return { items };
      const after = URL.parse(meta.pagination.next ?? "")?.searchParams.get("after");
      if (!after) throw new ProviderApiError(`Paddle set has_more for ${path}, but gave no next page.`);
      return { items, next: new URLSearchParams({ ...query, after }) };
    });

  /** No transaction status means "refunded", so every transaction is returned with its adjustments. */
  async function addReversals(facts: Fact[], signal: AbortSignal, onRow?: RowListener): Promise<Fact[]> {
    if (facts.length === 0) return facts;
    const adjustments: Fact[] = [];
    const unreadableIds = new Set<string | undefined>();
    const onAdjustment: RowListener = (result) => {
      if (result.error !== undefined) unreadableIds.add(transactionIdSchema.safeParse(result.row).data?.transaction_id);
      onRow?.(result);
    };
    const filter = { transaction_id: facts.map(({ id }) => id).join(","), per_page: "50" };
    for await (const data of fetchListPages("/adjustments", filter, signal))
      adjustments.push(...(await readAdjustments(data, onRow && onAdjustment)));
    return facts.map((fact) => {
      const reversals = adjustments.flatMap(({ id, reversals = [] }) => (id === fact.id ? reversals : []));
      if (fact.status !== "succeeded" || !unreadableIds.has(fact.id)) return { ...fact, reversals };
      const note = "Paddle lists it as paid, with an unreadable adjustment that may be a refund.";
      return { ...fact, status: "unclear", note, reversals };
    });
  }

  return {
    byId: (id, _hint, signal, onRow) =>
      readPaymentRow(id, onRow, async () => {
        if (!TRANSACTION_ID.test(id)) return [];
        const response = await client.find({ path: `/transactions/${id}`, signal });
        if (response === null) return [];
        const { data } = parsePayload(responseSchema, response);
        return addReversals(toTransactionFacts(data, metadataKey), signal, onRow);
      }),

    async *list({ from, bookmark = {}, onRow }, signal) {
      // There is no upper bound, since a payment in the window may have been updated after it. Rows are ordered by id,
      // since an update during the sweep would otherwise move the cursor's row.
      const filter = {
        "updated_at[GTE]": new Date(from).toISOString(),
        status: "paid,completed",
        order_by: "id[ASC]",
        per_page: "30",
        ...(bookmark.at && { after: bookmark.at }),
      };
      for await (const data of fetchListPages("/transactions", filter, signal)) {
        const read = (row: unknown): Fact[] => toTransactionFacts(parsePayload(transactionSchema, row), metadataKey);
        const facts = await readRows(data, { kind: "payment", onRow, read });
        bookmark.at = getLastId(data) ?? bookmark.at;
        yield await addReversals(facts, signal, onRow);
      }
      for await (const data of fetchListPages("/adjustments", { order_by: "id[DESC]", per_page: "50" }, signal)) {
        const rowTimes = data.map((row) => timestampsSchema.safeParse(row).data);
        const changed = data.filter((_, index) => (rowTimes[index]?.updated_at ?? from) >= from);
        yield await readAdjustments(changed, onRow);
        const createdTimes = rowTimes.flatMap((row) => row?.created_at ?? []);
        if (createdTimes.length > 0 && createdTimes.every((time) => time < from - APPROVAL_LOOK_BACK_MS)) break;
      }
    },

    getProviderTime: client.getProviderTime,
    schedule: { everyMs: 5 * 60_000, questionsPerHour: 600 },
  };
}
