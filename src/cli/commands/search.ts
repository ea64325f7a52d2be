import type { Command } from "commander";
import type { SearchView } from "../../api/schemas/diagnosis.js";
import { addReportOptions } from "../flags.js";
import { formatBalances, formatExpectedAmount, formatPaymentAmount } from "../format.js";
import { createAction, type Invocation } from "../invocation.js";
import { printLines, printTable } from "../output.js";

export function defineCommand(command: Command): void {
  addReportOptions(command).argument("<text>").action(createAction(runSearch));
}

async function runSearch({ paidonce, scope, printResult }: Invocation, text: string): Promise<void> {
  const matches = await paidonce.search(text, scope);
  const rows = toRows(matches);
  if (rows.length === 0) process.exitCode = 1;
  printResult(matches, ({ more }) => {
    if (rows.length === 0) printLines("Nothing matches exactly. `paidonce why` also asks the providers.");
    else printTable(["KIND", "SOURCE", "ID", "STATUS", "AMOUNT", "RECORDED"], rows);
    if (more) printLines("More payments match than are shown.");
  });
}

function toRows({ orders, payments, reviews, wallets, events }: SearchView): unknown[][] {
  return [
    ...orders.map((row) => ["order", null, row.reference, row.status, formatExpectedAmount(row), row.createdAt]),
    ...payments.map((row) => ["payment", row.source, row.id, row.status, formatPaymentAmount(row), row.createdAt]),
    ...reviews.map((row) => ["review", row.source, row.id, `${row.status} ${row.reason}`, null, row.createdAt]),
    ...wallets.map((row) => ["wallet", null, row.id, null, formatBalances(row), null]),
    ...events.map((row) => ["event", row.source, row.key, row.status, null, row.receivedAt]),
  ];
}
