import { getBackoffMs } from "../../util/backoff.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../util/time.js";
import { getCircuit, isCircuitBlocking, reserveProbe } from "../destinations/circuit.js";
import { getSuspendedMs, isPaused, PAUSE_RECHECK_MS, prefetchDestinationStates } from "../destinations/state.js";
import { acquireLease, getRetryDelayMs, isDue, JOB_BACKOFF } from "../jobs/lease.js";
import { type DestinationConfig, findDestination } from "../model/config.js";
import type { Order, Task } from "../model/rows.js";
import { refreshOrderStatus } from "../orders/fulfilment.js";
import type { Command } from "../unit-of-work/command.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { canRetry, getEffectiveGuarantee, getEffectiveKeyTtlMs } from "./guarantee.js";
import { describeInitialDoubt, markInDoubtAfterRestore, predatesRestore } from "./restore.js";
import { getTaskOrderReference, getUndeliverableReason, moveTaskToReview, prefetchTasks, updateTask } from "./task.js";

const MAX_LOGGED_ATTEMPTS = 100;
/** How long after its timeout a handler call that is still pending blocks the next attempt. Then a review opens. */
const LATE_CALL_MINUTES = 5;
const MAX_RETRY_AFTER_MS = DAY_MS;

/** The upper bounds of the time-to-delivery histogram. */
export const DELIVERY_BUCKETS_MS = [10, 100, 1000, 10_000, 60_000, HOUR_MS, Infinity] as const;

export type TaskId = Pick<Task, "merchant" | "subject" | "key">;

export type AttemptOutcome =
  | { outcome: "done"; result?: string; detail?: string }
  | { outcome: "not_done" | "in_doubt"; detail: string; retryAfterMs?: number; handlerPending?: true }
  | { outcome: "refused"; detail: string };

export interface ClaimOptions {
  /** The task's destination, so that its state is loaded in the same round trip. */
  destination?: string;
  /** Whether this process has a handler call for the task that is pending after its timeout. */
  hasLateCall?(key: string): boolean;
}

export function findTask(uow: UnitOfWork, { merchant, subject, key }: TaskId): Task | undefined {
  prefetchTasks(uow, merchant, subject);
  return uow.findRows("tasks", merchant, subject).find((task) => task.key === key);
}

export function findTaskOrder(uow: UnitOfWork, task: TaskId): Order | undefined {
  const reference = getTaskOrderReference(task);
  return reference === null ? undefined : uow.findRow("order", task.merchant, reference);
}

function getLateCallDeadline({ details }: Task, destination: DestinationConfig): number {
  return (details.startedAt ?? 0) + destination.timeoutMs + LATE_CALL_MINUTES * MINUTE_MS;
}

/** Returns the running task, or undefined if it is not due, has to wait, or goes to review. */
function claimDueTask(uow: UnitOfWork, dueTask: Task, hasLateCall: boolean): Task | undefined {
  const { now, config } = uow;
  if (!isDue(dueTask, now)) return undefined;
  if (dueTask.status === "running") {
    // An attempt of format 1 has no recorded guarantee, and may have run under the weakest.
    const details = { ...dueTask.details, guarantee: dueTask.details.guarantee ?? "manual" };
    const detail = "The worker stopped before it recorded an outcome.";
    recordAttemptOutcome(uow, { ...dueTask, details }, { outcome: "in_doubt", detail }, details.startedAt ?? now);
    return claimDueTask(uow, findTask(uow, dueTask) as Task, hasLateCall);
  }
  const task = markInDoubtAfterRestore(uow, dueTask);
  const destination = findDestination(config, task.merchant, task.destination);
  const undeliverableReason = getUndeliverableReason(uow, task);
  if (!destination || undeliverableReason) return moveUnclaimableTaskToReview(uow, task, undeliverableReason as string);
  if (!canRetry(destination, task.details, now)) {
    const cause =
      task === dueTask && task.attempts > 0 ? "An earlier attempt is in doubt" : describeInitialDoubt(uow, task);
    return moveUnclaimableTaskToReview(uow, task, `${cause}, and the destination would not recognise a repeat.`);
  }
  if (hasLateCall || task.details.handlerPending) {
    const deadline = getLateCallDeadline(task, destination);
    const details = { ...task.details, handlerPending: true as const };
    if (now < deadline) return void uow.saveRow("tasks", { ...task, dueAt: deadline, details });
    // A call in another process may have died with it. An operator's retry clears `doubtSince`.
    if (task.details.doubtSince !== undefined && (hasLateCall || destination.guarantee !== "idempotent"))
      return moveUnclaimableTaskToReview(
        uow,
        task,
        `The handler had not returned ${LATE_CALL_MINUTES} minutes after its timeout.`,
      );
  }
  if (isPaused(uow, task)) return void uow.saveRow("tasks", { ...task, dueAt: now + PAUSE_RECHECK_MS });
  return isCircuitBlocking(getCircuit(uow, task.destination), now) ? undefined : startAttempt(uow, task, destination);
}

function startAttempt(uow: UnitOfWork, task: Task, destination: DestinationConfig): Task {
  const { guarantee, timeoutMs } = destination;
  const keyTtlMs = getEffectiveKeyTtlMs(destination, task.details);
  const details = { ...task.details, startedAt: uow.now, guarantee, keyTtlMs, handlerPending: undefined };
  const running: Task = { ...task, status: "running", ...acquireLease(task.attempts, uow.now, timeoutMs), details };
  return uow.saveRow("tasks", reserveProbe(uow, running));
}

function moveUnclaimableTaskToReview(uow: UnitOfWork, task: Task, detail: string): undefined {
  const order = findTaskOrder(uow, task);
  moveTaskToReview(uow, task, order, task.details.doubtSince === undefined ? "failed" : "unknown", detail);
  refreshOrderStatus(uow, order);
  return undefined;
}

export function claimTask(id: TaskId, { destination, hasLateCall }: ClaimOptions = {}): Command<Task | undefined> {
  return {
    deliveryPhase: "claim",
    prefetch(uow) {
      prefetchTasks(uow, id.merchant, id.subject);
      if (destination !== undefined) prefetchDestinationStates(uow, { merchant: id.merchant, destination });
    },
    apply(uow) {
      const task = findTask(uow, id);
      return task && claimDueTask(uow, task, hasLateCall?.(task.key) ?? false);
    },
  };
}

/**
 * Claims, in the batch that created them, the new tasks that a worker can start at once, which saves each a commit.
 * Creating a task loads the state of each destination, which a later command of the batch may have changed.
 */
export function claimNewTasks(uow: UnitOfWork, tryReserveSlot: (task: Task) => boolean): Task[] {
  const claimed: Task[] = [];
  for (const { table, before, after: task } of uow.getChanges()) {
    if (table !== "tasks" || before || task?.status !== "pending" || task.dueAt === null) continue;
    if (task.dueAt > uow.now || task.details.doubtSince !== undefined || predatesRestore(uow, task)) continue;
    if (isPaused(uow, task) || isCircuitBlocking(getCircuit(uow, task.destination), uow.now)) continue;
    const destination = findDestination(uow.config, task.merchant, task.destination);
    if (destination && tryReserveSlot(task)) claimed.push(startAttempt(uow, task, destination));
  }
  return claimed;
}

/** Records an attempt's outcome. Returns false if its fencing token is stale, so a stalled worker overwrites nothing. */
export function finishAttempt(
  claimed: Task,
  outcome: AttemptOutcome,
  preloadCachedRows?: Command["preloadCachedRows"],
): Command<boolean> {
  return {
    deliveryPhase: "outcome",
    preloadCachedRows,
    prefetch: (uow) => prefetchTasks(uow, claimed.merchant, claimed.subject),
    apply(uow) {
      const task = findTask(uow, claimed);
      if (task?.attempts !== claimed.attempts || task.status === "done") return false;
      // With no newer attempt, a `done` outcome is accepted after the lease has expired.
      const resolvesInDoubtAttempt = outcome.outcome === "done" && task.details.everInDoubt;
      if (task.status !== "running" && !resolvesInDoubtAttempt) return false;
      recordAttemptOutcome(uow, task, outcome, uow.now);
      return true;
    },
  };
}

/** Records how a handler call ended after its timeout was recorded. A failure leaves the doubt, and allows the next attempt. */
export function finishLateCall(claimed: Task, outcome: AttemptOutcome): Command<unknown> {
  if (outcome.outcome === "done") return finishAttempt(claimed, outcome);
  return {
    deliveryPhase: "outcome",
    apply(uow) {
      const task = findTask(uow, claimed);
      if (task?.attempts !== claimed.attempts || !task.details.handlerPending) return;
      const retryAt = uow.now + getBackoffMs(task.details.failing?.count ?? 1, JOB_BACKOFF);
      const dueAt = task.dueAt === null ? null : Math.min(task.dueAt, retryAt);
      const details = { ...task.details, handlerPending: undefined };
      uow.saveRow("tasks", { ...appendAttempt(task, outcome, uow.now), dueAt, details });
    },
  };
}

function appendAttempt(task: Task, { outcome, detail }: AttemptOutcome, now: number): Task {
  const at = task.details.startedAt ?? now;
  return { ...task, log: [...task.log.slice(1 - MAX_LOGGED_ATTEMPTS), { at, ms: now - at, outcome, detail }] };
}

function recordAttemptOutcome(uow: UnitOfWork, running: Task, outcome: AttemptOutcome, endedAt: number): void {
  const order = findTaskOrder(uow, running);
  const task = appendAttempt(running, outcome, uow.now);
  if (outcome.outcome === "done") markDone(uow, task, order, outcome.result ?? null);
  else recordFailure(uow, task, outcome, endedAt);
  refreshOrderStatus(uow, order);
}

export function markDone(uow: UnitOfWork, task: Task, order: Order | undefined, result: string | null): void {
  const details = { originAt: task.details.originAt, everInDoubt: task.details.everInDoubt };
  updateTask(uow, task, { status: "done", result, message: null, dueAt: null, details });
  if (task.type !== "order.paid" || !order?.source) return;
  const bucket = DELIVERY_BUCKETS_MS.find((bound) => uow.now - task.createdAt <= bound);
  uow.incrementCounter(task.merchant, order.source, `delivery:${bucket}`);
}

type Failure = Exclude<AttemptOutcome, { outcome: "done" }>;

function recordFailure(uow: UnitOfWork, attempted: Task, failure: Failure, endedAt: number): void {
  const order = findTaskOrder(uow, attempted);
  const destination = findDestination(uow.config, attempted.merchant, attempted.destination);
  const { startedAt = endedAt, failing: previous } = attempted.details;
  const suspendedMs = getSuspendedMs(uow, attempted);
  const failing = previous ? { ...previous, count: previous.count + 1 } : { since: startedAt, count: 1, suspendedMs };
  const details = { ...attempted.details, failing };
  const guarantee = getEffectiveGuarantee(destination, details);
  // A transactional handler that did not commit has rolled back, so nothing is in doubt.
  if (failure.outcome === "in_doubt" && guarantee !== "transactional") {
    details.doubtSince ??= startedAt;
    details.everInDoubt = true;
    details.handlerPending = failure.handlerPending;
  }
  const task = { ...attempted, details };
  // Time spent paused or behind an open circuit does not count towards the retry period.
  const backoffMs = getRetryDelayMs(failing.since + suspendedMs - (failing.suspendedMs ?? 0), failing.count, uow.now);
  if (failure.outcome === "refused") {
    moveTaskToReview(uow, task, order, "failed", `The destination refused it. ${failure.detail}`);
  } else if (!canRetry(destination, details, uow.now)) {
    moveTaskToReview(uow, task, order, "unknown", `The outcome is unknown. ${failure.detail}`);
  } else if (backoffMs === undefined) {
    const status = details.doubtSince !== undefined && guarantee === "verify" ? "unknown" : "failed";
    moveTaskToReview(uow, task, order, status, `It was attempted for three days. ${failure.detail}`);
  } else {
    const delayMs = Math.max(backoffMs, Math.min(failure.retryAfterMs ?? 0, MAX_RETRY_AFTER_MS));
    const dueAt = destination && details.handlerPending ? getLateCallDeadline(task, destination) : endedAt + delayMs;
    uow.saveRow("tasks", { ...task, status: "pending", dueAt });
  }
}
