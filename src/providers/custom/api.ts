import { z } from "zod";
import type { Fact } from "../../domain/model/fact.js";
import {
  type AdapterDependencies,
  PayloadParseError,
  type ProviderApi,
  ProviderApiError,
  type RowListener,
} from "../provider.js";
import { readRows } from "../shared/rows.js";
import type { Format } from "./format.js";
import { callLookup, type LookupQuestion, lookupSchema } from "./lookup.js";
import { readObject, readObjectId } from "./read.js";

const PAGE_SIZE = 200;

export const lookupOptionsSchema = z.object({
  lookup: lookupSchema.optional(),
  /** The query types that `lookup` supports, so that an unsupported list is not taken for an empty one. */
  lookupBy: z
    .array(z.enum(["reference", "id", "since"]))
    .min(1)
    .default(["reference", "id", "since"]),
});

/** Uses the merchant's `lookup` as the provider's API. It may ignore a filter, so each result is filtered again. */
export function createApi(
  source: Format & z.output<typeof lookupOptionsSchema>,
  dependencies: AdapterDependencies,
): ProviderApi | undefined {
  const { lookup, lookupBy } = source;
  if (!lookup) return undefined;

  const fetchFacts = async (query: LookupQuestion, signal: AbortSignal, onRow?: RowListener): Promise<Fact[]> =>
    readLookupRows(source, toRows(await callLookup(lookup, query, signal, dependencies), query), onRow);

  const api: ProviderApi = { schedule: { everyMs: 5 * 60_000, questionsPerHour: 600 } };
  if (lookupBy.includes("reference"))
    api.byReference = async (reference, signal, onRow) =>
      (await fetchFacts({ reference }, signal, onRow)).filter((fact) => fact.reference === reference);
  if (lookupBy.includes("id") || lookupBy.includes("reference"))
    api.byId = async (id, { reference }, signal, onRow) => {
      const query: LookupQuestion = lookupBy.includes("id") ? { id } : {};
      if (reference && lookupBy.includes("reference")) query.reference = reference;
      if (!query.id && !query.reference)
        throw new ProviderApiError("lookupBy does not include id, and the payment has no known reference.");
      return (await fetchFacts(query, signal, onRow)).filter((fact) => fact.id === id);
    };
  if (lookupBy.includes("since"))
    api.list = async function* ({ from, onRow }, signal) {
      const facts = await fetchFacts({ since: new Date(from).toISOString() }, signal, onRow);
      for (let start = 0; start < facts.length; start += PAGE_SIZE) yield facts.slice(start, start + PAGE_SIZE);
    };
  return api;
}

function toRows(result: unknown, { since }: LookupQuestion): unknown[] {
  if (Array.isArray(result)) return result;
  if (since)
    throw new PayloadParseError(
      "the lookup must return a list for `since`. If it cannot list, set lookupBy: [reference, id]",
    );
  if (result === null) return [];
  if (typeof result !== "object")
    throw new PayloadParseError("the lookup must return a list of the provider's objects: [] if there are none");
  return [result];
}

function readLookupRows(format: Format, rows: unknown[], onRow?: RowListener): Promise<Fact[]> {
  let rowNumber = 0;
  const read = (row: unknown): Fact[] => {
    rowNumber++;
    try {
      return readObject(format, row).facts;
    } catch (error) {
      if (!(error instanceof PayloadParseError)) throw error;
      throw new PayloadParseError(`the lookup's item ${rowNumber}: ${error.message}`);
    }
  };
  return readRows(rows, { kind: "payment", onRow, read, getId: (row) => readObjectId(format, row) });
}
