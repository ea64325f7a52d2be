import type { Command } from "commander";
import { getLastAttemptError } from "../../api/format.js";
import type { TaskView } from "../../api/schemas/records.js";
import { findTasksByReferenceOrKey, type ReviewedTask } from "../../api/tasks.js";
import { PaidOnceError } from "../../util/errors.js";
import { addReportOptions } from "../flags.js";
import { createTablePrinter, formatTime, printFields, printSection } from "../format.js";
import { addSubcommand, type Invocation } from "../invocation.js";
import { addListCommand, addPeriodOptions, createListAction } from "../list.js";
import { printLines } from "../output.js";
import { addResolutionOptions, type ResolutionFlags, resolveReviews, toCommandName } from "./reviews.js";

export function defineCommand(group: Command): void {
  addReportOptions(group);
  addPeriodOptions(addListCommand(group))
    .option("--status <status>", "pending, running, done, unknown, failed or cancelled")
    .action(createListAction("tasks", (paidonce, options) => paidonce.tasks.list(options), printTasks));
  addSubcommand(group, "show <order-or-key>", "show a task, or an order's tasks, with each attempt", showTasks);
  const descriptions = { retry: "retry failed or in-doubt tasks", mark_done: "mark failed or in-doubt tasks as done" };
  for (const action of ["retry", "mark_done"] as const) {
    const usage = `${toCommandName(action)} <order-or-key...>`;
    const resolve = async (invocation: Invocation<ResolutionFlags>, names: string[]) =>
      resolveReviews(invocation, action, await findTaskReviews(invocation, names));
    addResolutionOptions(addSubcommand(group, usage, descriptions[action], resolve), action);
  }
}

async function showTasks({ application, scope, printResult }: Invocation, name: string): Promise<void> {
  printResult({ data: await findTasksByReferenceOrKey(application, name, scope) }, ({ data }) => {
    if (data.length === 0) printLines("This order has no tasks.");
    for (const task of data) {
      if (task !== data[0]) printLines("");
      printTask(task);
    }
  });
}

/** A task is changed only through its review, so that a pending, running or done task cannot be sent twice. */
async function findTaskReviews({ application, scope }: Invocation, names: string[]): Promise<string[]> {
  const reviewIds: string[] = [];
  for (const name of names) {
    const tasks = await findTasksByReferenceOrKey(application, name, scope);
    const openReviews = tasks.flatMap(({ review }) => review ?? []);
    if (openReviews.length === 0) {
      const states = tasks.map(({ destination, status }) => `its task for ${destination} is ${status}`).join(", ");
      const message = `${name} has no task that failed or is in doubt${states && `: ${states}`}. Nothing was done.`;
      throw new PaidOnceError("conflict", message);
    }
    reviewIds.push(...openReviews);
  }
  return reviewIds;
}

export const printTasks = createTablePrinter<TaskView>({
  TASK: "key",
  TYPE: "type",
  ORDER: "order",
  DESTINATION: "destination",
  STATUS: "status",
  ATTEMPTS: "attempts",
  CREATED: (task) => formatTime(task.createdAt),
  RESULT: (task) => task.result ?? getLastAttemptError(task),
});

const printAttempts = createTablePrinter<TaskView["log"][number]>({
  ATTEMPT: (attempt) => formatTime(attempt.at),
  DURATION: (attempt) => `${attempt.ms} ms`,
  OUTCOME: "outcome",
  DETAIL: "detail",
});

function printTask(task: ReviewedTask): void {
  printFields({
    Task: task.key,
    Type: task.type,
    Order: task.order,
    Destination: task.destination,
    Status: task.status,
    "Ever in doubt": task.everInDoubt && "yes",
    Review: task.review,
    Result: task.result,
    Created: formatTime(task.createdAt),
    "Next attempt": formatTime(task.nextAttemptAt),
  });
  printSection(task.log, printAttempts);
}
