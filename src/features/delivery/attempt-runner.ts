import type { Destination } from "../../config/destinations.js";
import type { Task } from "../../domain/model/rows.js";
import type { AttemptOutcome } from "../../domain/tasks/attempt.js";
import type { ClaimedTask } from "../../engine/commit/task-claimer.js";
import type { AppContext } from "../../engine/context.js";
import { withDeadline } from "../../util/deadline.js";
import { getErrorMessage } from "../../util/log.js";
import { toResultText } from "./content.js";
import type { LateCalls } from "./late-calls.js";
import { deliverInTransaction, deliverToHandler, type HandlerOutcome } from "./to-handler.js";
import { deliverToUrl, requestVerification } from "./to-url.js";

const OUTCOME_WRITE_MARGIN_MS = 1000;

/** Makes one attempt. Resolves to undefined if a `transactional` handler has committed its own outcome. */
export async function runAttempt(
  context: AppContext,
  destination: Destination,
  claimed: ClaimedTask,
  lateCalls: LateCalls,
): Promise<HandlerOutcome | undefined> {
  const { task } = claimed;
  const { target, verify, guarantee } = destination;
  if (verify && task.details.doubtSince !== undefined) {
    const outcome = await verifyDelivery(context, verify, task.key, getTimeoutMs(context, destination, task));
    if (outcome) return outcome;
  }
  const timeoutMs = getTimeoutMs(context, destination, task);
  // After a long stall, another worker may hold the lease.
  if (timeoutMs <= 0) return { outcome: "not_done", detail: "The lease expired before the attempt began." };
  if (target === "log") return { outcome: "done", result: "logged" };
  if (typeof target !== "function") return deliverToUrl(context.settings, target, task, timeoutMs);
  if (guarantee === "transactional") return deliverInTransaction(context, target, claimed, timeoutMs);
  return deliverToHandler(context, target, task, timeoutMs, lateCalls);
}

/** An attempt ends `OUTCOME_WRITE_MARGIN_MS` before its lease expires, however late it starts. */
function getTimeoutMs({ now }: AppContext, { timeoutMs }: Destination, task: Task): number {
  return Math.min(timeoutMs, (task.dueAt as number) - now() - OUTCOME_WRITE_MARGIN_MS);
}

/** Resolves to undefined if the destination reports that the task is neither done nor running. */
async function verifyDelivery(
  { settings }: AppContext,
  verify: NonNullable<Destination["verify"]>,
  key: string,
  timeoutMs: number,
): Promise<AttemptOutcome | undefined> {
  try {
    const response = (await (typeof verify === "function"
      ? withDeadline(settings.clock, timeoutMs, ({ signal }) => verify({ key, signal }))
      : requestVerification(settings, verify, key, timeoutMs))) as { done?: unknown; result?: unknown } | null;
    if (response?.done === false) return undefined;
    if (response?.done !== true) throw new Error("the response has no boolean `done`");
    return { outcome: "done", result: toResultText(response.result), detail: "confirmed by `verify`" };
  } catch (error) {
    return { outcome: "in_doubt", detail: `The verify call failed: ${getErrorMessage(error)}` };
  }
}
