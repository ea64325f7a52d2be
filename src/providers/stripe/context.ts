import { z } from "zod";
import type { Clock } from "../../util/clock.js";
import { PayloadParseError } from "../provider.js";
import type { ApiClient, ApiRequest } from "../shared/api-client.js";
import { fetchPages } from "../shared/pagination.js";
import { parsePayload } from "../shared/payload.js";
import { getLastId } from "../shared/rows.js";
import type { ReadSettings } from "./fields.js";

export type Query = Record<string, string | string[]>;

const pageSchema = z.object({ has_more: z.boolean(), data: z.array(z.unknown()) });

/** The state shared by the requests of one fetch, query or sweep. */
export interface StripeContext {
  client: ApiClient;
  settings: ReadSettings;
  clock: Clock;
  signal: AbortSignal;
  /** See `getRefundedTotal`. A response does not give the API version under which a hold was captured. */
  mayCountRelease: boolean;
  /** The source's cut-over, in a sweep of the object lists, which skips payments dated before it. */
  since?: number;
}

/** Intents are always fetched with their charge, since only the charge has a time of payment. */
function createRequest({ signal }: StripeContext, resource: string, id: string, expand?: string[]): ApiRequest {
  const query = toParams({ expand: expand ?? (resource === "payment_intents" ? ["latest_charge"] : []) });
  return { path: `/v1/${resource}/${encodeURIComponent(id)}`, query, signal };
}

/** Returns null if the object does not exist. */
export const findObject = (stripe: StripeContext, resource: string, id: string, expand?: string[]): Promise<unknown> =>
  stripe.client.find(createRequest(stripe, resource, id, expand));

/** For an id that Stripe itself returned, so that a 404 is an error. */
export const getObject = (stripe: StripeContext, resource: string, id: string): Promise<unknown> =>
  stripe.client.get(createRequest(stripe, resource, id));

/** Returns all rows of a short list. The caller repeats the filter, in case Stripe ignores `query`. */
export async function listRows<Row>(
  stripe: StripeContext,
  resource: string,
  query: Query,
  schema: z.ZodType<Row>,
): Promise<Row[]> {
  const pages = await Array.fromAsync(fetchListPages(stripe, `/v1/${resource}`, query));
  return pages.flat().map((row) => parsePayload(schema, row));
}

function toParams(query: Query): URLSearchParams {
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (typeof value === "string") params.append(name, value);
    else for (const item of value) params.append(`${name}[]`, item);
  }
  return params;
}

/** Every page of a list, newest first. */
export function fetchListPages(stripe: StripeContext, path: string, query: Query): AsyncGenerator<unknown[]> {
  const firstQuery = { ...query, limit: "100" };
  return fetchPages(stripe.client, { path, query: toParams(firstQuery), signal: stripe.signal }, (response) => {
    const { data: items, has_more } = parsePayload(pageSchema, response);
    if (!has_more) return { items };
    const lastId = getLastId(items);
    if (lastId === undefined)
      throw new PayloadParseError(`Stripe's list at ${path} sets has_more, but has no row id to use as a cursor`);
    return { items, next: toParams({ ...firstQuery, starting_after: lastId }) };
  });
}
