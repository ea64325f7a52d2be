import type { Delivery, Handler } from "../../config/options.js";
import type { Task } from "../../domain/model/rows.js";
import { type AttemptOutcome, finishAttempt } from "../../domain/tasks/attempt.js";
import type { Command } from "../../domain/unit-of-work/command.js";
import type { ClaimedTask } from "../../engine/commit/task-claimer.js";
import type { AppContext } from "../../engine/context.js";
import { TransactionEndedError } from "../../store/store.js";
import { type Deadline, withDeadline } from "../../util/deadline.js";
import { getErrorMessage } from "../../util/log.js";
import { createDelivery, toResultText, truncateText } from "./content.js";
import { NotDone, Refused } from "./errors.js";
import type { LateCalls } from "./late-calls.js";

type AnyHandler = Handler<Delivery & { tx?: unknown }>;

function classifyError(error: unknown): AttemptOutcome {
  const detail = truncateText(getErrorMessage(error));
  if (error instanceof Refused || error instanceof TransactionEndedError) return { outcome: "refused", detail };
  return { outcome: error instanceof NotDone ? "not_done" : "in_doubt", detail };
}

/** `lateOutcome` is present if the handler call is still pending after its timeout. */
export type HandlerOutcome = AttemptOutcome & { lateOutcome?: Promise<AttemptOutcome> };

export function deliverToHandler(
  context: AppContext,
  handler: AnyHandler,
  task: Task,
  timeoutMs: number,
  lateCalls: LateCalls,
): Promise<HandlerOutcome> {
  let call: Promise<AttemptOutcome>;
  const callHandler = async (deadline: Deadline): Promise<AttemptOutcome> => {
    try {
      return { outcome: "done", result: toResultText(await handler(createDelivery(task, deadline))) };
    } catch (error) {
      return classifyError(error);
    }
  };
  const startCall = (deadline: Deadline): Promise<AttemptOutcome> => {
    call = callHandler(deadline);
    return call;
  };
  const handleTimeout = async (error: unknown): Promise<HandlerOutcome> => {
    const detail = getErrorMessage(error);
    const outcome = await lateCalls.addCall(task.key, call);
    if (!outcome) return { outcome: "in_doubt", detail, handlerPending: true, lateOutcome: call };
    return outcome.outcome === "done" ? outcome : { outcome: "in_doubt", detail };
  };
  return withDeadline(context.settings.clock, timeoutMs, startCall).catch(handleTimeout);
}

/** Runs the handler in the transaction that completes the task. Resolves to undefined once that has committed. */
export function deliverInTransaction(
  context: AppContext,
  handler: AnyHandler,
  { task, preloadCachedRows }: ClaimedTask,
  timeoutMs: number,
): Promise<AttemptOutcome | undefined> {
  const commitDelivery = async (deadline: Deadline): Promise<undefined> => {
    // `runHandler` sets `result` before `command` is applied.
    const outcome: AttemptOutcome = { outcome: "done" };
    const runHandler = async (tx: unknown): Promise<void> => {
      outcome.result = toResultText(await handler(Object.assign(createDelivery(task, deadline), { tx })));
    };
    const finish = finishAttempt(task, outcome, preloadCachedRows);
    const command: Command = {
      ...finish,
      apply(uow) {
        if (!finish.apply(uow)) throw new NotDone("Another worker has claimed the task.");
      },
    };
    try {
      await context.execute(command, { transaction: { runHandler, signal: deadline.signal, timeoutMs } });
    } catch (error) {
      // The transaction has ended, possibly while the handler is still running.
      deadline.abort(error as Error);
      throw error;
    }
  };
  return withDeadline(context.settings.clock, timeoutMs, commitDelivery).catch(classifyError);
}
