// The drain rate of tasks that accumulated while no worker was running.
import { setTimeout as sleep } from "node:timers/promises";
import { createDatabase } from "../harness/database.ts";
import { getMonotonicMs } from "../harness/time.ts";
import { copySeedRows } from "../large/copy-rows.ts";
import { seedPendingTasks } from "../large/seed.ts";
import type { LibraryTarget } from "../scenarios/scenario.ts";
import { startApp } from "./app-client.ts";

/** Stops when `taskCount` tasks are delivered, or after `timeLimitSeconds`. */
export async function measureBacklogDrain(
  { build, store }: LibraryTarget,
  taskCount: number,
  timeLimitSeconds: number,
): Promise<{ drainedCount: number; drainRate: number }> {
  await using database = await createDatabase(store);
  await copySeedRows(store, database.location, await seedPendingTasks(build, database.location), taskCount);

  await using app = await startApp(build, database.location);
  const startMs = getMonotonicMs();
  const getElapsedSeconds = (): number => (getMonotonicMs() - startMs) / 1000;
  const initialCount = await app.call("getDeliveryCount");
  let drainedCount = initialCount;
  do {
    await sleep(20);
    drainedCount = await app.call("getDeliveryCount");
  } while (drainedCount < taskCount && getElapsedSeconds() < timeLimitSeconds);
  return { drainedCount, drainRate: (drainedCount - initialCount) / getElapsedSeconds() };
}
