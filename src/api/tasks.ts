import type { Application } from "../app/application.js";
import type { Task } from "../domain/model/rows.js";
import { getTaskSubject } from "../domain/reviews/review.js";
import { findOpenReviews, findOrder, findTasks } from "../store/queries/find.js";
import { findTaskByKey, MAX_SEARCHED_TASKS } from "../store/queries/task-by-key.js";
import type { Store } from "../store/store.js";
import { PaidOnceError } from "../util/errors.js";
import type { TaskView } from "./schemas/records.js";
import { createNotFoundError, resolveMerchant, type Scope } from "./scope.js";
import { serializeTask } from "./serializers/records.js";

export interface ReviewedTask extends TaskView {
  /** The id of its open review. */
  review: string | null;
}

/** An order's reference takes precedence over a task's key. */
export async function findTasksByReferenceOrKey(
  application: Application,
  referenceOrKey: string,
  scope: Scope,
): Promise<ReviewedTask[]> {
  const { store, config } = await application.open();
  const merchant = resolveMerchant(config, scope);
  const tasks = await resolveTasks(store, merchant, referenceOrKey);
  const reviews = await findOpenReviews(store, merchant, tasks.map(getTaskSubject));
  return tasks.map((task) => ({
    ...serializeTask(task),
    review: reviews.find((review) => review.task === task.key)?.id ?? null,
  }));
}

async function resolveTasks(store: Store, merchant: string, referenceOrKey: string): Promise<Task[]> {
  if (await findOrder(store, merchant, referenceOrKey)) return findTasks(store, merchant, [referenceOrKey]);
  if (!referenceOrKey.startsWith("po_")) throw createNotFoundError("order or task", referenceOrKey);
  const task = await findTaskByKey(store, merchant, referenceOrKey);
  if (task) return [task];
  const message = `Neither a task in review nor one of the last ${MAX_SEARCHED_TASKS} has this key. Pass its order's reference instead.`;
  throw new PaidOnceError("not_found", message);
}
