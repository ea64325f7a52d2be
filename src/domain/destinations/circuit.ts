// The transitions of a destination's circuit breaker. They are stored, so that replicas and serverless invocations
// share one failure count and one probe.

import { getBackoffMs } from "../../util/backoff.js";
import { MINUTE_MS } from "../../util/time.js";
import type { Circuit, DestinationState, OpenCircuit } from "../model/destination.js";
import type { Task } from "../model/task.js";
import type { Command } from "../unit-of-work/command.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { ALL_MERCHANTS, getDestinationState } from "./state.js";

const FAILURE_THRESHOLD = 5;
const PROBE_BACKOFF = { initialMs: 1000, maxMs: MINUTE_MS };
/** For failures that open a review, since each further probe may open another. */
const REVIEW_PROBE_BACKOFF = { initialMs: 2000, maxMs: 10 * MINUTE_MS };
const MAX_JITTER = 0.25;

export interface CircuitFailure {
  /** The task as it was claimed. */
  task: Task;
  opensReview: boolean;
  retryAfterMs?: number;
}

export function getCircuit(uow: UnitOfWork, destination: string): Circuit | null {
  return uow.findRow("destination", ALL_MERCHANTS, destination)?.circuit ?? null;
}

/** Whether `circuit` is open and no probe is due. */
export function isCircuitBlocking(circuit: Circuit | null, now: number): boolean {
  return circuit?.open !== undefined && now < circuit.open.probeAt;
}

/** The part of the open period that `suspendedMs` does not include yet. A pause counts its own time. */
function getUncountedMs({ pausedAt }: DestinationState, open: OpenCircuit, now: number): number {
  return Math.max((pausedAt ?? now) - open.countedUntil, 0);
}

/**
 * If the circuit is open, makes the claimed `task` its only probe until the lease ends. The time since the previous probe
 * counts towards the three-day limit of this task, and of no other.
 */
export function reserveProbe(uow: UnitOfWork, task: Task): Task {
  const state = uow.findRow("destination", ALL_MERCHANTS, task.destination);
  if (!state?.circuit?.open) return task;
  const { open: previous, failureCount } = state.circuit;
  const elapsedMs = getUncountedMs(state, previous, uow.now);
  const probe = { probeAt: task.dueAt as number, probeCount: previous.probeCount + 1, probeKey: task.key };
  const circuit = { failureCount, open: { since: previous.since, ...probe, countedUntil: uow.now } };
  uow.saveRow("destinations", { ...state, suspendedMs: state.suspendedMs + elapsedMs, circuit });
  const { failing } = task.details;
  if (!failing) return task;
  const suspendedMs = (failing.suspendedMs ?? 0) + elapsedMs;
  return { ...task, details: { ...task.details, failing: { ...failing, suspendedMs } } };
}

/** The jitter comes from the task's key, which is a hash, because a command must be deterministic. */
function getProbeDelayMs({ task, opensReview, retryAfterMs = 0 }: CircuitFailure, probeCount: number): number {
  const backoff = opensReview ? REVIEW_PROBE_BACKOFF : PROBE_BACKOFF;
  const jitter = (MAX_JITTER * Number.parseInt(task.key.slice(-4), 16)) / 0xffff;
  const backoffMs = Math.round(getBackoffMs(probeCount + 1, backoff) * (1 - jitter));
  return Math.max(backoffMs, Math.min(retryAfterMs, backoff.maxMs));
}

function getCircuitAfterFailure(circuit: Circuit | null, failure: CircuitFailure, now: number): Circuit | null {
  if (circuit?.open) {
    const { probeKey, ...open } = circuit.open;
    if (probeKey !== failure.task.key) return circuit;
    return { ...circuit, open: { ...open, probeAt: now + getProbeDelayMs(failure, open.probeCount) } };
  }
  // Each task counts once, so a task that always fails cannot open the circuit.
  if (failure.task.details.failing) return circuit;
  const failureCount = (circuit?.failureCount ?? 0) + 1;
  if (failureCount < FAILURE_THRESHOLD) return { failureCount };
  const open = { since: now, probeAt: now + getProbeDelayMs(failure, 0), probeCount: 0, countedUntil: now };
  return { failureCount, open };
}

function createCircuitCommand(
  destination: string,
  update: (state: DestinationState, now: number) => DestinationState,
): Command<void> {
  return {
    deliveryPhase: "outcome",
    prefetch: (uow) => void uow.prefetchRows("destination", ALL_MERCHANTS, destination),
    apply(uow) {
      const state = getDestinationState(uow, ALL_MERCHANTS, destination);
      const updated = update(state, uow.now);
      if (updated.circuit !== state.circuit) uow.saveRow("destinations", updated);
    },
  };
}

export function recordCircuitFailure(failure: CircuitFailure): Command<void> {
  return createCircuitCommand(failure.task.destination, (state, now) => ({
    ...state,
    circuit: getCircuitAfterFailure(state.circuit, failure, now),
  }));
}

/** Closes the circuit and resets its failure count. */
export function closeCircuit(destination: string): Command<void> {
  return createCircuitCommand(destination, (state, now) => {
    const open = state.circuit?.open;
    return { ...state, suspendedMs: state.suspendedMs + (open ? getUncountedMs(state, open, now) : 0), circuit: null };
  });
}
