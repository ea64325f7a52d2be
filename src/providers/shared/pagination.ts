import { hash } from "node:crypto";
import { ProviderApiError, type TimeWindow } from "../provider.js";
import type { ApiClient, ApiRequest } from "./api-client.js";

/** A sweep that reaches this fails, and the next one resumes from its bookmark. */
const MAX_PAGES = 10_000;
/** Consecutive pages that are empty or equal to an earlier one. */
const MAX_REPEATED_PAGES = 50;

/** Throws if a list has returned so many pages that it may have no end. */
export function checkPageCount(pageCount: number): void {
  if (pageCount > MAX_PAGES) throw new ProviderApiError(`The provider's list did not end within ${MAX_PAGES} pages.`);
}

export interface Page {
  items: unknown[];
  /** The next page's query, if any. Never a URL, so that the API key is not sent to a host named by a response. */
  next?: URLSearchParams;
}

/** Yields every page. `bookmark` is set to the last page read, not the next, since there may be no next page. */
export async function* fetchPages(
  client: ApiClient,
  request: ApiRequest,
  readPage: (reply: unknown) => Page,
  bookmark: TimeWindow["bookmark"] = {},
): AsyncGenerator<unknown[]> {
  const visitedQueries = new Set<string>();
  const pageDigests = new Set<string>();
  let repeatCount = 0;
  let query: URLSearchParams | undefined = new URLSearchParams(bookmark.at ?? request.query);
  while (query) {
    if (visitedQueries.has(String(query)))
      throw new ProviderApiError(`The list at ${request.path} leads back to a page that was already read.`);
    visitedQueries.add(String(query));
    checkPageCount(visitedQueries.size);
    const page = readPage(await client.get({ ...request, query }));
    if (page.next) {
      const digest = hash("sha256", JSON.stringify(page.items));
      repeatCount = pageDigests.has(digest) ? repeatCount + 1 : 0;
      pageDigests.add(digest);
      if (repeatCount >= MAX_REPEATED_PAGES)
        throw new ProviderApiError(`The list at ${request.path} does not end: ${repeatCount} pages had no new rows.`);
    }
    bookmark.at = String(query);
    yield page.items;
    query = page.next;
  }
}
