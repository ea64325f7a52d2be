import type { SourceConfig } from "../../domain/model/config.js";
import type { Store } from "../store.js";
import { summarizeRows } from "./counts.js";
import { type AnyQuery, selectListedRows } from "./pages.js";

/** Each count is capped at `MAX_COUNTED_ROWS`. */
interface SourceBacklog {
  openReviews: number;
  /** Payments that wait for `findOrder`. */
  waitingPayments: number;
  /** Pointer events that have not been fetched yet. */
  unfinishedEvents: number;
}

export async function countSourceBacklog(store: Store, { name, merchant }: SourceConfig): Promise<SourceBacklog> {
  const countRows = async (query: AnyQuery): Promise<number> =>
    (await summarizeRows(store, query.where("source", "=", name))).count;
  return {
    openReviews: await countRows(selectListedRows(store, "reviews", merchant, "open")),
    waitingPayments: await countRows(store.db.selectFrom("payments").where("dueAt", "is not", null)),
    unfinishedEvents: await countRows(store.db.selectFrom("events").where("dueAt", "is not", null)),
  };
}
