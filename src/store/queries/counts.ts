import type { Store } from "../store.js";
import { type AnyQuery, type ListedTable, selectListedRows } from "./pages.js";

/** Counts are capped, so that a large backlog does not slow down the status page. */
export const MAX_COUNTED_ROWS = 10_000;

export interface RowSummary {
  count: number;
  /** The least `createdAt` of the counted rows. */
  oldestAt: number | null;
}

/** Summarizes the first `MAX_COUNTED_ROWS` rows of `query`. */
export function summarizeRows({ db }: Store, query: AnyQuery): Promise<RowSummary> {
  return db
    .selectFrom(query.select("createdAt").limit(MAX_COUNTED_ROWS).as("counted"))
    .select(({ fn }) => [fn.countAll<number>().as("count"), fn.min<number | null>("createdAt").as("oldestAt")])
    .executeTakeFirstOrThrow();
}

/** `status` must be one that the table's partial index by status covers. */
export function countByStatus(
  store: Store,
  table: Exclude<ListedTable, "payments">,
  merchant: string,
  status: string,
): Promise<RowSummary> {
  return summarizeRows(store, selectListedRows(store, table as "tasks", merchant, status).orderBy("createdAt"));
}
