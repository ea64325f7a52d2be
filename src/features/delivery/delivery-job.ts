import { getCircuit } from "../../domain/destinations/circuit.js";
import { JOB_BACKOFF } from "../../domain/jobs/lease.js";
import type { Task } from "../../domain/model/rows.js";
import {
  type AttemptOutcome,
  claimTask,
  finishAttempt,
  finishLateCall,
  type TaskId,
} from "../../domain/tasks/attempt.js";
import type { Command } from "../../domain/unit-of-work/command.js";
import { type ClaimedTask, toClaimedTask } from "../../engine/commit/task-claimer.js";
import type { AppContext } from "../../engine/context.js";
import type { JobHandler } from "../../engine/jobs/worker-pool.js";
import { getBackoffMs } from "../../util/backoff.js";
import { withSpan } from "../../util/tracing.js";
import { runAttempt } from "./attempt-runner.js";
import type { CircuitBreaker } from "./circuit-breaker.js";
import { LateCalls } from "./late-calls.js";
import { SlowStart } from "./slow-start.js";

/** About a minute in all, which outlasts a failover. An outcome that cannot be recorded leaves the task in doubt. */
const MAX_OUTCOME_WRITE_ATTEMPTS = 7;
const DONE: AttemptOutcome = { outcome: "done" };

/** Delivers the tasks of one destination. Each destination has its own worker pool, so a slow one delays no other. */
export function createDeliveryHandler(context: AppContext, breaker: CircuitBreaker): JobHandler<ClaimedTask> {
  const { destination } = breaker;
  const { name, guarantee } = destination;
  const { log, background } = context;
  const slowStart = guarantee === "manual" ? new SlowStart(context.now) : undefined;
  const lateCalls = new LateCalls();
  const claimOptions = { destination: name, hasLateCall: (key: string) => lateCalls.hasCall(key) };

  async function executeWithRetries(command: Command): Promise<void> {
    for (let attemptCount = 1; ; attemptCount++) {
      try {
        return void (await context.execute(command));
      } catch (error) {
        if (
          attemptCount === MAX_OUTCOME_WRITE_ATTEMPTS ||
          !(await background.sleep(getBackoffMs(attemptCount, JOB_BACKOFF)))
        )
          throw error;
      }
    }
  }

  async function recordLateOutcome(task: Task, outcome: AttemptOutcome): Promise<void> {
    const detail = `After the timeout: ${outcome.detail ?? "the handler returned"}`;
    await executeWithRetries(finishLateCall(task, { ...outcome, detail }));
    if (outcome.outcome === "done") await breaker.updateCircuit(task, outcome);
  }

  function logOutcome(task: Task, { outcome, detail }: AttemptOutcome): void {
    const fields = { destination: name, type: task.type, order: task.message?.order?.reference, key: task.key };
    if (outcome === "done") return log.info(fields, "delivered");
    // A handler's own error may contain the buyer's data, so it stays in the task's log.
    const safeDetail = typeof destination.target === "function" ? undefined : detail;
    const next = "`paidonce why` with the order's reference says what to do";
    log.warn({ ...fields, attempt: task.attempts, outcome, detail: safeDetail, next }, "not delivered");
  }

  return {
    get concurrency() {
      if (breaker.isOpen) return 1;
      const limit = guarantee === "transactional" ? context.store.maxTransactions : slowStart?.limit;
      return Math.min(destination.concurrency, limit ?? Infinity);
    },

    getBlockedUntil: () => breaker.loadBlockedUntil(),

    async claim(id) {
      if (breaker.blockedUntil !== undefined) return undefined;
      const command = claimTask(id as TaskId, claimOptions);
      const { claimed, circuit } = await context.execute({
        ...command,
        apply(uow) {
          const task = command.apply(uow);
          return { claimed: task && toClaimedTask(uow, task), circuit: getCircuit(uow, name) };
        },
      });
      breaker.setCircuit(circuit);
      return claimed;
    },

    async run(claimed, releaseSlot) {
      const { task, preloadCachedRows } = claimed;
      const attributes = { "paidonce.destination": name, "paidonce.task": task.key, "paidonce.attempt": task.attempts };
      const inFlightCount = slowStart?.beginAttempt() ?? 0;
      const outcome = await withSpan("paidonce.deliver", attributes, task.details.trace, () =>
        runAttempt(context, destination, claimed, lateCalls),
      );
      const isCircuitFailure = outcome?.outcome === "in_doubt" || outcome?.outcome === "not_done";
      slowStart?.endAttempt(inFlightCount, isCircuitFailure && !task.details.failing);
      const taskWrite = outcome && executeWithRetries(finishAttempt(task, outcome, preloadCachedRows));
      // The next outcome corrects a circuit that could not be written.
      const circuitWrite = breaker.updateCircuit(task, outcome ?? DONE)?.catch(() => {});
      // A failure keeps its slot until it is stored, so that no task is claimed past a circuit that it opens.
      if (!isCircuitFailure) releaseSlot();
      void outcome?.lateOutcome?.then(async (lateOutcome) => {
        await Promise.allSettled([taskWrite]);
        if (!background.signal.aborted) await background.track(recordLateOutcome(task, lateOutcome));
      });
      await (circuitWrite ? Promise.all([taskWrite, circuitWrite]) : taskWrite);
      logOutcome(task, outcome ?? DONE);
    },
  };
}
