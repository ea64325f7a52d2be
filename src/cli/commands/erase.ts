import type { Command } from "commander";
import { createFieldError } from "../../validation/parse-input.js";
import { addReportOptions } from "../flags.js";
import { createAction, type Invocation } from "../invocation.js";
import { printLines, printTable } from "../output.js";

interface EraseFlags {
  source?: string;
  note?: string;
  dryRun?: boolean;
}

const NOT_ERASED_NOTES = [
  "Not reached:",
  "- what you put in an order's reference, an offer's data, a wallet's id or a note, and what a destination answered",
  "- events and orders that neither belong to these payments nor spell out the address, and unsent event.other messages",
  "- backups, PostgreSQL's dead rows and WAL, your destinations and the provider",
];

export function defineCommand(command: Command): void {
  addReportOptions(command)
    .argument("<buyer>")
    .option("--source <name>", "the source of the payment whose id is given")
    .option("--note <text>", "why, for the audit trail; it must not name the buyer")
    .option("--dry-run", "show what would be removed, and write nothing")
    .action(createAction(eraseBuyer));
}

async function eraseBuyer(invocation: Invocation<EraseFlags>, buyer: string): Promise<void> {
  const { paidonce, scope, flags, printResult } = invocation;
  const { source, note, dryRun: preview } = flags;
  if (source === undefined && !buyer.includes("@"))
    throw createFieldError("invalid", ["buyer"], "must be an e-mail address. For a payment's id, add --source.");
  const selector = source === undefined ? { email: buyer } : { source, id: buyer };
  const erased = await paidonce.payments.erase(selector, { ...scope, note, preview });
  const { payments, orders, ordersKept, messages, bodies } = erased;
  const found = payments.length + orders.length + ordersKept.length + bodies > 0;
  if (!found || ordersKept.length > 0) process.exitCode = 1;
  printResult(erased, () => {
    if (!found) return printLines("Nothing holds this address. It may have been erased already.");
    const rows = payments.map(({ source, id, order }) => [source, id, order]);
    if (rows.length > 0) printTable(["SOURCE", "PAYMENT", "ORDER"], rows);
    const counts = `payments: ${payments.length}, orders' data: ${orders.length}, unsent messages: ${messages}, raw bodies: ${bodies}`;
    printLines(preview ? `Would erase (${counts}). Nothing was written.` : `Erased (${counts}).`, ...NOT_ERASED_NOTES);
    if (ordersKept.length === 0) return;
    printLines(
      `- the data of these orders, which may still have a message to deliver: ${ordersKept.join(", ")}`,
      "  Once one is delivered or cancelled, erase again, by its payment's id if it has one.",
    );
  });
}
