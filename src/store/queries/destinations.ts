import { sql } from "kysely";
import { ALL_MERCHANTS } from "../../domain/destinations/state.js";
import type { Circuit, DestinationState } from "../../domain/model/destination.js";
import type { TaskId } from "../../domain/tasks/attempt.js";
import { deserializeRows } from "../schema/serialization.js";
import type { Store } from "../store.js";
import { type RowSummary, summarizeRows } from "./counts.js";
import { runLookup } from "./find.js";
import type { Due } from "./jobs.js";
import { getUnindexedMerchantCondition } from "./pages.js";

/** The predicate of the partial index `tasks_due`. */
const DUE_INDEX_PREDICATE = sql<boolean>`due_at >= 0`;

export async function findCircuit(store: Store, name: string): Promise<Circuit | null> {
  return (await runLookup(store, "destination", ALL_MERCHANTS, [name]))[0]?.circuit ?? null;
}

/** The states that apply to the tasks of `merchant`, or all states. */
export async function findDestinationStates({ db }: Store, merchant?: string): Promise<DestinationState[]> {
  let query = db.selectFrom("destinations").selectAll().orderBy("merchant");
  if (merchant !== undefined) query = query.where("merchant", "in", [ALL_MERCHANTS, merchant]);
  return deserializeRows("destinations", await query.execute());
}

/** Counts the pending and running tasks, except those that wait for an earlier task of their order. */
export function countBacklog(store: Store, destination: string, merchant?: string): Promise<RowSummary> {
  let tasks = store.db.selectFrom("tasks").where("destination", "=", destination).where(DUE_INDEX_PREDICATE);
  if (merchant !== undefined) tasks = tasks.where(getUnindexedMerchantCondition(merchant));
  return summarizeRows(store, tasks.orderBy("dueAt"));
}

/** One keyset page of the tasks that are due later than `after`. */
export function findTasksDueAfter(
  { db }: Store,
  destination: string,
  { merchant, after, limit }: { merchant?: string; after: Due & { key: string }; limit: number },
): Promise<(TaskId & Due)[]> {
  let query = db
    .selectFrom("tasks")
    .select(["merchant", "subject", "key", "dueAt"])
    .where("destination", "=", destination)
    .where(DUE_INDEX_PREDICATE)
    .where("dueAt", ">=", after.dueAt)
    .where(({ or, eb }) => or([eb("dueAt", ">", after.dueAt), eb("key", ">", after.key)]));
  if (merchant !== undefined) query = query.where(getUnindexedMerchantCondition(merchant));
  return query.orderBy("dueAt").orderBy("key").limit(limit).$narrowType<Due>().execute();
}
