import type { Task } from "../../domain/model/rows.js";
import { getTaskSubject } from "../../domain/reviews/review.js";
import type { Store } from "../store.js";
import { findOpenReviews, findTasks } from "./find.js";
import { selectListedRows } from "./pages.js";

/** Task keys have no index, because maintaining one would slow down every payment. */
export const MAX_SEARCHED_TASKS = 100_000;

/** Finds a task with an open review through that review, and any other among the newest `MAX_SEARCHED_TASKS`. */
export async function findTaskByKey(store: Store, merchant: string, key: string): Promise<Task | undefined> {
  const [review] = await findOpenReviews(store, merchant, [getTaskSubject({ key })]);
  let subject = review?.taskSubject;
  for (const status of ["running", "pending", undefined]) {
    const newest = selectListedRows(store, "tasks", merchant, status)
      .select(["subject", "key"])
      .orderBy("createdAt", "desc")
      .limit(MAX_SEARCHED_TASKS);
    const query = store.db.selectFrom(newest.as("newest")).select("subject").where("key", "=", key).limit(1);
    subject ??= (await query.executeTakeFirst())?.subject;
  }
  return (await findTasks(store, merchant, subject ? [subject] : [])).find((task) => task.key === key);
}
