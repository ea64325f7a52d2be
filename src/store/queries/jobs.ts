import { type RawBuilder, sql } from "kysely";
import type { TaskId } from "../../domain/tasks/attempt.js";
import type { Store } from "../store.js";

/** For each kind of job: its table, the column that names its queue, and the condition of the index on both. */
const JOB_TABLES = {
  delivery: { table: "tasks", queue: "destination", indexed: "due_at >= 0" },
  fetch: { table: "events", queue: "source", indexed: "due_at IS NOT NULL" },
  findOrder: { table: "payments", queue: "source", indexed: "due_at IS NOT NULL" },
} as const;

export type JobKind = keyof typeof JOB_TABLES;

/** Identifies a job within its queue: an event's key, a payment's id, or a task's key with the rest of its id. */
export interface JobId extends Partial<TaskId> {
  key: string;
}

export interface Due {
  dueAt: number;
}

/** `dueAt` is that of its first job. */
interface NonEmptyQueue extends Due {
  kind: JobKind;
  name: string;
}

/** Skips from one queue to the next in the index, so the cost grows only with the number of queues that have jobs. */
function selectQueues(kind: JobKind): RawBuilder<unknown> {
  const { table, queue, indexed } = JOB_TABLES[kind];
  const selectFirst = (column: string, condition: string): RawBuilder<unknown> =>
    sql`(SELECT ${sql.ref(column)} FROM ${sql.table(table)}
      WHERE ${sql.raw(`${indexed} AND ${queue} ${condition} ORDER BY ${queue}, due_at`)} LIMIT 1)`;
  return sql`SELECT * FROM (
    WITH RECURSIVE queues (name) AS (
      SELECT ${selectFirst(queue, "> ''")} UNION ALL SELECT ${selectFirst(queue, "> queues.name")} FROM queues WHERE name IS NOT NULL)
    SELECT ${sql.lit(kind)} AS kind, name, ${selectFirst("due_at", "= queues.name")} AS due_at FROM queues WHERE name IS NOT NULL
  ) AS found`;
}

const SELECT_ALL_QUEUES = sql<NonEmptyQueue>`${sql.join((Object.keys(JOB_TABLES) as JobKind[]).map(selectQueues), sql` UNION ALL `)}`;

/** Returns every queue that has a job, in one statement. */
export async function findNonEmptyQueues({ db }: Store): Promise<NonEmptyQueue[]> {
  return (await SELECT_ALL_QUEUES.execute(db)).rows;
}

/** Returns a queue's first jobs by due time, including those that are not due yet. */
export function findNextJobs<Kind extends JobKind>(
  { db }: Store,
  kind: Kind,
  name: string,
  limit: number,
): Promise<((Kind extends "delivery" ? TaskId : JobId) & Due)[]> {
  const { table, queue, indexed } = JOB_TABLES[kind as JobKind];
  return db
    .selectFrom(table)
    .select([sql.ref<string>(kind === "findOrder" ? "id" : "key").as("key"), sql.ref<number>("dueAt").as("dueAt")])
    .$if(kind === "delivery", (query) => query.select(["merchant", "subject"]))
    .where(queue, "=", name)
    .where(sql.raw<boolean>(indexed))
    .orderBy("dueAt")
    .limit(limit)
    .execute() as never;
}
