import { z } from "zod";
import type { Fact } from "../../domain/model/fact.js";
import { DAY_MS } from "../../util/time.js";
import { durationSchema } from "../../validation/duration.js";
import {
  type AdapterDependencies,
  type ProviderApi,
  ProviderApiError,
  type RowListener,
  type TimeWindow,
} from "../provider.js";
import { apiOptionSchema, createBearerClient } from "../shared/api-client.js";
import { isoTimeSchema } from "../shared/payload.js";
import { readRows } from "../shared/rows.js";
import { readPages, readRow } from "./pages.js";

const BASE_URL = "https://payrequest.app/api/v1";
/** PayRequest allows 60 per minute, shared with the merchant's own requests. */
const RATE_LIMIT = { requests: 45, per: 60_000 };
/** The id is untrusted, so one query must not exhaust the per-minute rate limit. */
const MAX_ROWS_FOR_ID = 500;

const paidAtSchema = z.object({ paid_at: isoTimeSchema });

const readPayments = (rows: unknown[], onRow: RowListener | undefined): Promise<Fact[]> =>
  readRows(rows, { kind: "payment", onRow, read: readRow });

const parameterNameSchema = z.string().regex(/^[\w.[\]-]+$/, "must be the name of a query parameter");

export const apiSchema = apiOptionSchema.extend({
  /** The first three names are inferred. Those of the date filters are unknown, so none is sent unless configured. */
  parameters: z
    .strictObject({
      status: parameterNameSchema.default("status"),
      page: parameterNameSchema.default("page"),
      perPage: parameterNameSchema.default("per_page"),
      from: parameterNameSchema.optional(),
      to: parameterNameSchema.optional(),
    })
    .prefault({}),
  /** The date filters may apply to the creation time, which for a bank transfer is long before payment. */
  lookBack: durationSchema.prefault("30d"),
});

export function createApi(option: z.output<typeof apiSchema>, dependencies: AdapterDependencies): ProviderApi {
  const { parameters: names, lookBack } = option;
  const defaults = { title: "PayRequest", baseUrl: BASE_URL, rateLimit: RATE_LIMIT };
  const client = createBearerClient(option, defaults, dependencies);

  /** Two days wider on each side, since neither the time zone nor the inclusiveness of the bounds is documented. */
  function getDateFilter({ from, to }: TimeWindow): Record<string, string> {
    const formatDate = (time: number): string => new Date(Math.max(time, 0)).toISOString().slice(0, 10);
    return {
      ...(names.from && { [names.from]: formatDate(from - lookBack - 2 * DAY_MS) }),
      ...(names.to && { [names.to]: formatDate(to + 2 * DAY_MS) }),
    };
  }

  async function byReference(reference: string, signal: AbortSignal, onRow?: RowListener): Promise<Fact[]> {
    const facts: Fact[] = [];
    // The filter is a case-insensitive substring match: "ord-1" also returns "ord-10" and "ORD-1".
    for await (const rows of readPages(client, names, { description: reference }, signal))
      facts.push(...(await readPayments(rows, onRow)).filter((fact) => fact.reference === reference));
    return facts;
  }

  return {
    byReference,
    // PayRequest has no endpoint for one payment.
    async byId(id, { reference }, signal, onRow) {
      const hasId = (fact: Fact): boolean => fact.id === id || fact.aliases?.includes(id) === true;
      if (reference) return (await byReference(reference, signal, onRow)).filter(hasId);
      const now = dependencies.clock.now();
      let rowCount = 0;
      for await (const rows of readPages(client, names, getDateFilter({ from: now, to: now }), signal)) {
        const facts = await readPayments(rows, onRow);
        if (facts.some(hasId)) return facts.filter(hasId);
        rowCount += rows.length;
        if (rowCount >= MAX_ROWS_FOR_ID)
          throw new ProviderApiError(
            `PayRequest has no lookup by id, and this id is not among the first ${rowCount} payments that it lists. ` +
              "If it was paid, its webhook or the next sweep will record it.",
          );
      }
      return [];
    },
    // Row order is undocumented, so an old row does not end the list. Any filter may have been ignored.
    async *list(window, signal) {
      const { from, to, since = from, bookmark, onRow, selectUnknown } = window;
      const isInWindow = ({ paidAt }: Fact): boolean => paidAt === undefined || (paidAt >= from && paidAt <= to);
      // Without date filters the whole history is listed. Older rows are not parsed, and so open no review.
      const isRelevant = (row: unknown): boolean =>
        (paidAtSchema.safeParse(row).data?.paid_at ?? from) >= Math.min(since, from);
      const filter = { [names.status]: "paid", ...getDateFilter(window) };
      for await (const rows of readPages(client, names, filter, signal, bookmark)) {
        const facts = await readPayments(rows.filter(isRelevant), onRow);
        const paid = facts.filter(({ status }) => status === "succeeded" || status === "unclear");
        const unknown = (await selectUnknown?.(paid.filter((fact) => !isInWindow(fact)))) ?? [];
        yield [...paid.filter(isInWindow), ...unknown];
      }
    },
    getProviderTime: client.getProviderTime,
    schedule: { everyMs: 5 * 60_000, questionsPerHour: 600 },
    listedIdsUnconfirmed: true,
  };
}
