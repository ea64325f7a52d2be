import { z } from "zod";
import type { Application } from "../app/application.js";
import type { Rows } from "../domain/model/rows.js";
import type { AppContext } from "../engine/context.js";
import { fetchPage, type ListedTable, type Page } from "../store/queries/pages.js";
import { parseInput } from "../validation/parse-input.js";
import { PERIOD_FIELDS } from "./period.js";
import { type ListOptions, pageQuerySchema, resolveMerchant } from "./scope.js";

export const periodQuerySchema = pageQuerySchema.extend(PERIOD_FIELDS);

type ListQuerySchema = z.ZodObject<typeof periodQuerySchema.shape & { status: z.ZodOptional<z.ZodType<string>> }>;

export function createListQuerySchema(statuses: readonly string[]): ListQuerySchema {
  return periodQuerySchema.extend({ status: z.enum(statuses).optional() });
}

/** Bounds the memory of a list call, and the time for which it blocks the event loop. */
const MAX_PAGE_BYTES = 2 * 1024 * 1024;

/** Returns a method that pages through `table`, newest first, optionally filtered by one of `statuses`. */
export function createListMethod<T extends ListedTable, Status extends string, View>(
  application: Application,
  table: T,
  statuses: readonly Status[],
  serialize: (rows: Rows[T][], context: AppContext) => View[] | Promise<View[]>,
): (options?: ListOptions<Status>) => Promise<Page<View>> {
  const querySchema = createListQuerySchema(statuses);
  return async (options = {}) => {
    const context = await application.open();
    const merchant = resolveMerchant(context.config, options);
    const query = { ...parseInput(querySchema, options), merchant, maxBytes: MAX_PAGE_BYTES };
    const { data, next } = await fetchPage(context.store, table, query);
    return { data: await serialize(data, context), next };
  };
}
