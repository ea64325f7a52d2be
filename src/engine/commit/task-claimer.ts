import type { Settings } from "../../config/settings.js";
import { getCircuit } from "../../domain/destinations/circuit.js";
import { prefetchDestinationStates, type Route } from "../../domain/destinations/state.js";
import { findDestination } from "../../domain/model/config.js";
import type { Circuit } from "../../domain/model/destination.js";
import type { Order, Task } from "../../domain/model/rows.js";
import { claimNewTasks } from "../../domain/tasks/attempt.js";
import type { Command } from "../../domain/unit-of-work/command.js";
import type { UnitOfWork } from "../../domain/unit-of-work/unit-of-work.js";
import type { WorkerSlots } from "../jobs/worker-slots.js";

const MAX_RECENT_ROUTES = 16;

/** A task whose lease this process holds. */
export interface ClaimedTask {
  task: Task;
  /** The destination's circuit, as the claim read it. */
  circuit: Circuit | null;
  /** Present if the claim had every row that recording the outcome needs, which then takes no load. */
  preloadCachedRows?: Command["preloadCachedRows"];
}

/** The claim step of a commit. A task that is claimed in the transaction that creates it needs no second one. */
export class TaskClaimer {
  private readonly slotsByDestination = new Map<string, WorkerSlots>();
  /** A payment's destinations are known only once its order is loaded, so they are predicted from recent tasks. */
  private readonly recentRoutes: Route[] = [];

  constructor(settings: Settings) {
    for (const merchant of settings.merchants.slice(0, MAX_RECENT_ROUTES))
      for (const destination of settings.destinations.keys())
        if (findDestination(settings, merchant, destination)) this.recordRoute({ merchant, destination });
  }

  registerSlots(destination: string, slots: WorkerSlots): void {
    this.slotsByDestination.set(destination, slots);
  }

  recordRoute({ merchant, destination }: Route): void {
    if (this.recentRoutes.some((route) => route.destination === destination && route.merchant === merchant)) return;
    if (this.recentRoutes.push({ merchant, destination }) > MAX_RECENT_ROUTES) this.recentRoutes.shift();
  }

  /** A wrong prediction costs one more round trip. */
  prefetchDestinationStates(uow: UnitOfWork): void {
    for (const route of this.recentRoutes) prefetchDestinationStates(uow, route);
  }

  /** Waits briefly for running deliveries wherever fewer than `count` slots are free. */
  async waitForSlots(count: number): Promise<void> {
    for (const slots of this.slotsByDestination.values()) if (slots.freeCount < count) await slots.waitForRunningJobs();
  }

  /** Claims each new task for which a slot can be reserved. */
  claimNewTasks(uow: UnitOfWork): ClaimedTask[] {
    const tasks = claimNewTasks(
      uow,
      ({ destination }) => this.slotsByDestination.get(destination)?.tryReserve() ?? false,
    );
    return tasks.map((task) => toClaimedTask(uow, task));
  }

  /** Undoes the reservations of a transaction that did not commit. */
  releaseSlots(claimedTasks: readonly ClaimedTask[]): void {
    for (const { task } of claimedTasks) this.slotsByDestination.get(task.destination)?.release();
  }
}

/** Copies what the worker needs out of `uow`, in which the task and its order must not change afterwards. */
export function toClaimedTask(uow: UnitOfWork, task: Task): ClaimedTask {
  const { merchant: scope, subject } = task;
  const circuit = getCircuit(uow, task.destination);
  // A unit of work that has created or claimed an `order.paid` task has all the tasks of its order.
  const tasks = uow.getRowsAfterWrite("tasks", scope, subject);
  if (task.type !== "order.paid" || tasks.length !== 1) return { task, circuit };
  return {
    task,
    circuit,
    preloadCachedRows: createPreloader(task, tasks, uow.getRowsAfterWrite("order", scope, subject)),
  };
}

function createPreloader(
  { merchant: scope, subject }: Task,
  tasks: Task[],
  orders: Order[],
): Command["preloadCachedRows"] {
  return (uow) => {
    // The order's version is the optimistic lock for its tasks, so a newer order must not be combined with cached tasks.
    const [loaded] = uow.getRowsAfterWrite("order", scope, subject);
    if (loaded && loaded.lockVersion !== orders[0]?.lockVersion) return;
    uow.addLoadedRows({ lookup: "tasks", scope, values: [subject] }, tasks);
    uow.addLoadedRows({ lookup: "order", scope, values: [subject] }, orders);
  };
}
