import type { Command } from "commander";
import type { DestinationView } from "../../api/destinations.js";
import { addNoteOption, addReportOptions } from "../flags.js";
import { createTablePrinter, formatTime } from "../format.js";
import { addSubcommand, createAction, type Invocation } from "../invocation.js";
import { addListCommand } from "../list.js";
import { printLines } from "../output.js";

const DESCRIPTIONS = {
  pause: "start no more deliveries to it; its tasks stay pending",
  resume: "end its pause, close its circuit, and make its pending tasks due now",
};

export function defineCommand(group: Command): void {
  addReportOptions(group, "only this merchant's tasks (default: all merchants)");
  addListCommand(group, "list them, each with its status and backlog").action(createAction(listDestinations));
  for (const action of ["pause", "resume"] as const) {
    const applyAction = async ({ paidonce, scope, flags, printResult }: Invocation<{ note?: string }>, name: string) =>
      printResult(await paidonce.destinations[action](name, { ...scope, note: flags.note }), (destination) =>
        printDestinations([destination]),
      );
    addNoteOption(addSubcommand(group, `${action} <name>`, DESCRIPTIONS[action], applyAction));
  }
}

async function listDestinations({ paidonce, scope, printResult }: Invocation): Promise<void> {
  printResult(await paidonce.destinations.list(scope), ({ data }) =>
    data.length > 0 ? printDestinations(data) : printLines("No destinations."),
  );
}

export const printDestinations = createTablePrinter<DestinationView>({
  DESTINATION: "name",
  GUARANTEE: "guarantee",
  STATUS: ({ status, pausedMerchants }) =>
    status !== "paused" && pausedMerchants.length > 0 ? `${status}; paused for ${pausedMerchants.join(", ")}` : status,
  SINCE: (destination) => formatTime(destination.pausedAt ?? destination.circuitOpenedAt),
  BACKLOG: (destination) => destination.backlog.count,
  OLDEST: (destination) => formatTime(destination.backlog.oldestAt),
});
