import { PaidOnceError } from "../../util/errors.js";
import { type Operator, recordAudit } from "../audit/audit.js";
import type { DestinationConfig } from "../model/config.js";
import { findTask, type TaskId } from "../tasks/attempt.js";
import { type Command, mapWithBatchedLoads } from "../unit-of-work/command.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { closeCircuit } from "./circuit.js";
import { ALL_MERCHANTS, getDestinationState, isPaused } from "./state.js";

export interface PauseRequest {
  destination: DestinationConfig;
  /** Limits the request to the tasks of this merchant. */
  merchant?: string;
  /** The merchants whose audit trail records the request. */
  auditedMerchants: readonly string[];
  operator: Operator;
}

export function pauseDestination(request: PauseRequest): Command<void> {
  const { destination, merchant = destination.merchant ?? ALL_MERCHANTS } = request;
  return {
    apply(uow) {
      const state = getDestinationState(uow, merchant, destination.name);
      if (state.pausedAt !== null) return;
      const savepoint = uow.createSavepoint();
      uow.saveRow("destinations", { ...state, pausedAt: uow.now });
      auditRequest(uow, savepoint, request, "pause");
    },
  };
}

/** Ends the pause that the same request made, and closes the circuit unless other merchants share it. Returns the time. */
export function resumeDestination(request: PauseRequest): Command<number> {
  const { name, merchant: owner } = request.destination;
  const isShared = request.merchant !== undefined && owner === undefined;
  return {
    apply(uow) {
      if (isShared && getDestinationState(uow, ALL_MERCHANTS, name).pausedAt !== null) {
        const message = `Destination ${JSON.stringify(name)} is paused for all merchants. Resume it without \`merchant\`, with a key that is not limited to one.`;
        throw new PaidOnceError("conflict", message, { field: "merchant" });
      }
      const savepoint = uow.createSavepoint();
      if (!isShared) closeCircuit(name).apply(uow);
      for (const merchant of isShared ? [request.merchant] : [ALL_MERCHANTS, owner]) {
        const state = merchant === undefined ? undefined : getDestinationState(uow, merchant, name);
        if (!state || state.pausedAt === null) continue;
        const suspendedMs = state.suspendedMs + uow.now - state.pausedAt;
        uow.saveRow("destinations", { ...state, pausedAt: null, suspendedMs });
      }
      auditRequest(uow, savepoint, request, "resume");
      return uow.now;
    },
  };
}

function auditRequest(uow: UnitOfWork, savepoint: number, request: PauseRequest, action: "pause" | "resume"): void {
  // A claim reads the destination's rows without writing them, so optimistic locking alone would let a claim that was
  // loaded before this command commit after it.
  uow.exclusive = true;
  for (const merchant of request.auditedMerchants) recordAudit(uow, savepoint, request.operator, { merchant, action });
}

/** Makes pending tasks due, except those that are still paused or have had an attempt since `resumedAt`. */
export function makeTasksDue(taskIds: readonly TaskId[], resumedAt: number): Command<void> {
  return {
    apply(uow) {
      mapWithBatchedLoads(taskIds, (taskId) => {
        const task = findTask(uow, taskId);
        if (task?.status !== "pending" || task.dueAt === null || task.dueAt <= uow.now) return;
        if (isPaused(uow, task) || (task.details.startedAt ?? 0) > resumedAt) return;
        uow.saveRow("tasks", { ...task, dueAt: uow.now });
      });
    },
  };
}
