import type { Database, Statement } from "better-sqlite3";

/** A statement, which runs once for each array in `values`. A `guarded` one must change or return a row each time. */
export type Step = [kind: "read" | "write" | "guarded", sql: string, values: unknown[][]];

/** Runs steps on one connection, on this thread or a worker thread. Returns the rows of each `read`. */
export type Runner = (steps: Step[]) => unknown[][][] | Promise<unknown[][][]>;

/** The row that `PRAGMA wal_checkpoint` returns. */
export type CheckpointResult = [busy: number, pageCount: number, checkpointedCount: number];

/** Returns a step without parameters. */
export const createStep = (kind: Step[0], sql: string): Step => [kind, sql, [[]]];

/** The worker thread evaluates this function's source text, so it must not refer to anything outside itself. */
export function createRunner(db: Database): (steps: Step[]) => unknown[][][] {
  const statements = new Map<string, Statement>();
  return (steps) => {
    const results: unknown[][][] = [];
    for (const [kind, sql, values] of steps) {
      const statement = statements.getOrInsertComputed(sql, () => db.prepare(sql));
      for (const row of values) {
        if (kind === "read") results.push(statement.raw().all(...row) as unknown[][]);
        else if (!(statement.reader ? statement.get(...row) : statement.run(...row).changes) && kind === "guarded") {
          throw Object.assign(new Error("A row has changed since it was read."), { code: "ROW_CHANGED" });
        }
      }
    }
    return results;
  };
}
