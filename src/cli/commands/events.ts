import type { Command } from "commander";
import type { EventView } from "../../api/schemas/records.js";
import { addReportOptions } from "../flags.js";
import { createTablePrinter, formatTime, printFields } from "../format.js";
import { addSubcommand, type Invocation } from "../invocation.js";
import { addListCommand, addPeriodOptions, createListAction } from "../list.js";
import { printLines } from "../output.js";

export function defineCommand(group: Command): void {
  addReportOptions(group);
  addPeriodOptions(addListCommand(group))
    .option("--status <status>", "received, processing, completed or error")
    .action(createListAction("events", (paidonce, options) => paidonce.events.list(options), printEvents));
  addSubcommand(group, "show <source> <key...>", "show an event with its body", showEvent);
}

async function showEvent({ paidonce, scope, printResult }: Invocation, source: string, words: string[]): Promise<void> {
  // A key is `<payment id> <event id>`. If the payment id is empty, an unquoted key loses its leading space.
  const pasted = words.join(" ");
  const key = pasted.includes(" ") ? pasted : ` ${pasted}`;
  printResult(await paidonce.events.get(source, key, scope), (event) => {
    printFields({
      Event: event.key,
      Source: event.source,
      Type: event.type,
      Status: event.status,
      Note: event.note,
      Payment: event.payment,
      Repeats: event.repeats,
      Received: formatTime(event.receivedAt),
    });
    printLines("");
    for (const line of (event.body ?? "Its body is no longer stored.").split(/\r?\n/)) printLines(line);
  });
}

const printEvents = createTablePrinter<EventView>({
  SOURCE: "source",
  EVENT: "key",
  TYPE: (event) => event.type || null,
  STATUS: "status",
  PAYMENT: "payment",
  REPEATS: "repeats",
  RECEIVED: (event) => formatTime(event.receivedAt),
});
