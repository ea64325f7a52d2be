import type { Destination } from "../../config/destinations.js";
import { closeCircuit, isCircuitBlocking, recordCircuitFailure } from "../../domain/destinations/circuit.js";
import { ALL_MERCHANTS } from "../../domain/destinations/state.js";
import type { Circuit } from "../../domain/model/destination.js";
import type { Task } from "../../domain/model/rows.js";
import type { AttemptOutcome } from "../../domain/tasks/attempt.js";
import type { AppContext } from "../../engine/context.js";
import { findCircuit } from "../../store/queries/destinations.js";

/**
 * One process's view of a destination's circuit. The stored circuit decides each claim. With this cache a healthy
 * destination needs no write, and an open circuit gets no claims that it would reject.
 */
export class CircuitBreaker {
  private circuit: Circuit | null = null;
  /** Whether this process has recorded a failure since its last success. `circuit` may not include it yet. */
  private hasFailed = false;

  constructor(
    private readonly context: AppContext,
    readonly destination: Destination,
  ) {}

  get isOpen(): boolean {
    return this.circuit?.open !== undefined;
  }

  /** The time before which no task can be claimed. Undefined if one can be claimed now. */
  get blockedUntil(): number | undefined {
    return isCircuitBlocking(this.circuit, this.context.now()) ? this.circuit?.open?.probeAt : undefined;
  }

  /** Caches a circuit that was read from or written to the database. */
  setCircuit(circuit: Circuit | null): void {
    this.circuit = circuit;
  }

  /** Reloads an open circuit, since another process may have closed it. */
  async loadBlockedUntil(): Promise<number | undefined> {
    if (this.isOpen) this.circuit = await findCircuit(this.context.store, this.destination.name);
    return this.blockedUntil;
  }

  /** Returns undefined if there is nothing to write. A refusal shows that the destination is up, so it is no failure. */
  updateCircuit(task: Task, outcome: AttemptOutcome): Promise<void> | undefined {
    if (outcome.outcome === "not_done" || outcome.outcome === "in_doubt") {
      this.hasFailed = true;
      const opensReview = outcome.outcome === "in_doubt" && this.destination.guarantee === "manual";
      return this.context.execute(recordCircuitFailure({ task, opensReview, retryAfterMs: outcome.retryAfterMs }));
    }
    if (!this.hasFailed && !this.circuit) return undefined;
    this.hasFailed = false;
    return this.context.execute(closeCircuit(task.destination));
  }
}

/** Creates a breaker for each destination, and updates it with what each commit read or wrote. */
export function createCircuitBreakers(context: AppContext): Iterable<CircuitBreaker> {
  const { settings, jobs, log } = context;
  const breakers = new Map(
    settings.destinations.values().map((destination) => [destination.name, new CircuitBreaker(context, destination)]),
  );
  jobs.onCommit(({ changes, claimedTasks }) => {
    for (const { task, circuit } of claimedTasks) breakers.get(task.destination)?.setCircuit(circuit);
    for (const { table, before, after } of changes) {
      if (table !== "destinations" || after?.merchant !== ALL_MERCHANTS) continue;
      const { name: destination, circuit } = after;
      breakers.get(destination)?.setCircuit(circuit);
      if (before?.circuit?.open === circuit?.open) continue;
      if (!before?.circuit?.open) log.warn({ destination, failures: circuit?.failureCount }, "circuit opened");
      if (!circuit?.open) log.info({ destination }, "circuit closed");
      jobs.drainBacklog("delivery", destination);
    }
  });
  return breakers.values();
}
