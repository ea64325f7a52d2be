import { z } from "zod";
import type { Fact } from "../../domain/model/fact.js";
import { PayloadParseError, ProviderApiError, type TimeWindow } from "../provider.js";
import type { ApiClient } from "../shared/api-client.js";
import { createStatusReader } from "../shared/facts.js";
import { checkPageCount } from "../shared/pagination.js";
import { countSchema, parsePayload } from "../shared/payload.js";
import { getRowId } from "../shared/rows.js";
import { toFact, transactionSchema } from "./read.js";

const PAGE_SIZE = 100;
const DEFAULT_PAGE_SIZE = 25;

const readStatus = createStatusReader("PayRequest", {
  paid: "succeeded",
  open: "pending",
  pending: "pending",
  failed: "failed",
});

// Inferred: a row is the webhook's `data` and a status. Only `description` is documented.
const paymentRowSchema = transactionSchema.extend({ status: z.string(), description: z.string().nullable() });
const rowsSchema = z.array(z.unknown());

// Both envelopes are documented for invoices, neither for payments.
const successSchema = z.object({ success: z.literal(true), data: z.unknown() });
const unpagedSchema = z.object({ data: rowsSchema });
const pageSchema = z.object({
  data: rowsSchema,
  current_page: countSchema,
  last_page: countSchema,
  total: countSchema.optional(),
});
const pagedSchema = z.object({ data: pageSchema });

type Page = Partial<z.output<typeof pageSchema>> & { data: unknown[] };

/** Yields every page of `GET /payments`. Throws on any response that could hide a row. */
export async function* readPages(
  client: ApiClient,
  names: { page: string; perPage: string },
  filter: Record<string, string>,
  signal: AbortSignal,
  bookmark: TimeWindow["bookmark"] = {},
): AsyncGenerator<unknown[]> {
  let previousIds = "";
  // The last page read is read again, since the list may end with it.
  let [pageNumber = 1, previousTotal = 0] = bookmark.at?.split(" ").map(Number) ?? [];
  for (let pageCount = 1; ; pageNumber++) {
    checkPageCount(pageCount++);
    const query = { ...filter, [names.perPage]: String(PAGE_SIZE), [names.page]: String(pageNumber) };
    const { data, current_page, last_page, total } = readPage(await client.get({ path: "/payments", query, signal }));
    if (current_page !== undefined && current_page !== pageNumber) throw createPageIgnoredError(names.page);
    // A removed row shifts a later one onto a page that has already been read.
    if (total !== undefined && total < previousTotal)
      throw new ProviderApiError("PayRequest's list of payments shrank while it was being read. Try again.");
    previousTotal = total ?? 0;

    if (data.length === 0) {
      if (pageNumber < (last_page ?? 0))
        throw new PayloadParseError(`page ${pageNumber} of ${last_page} of PayRequest's list is empty`);
      return;
    }
    const ids = JSON.stringify(data.map((row) => getRowId(row) ?? row));
    if (last_page === undefined && ids === previousIds) {
      // An unpaginated list also repeats. It is known to be complete only if it is shorter than the default page size.
      if (data.length < DEFAULT_PAGE_SIZE) return;
      throw createPageIgnoredError(names.page);
    }
    previousIds = ids;
    bookmark.at = `${pageNumber} ${previousTotal}`;
    yield data;
    if (last_page !== undefined && pageNumber >= last_page) return;
  }
}

function readPage(json: unknown): Page {
  try {
    return Array.isArray(parsePayload(successSchema, json).data)
      ? parsePayload(unpagedSchema, json)
      : parsePayload(pagedSchema, json).data;
  } catch (error) {
    throw new PayloadParseError(`PayRequest's list of payments has an unknown shape (${(error as Error).message})`);
  }
}

export function readRow(json: unknown): Fact[] {
  const row = parsePayload(paymentRowSchema, json);
  const { status, note } = readStatus(row.status);
  return [{ ...toFact(row, status), note }];
}

function createPageIgnoredError(name: string): ProviderApiError {
  return new ProviderApiError(`PayRequest ignored the "${name}" parameter. Set api.parameters.page to its real name.`);
}
