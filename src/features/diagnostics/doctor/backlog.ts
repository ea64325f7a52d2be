import { ALL_MERCHANTS } from "../../../domain/destinations/state.js";
import type { DestinationState } from "../../../domain/model/destination.js";
import type { AppContext } from "../../../engine/context.js";
import { countByStatus } from "../../../store/queries/counts.js";
import { findDestinationStates } from "../../../store/queries/destinations.js";
import { findTasks } from "../../../store/queries/find.js";
import { findNextJobs, findNonEmptyQueues } from "../../../store/queries/jobs.js";
import { formatResumeCommand, getDestinationStatus } from "../../delivery/status.js";
import { formatTimestamp } from "../format.js";
import { type Check, createFinding, createNote, createOkCheck } from "./check.js";

const OVERDUE_MS = 10 * 60_000;

export async function checkBacklog(context: AppContext): Promise<Check[]> {
  const checks: Check[] = [];
  const { store, settings, config } = context;
  const states = (await findDestinationStates(store)).filter(({ name }) => settings.destinations.has(name));
  for (const { kind, name: destination } of await findNonEmptyQueues(store)) {
    if (kind !== "delivery") continue;
    const problem = await describeQueueProblem(context, destination, states);
    if (problem) checks.push(createFinding("tasks", problem));
  }
  if (checks.length === 0) checks.push(createOkCheck("tasks", "No task is overdue."));
  checks.push(...states.flatMap(checkDestinationState));
  for (const merchant of new Set(config.sources.values().map((source) => source.merchant))) {
    const { count, oldestAt } = await countByStatus(store, "reviews", merchant, "open");
    if (oldestAt === null) continue;
    const detail = `Merchant ${merchant} has ${count} open, the oldest since ${formatTimestamp(oldestAt)}.`;
    checks.push(createNote("reviews", detail));
  }
  return checks;
}

function checkDestinationState({ name, merchant, pausedAt, circuit }: DestinationState): Check[] {
  const checkName = `destinations.${name}`;
  const onlyMerchant = merchant === ALL_MERCHANTS ? undefined : merchant;
  const command = formatResumeCommand(name, onlyMerchant);
  if (pausedAt !== null) {
    const scope = onlyMerchant === undefined ? "" : ` for merchant ${onlyMerchant}`;
    const detail = `It has been paused${scope} since ${formatTimestamp(pausedAt)}. Its tasks wait for ${command}.`;
    return [createNote(checkName, detail)];
  }
  if (!circuit?.open) return [];
  const { since, probeAt } = circuit.open;
  const detail = `Its circuit has been open since ${formatTimestamp(since)}, after ${circuit.failureCount} consecutive failures. Its tasks wait, and one is tried from ${formatTimestamp(probeAt)}. Fix the destination; ${command} then releases them at once.`;
  return [createFinding(checkName, detail)];
}

/** Inspects only the task at the head of the destination's queue. */
async function describeQueueProblem(
  { store, now }: AppContext,
  destination: string,
  states: readonly DestinationState[],
): Promise<string | undefined> {
  const [next] = await findNextJobs(store, "delivery", destination, 1);
  if (!next || getDestinationStatus(states, destination, next.merchant).status !== "active") return undefined;
  if (now() - next.dueAt > OVERDUE_MS)
    return `A task for ${destination} has been due since ${formatTimestamp(next.dueAt)}. Check that \`paidonce serve\`, start() or runDue() runs and keeps up.`;
  const task = (await findTasks(store, next.merchant, [next.subject])).find(({ key }) => key === next.key);
  const since = task?.details.failing?.since;
  if (since === undefined) return undefined;
  return `A task for ${destination} has been failing since ${formatTimestamp(since)}, and is being retried. \`paidonce tasks show ${next.key}\` gives the cause.`;
}
