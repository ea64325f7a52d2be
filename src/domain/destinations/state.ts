// Reads the stored state of a destination: one row for all merchants, and one for each merchant that has paused it.

import { HOUR_MS } from "../../util/time.js";
import type { DestinationState } from "../model/destination.js";
import type { Task } from "../model/task.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";

export const ALL_MERCHANTS = "*";

/**
 * How far a pause postpones a task, so that it does not occupy the head of a queue that other merchants share. Resuming
 * makes the task due; this interval bounds the delay if the resuming process dies before it has done so.
 */
export const PAUSE_RECHECK_MS = HOUR_MS;

/** One merchant's use of one destination. */
export type Route = Pick<Task, "merchant" | "destination">;

export function prefetchDestinationStates(uow: UnitOfWork, { merchant, destination }: Route): void {
  uow.prefetchRows("destination", ALL_MERCHANTS, destination);
  uow.prefetchRows("destination", merchant, destination);
}

export function getDestinationState(uow: UnitOfWork, merchant: string, name: string): DestinationState {
  const stored = uow.findRow("destination", merchant, name);
  return stored ?? { merchant, name, pausedAt: null, suspendedMs: 0, circuit: null, lockVersion: 0 };
}

export function isPaused(uow: UnitOfWork, route: Route): boolean {
  prefetchDestinationStates(uow, route);
  const shared = uow.findRow("destination", ALL_MERCHANTS, route.destination);
  const own = uow.findRow("destination", route.merchant, route.destination);
  return (shared?.pausedAt ?? own?.pausedAt ?? null) !== null;
}

/** A counter that advances while `route` is paused or its circuit is open. Only differences of it are meaningful. */
export function getSuspendedMs(uow: UnitOfWork, route: Route): number {
  prefetchDestinationStates(uow, route);
  let totalMs = 0;
  for (const merchant of [ALL_MERCHANTS, route.merchant]) {
    const { suspendedMs, pausedAt } = getDestinationState(uow, merchant, route.destination);
    totalMs += suspendedMs + (pausedAt === null ? 0 : uow.now - pausedAt);
  }
  return totalMs;
}
