import type { Command } from "commander";
import type { ReconciledPayment, Reconciliation, Selection, StatementView } from "../../api/index.js";
import { TOTAL_NAMES } from "../../api/index.js";
import { loadMerchants } from "../../api/merchants.js";
import { createFieldError } from "../../validation/parse-input.js";
import {
  addCsvOptions,
  addZonedPeriodOptions,
  type CsvFlags,
  describeColumns,
  type PeriodFlags,
  parseCsvFlags,
  parsePeriodFlags,
  readInputFile,
} from "../csv-flags.js";
import { addReportOptions } from "../flags.js";
import { createTablePrinter } from "../format.js";
import { createAction, type Invocation } from "../invocation.js";
import { printNextCursor } from "../list.js";
import { printJson, printLines } from "../output.js";

interface ReconcileFlags extends CsvFlags, PeriodFlags {
  source?: string;
  currency?: string;
  statement?: string;
  rows?: Selection;
  limit?: number;
  after?: string;
}

type Totals = Reconciliation["totals"][number];

const splitCamelCase = (name: string): string => name.replace(/[A-Z]/g, " $&").toLowerCase();

export function defineCommand(command: Command): void {
  addZonedPeriodOptions(addReportOptions(command))
    .option("--source <name>", "only this source")
    .option("--currency <code>", "only this currency; also that of a statement without a currency column")
    .option("--statement <file>", "also compare with the provider's CSV; - reads standard input")
    .option("--rows <figure>", "list the payments behind a figure or finding, such as held or paidNotDelivered")
    .option("--limit <count>", "the maximum rows in each list, up to 1000 (default: 100)")
    .option("--after <cursor>", "with --rows, continue from an earlier page");
  addCsvOptions(command).action(createAction(runReconcile));
}

async function runReconcile({ paidonce, application, flags }: Invocation<ReconcileFlags>): Promise<void> {
  const { merchant, source, currency, limit, rows, after } = flags;
  const options = { ...parsePeriodFlags(flags), merchant, source, currency, limit };
  const statement = flags.statement === undefined ? undefined : readInputFile(flags.statement);
  if (rows && statement)
    throw createFieldError("invalid", ["--rows"], "lists our own payments, and takes no --statement");

  if (rows) {
    const page = await paidonce.reconcileRows(rows, { ...options, after });
    if (flags.json) return printJson(page);
    printPayments(page.data);
    return printNextCursor(page.next);
  }
  // One report for each merchant, unless the flags select one.
  const merchants = (merchant ?? source ?? statement) ? [merchant] : await loadMerchants(application);
  const reports: Reconciliation[] = [];
  for (const name of merchants)
    reports.push(await paidonce.reconcile({ ...options, ...parseCsvFlags(flags), merchant: name, statement }));
  if (reports.some(({ ok }) => !ok)) process.exitCode = 1;
  if (flags.json) return printJson(reports.length === 1 ? reports[0] : reports);
  for (const report of reports) printReport(report);
}

function printReport({ merchant, from, to, totals, statement, ok, ...findings }: Reconciliation): void {
  printLines(`Merchant ${merchant}, from ${from ?? "the start"} to ${to ?? "now"}`, "");
  if (totals.length === 0) printLines("No money was received.");
  else printTotals(totals);
  printFinding("Paid but not delivered", findings.paidNotDelivered, printPayments);
  printFinding("Delivered and then reversed", findings.deliveredThenReversed, printPayments);
  if (statement) printStatement(statement);
  if (ok) printLines("", "Nothing needs a look.");
}

function printStatement({ rows, matched, skipped, columns, ...findings }: StatementView): void {
  const skippedCounts = Object.entries(skipped).flatMap(([cause, count]) =>
    count > 0 ? `${count} ${splitCamelCase(cause)}` : [],
  );
  printLines("", `Statement columns: ${describeColumns(columns)}.`);
  const skippedText = skippedCounts.length > 0 ? ` Skipped: ${skippedCounts.join(", ")}.` : "";
  printLines(`Rows: ${rows}. Matched: ${matched}.${skippedText}`);
  const statementColumns = { LINE: "line", ID: "id", AMOUNT: "amount", CURRENCY: "currency" } as const;
  printFinding("Only in the statement", findings.onlyInStatement, createTablePrinter(statementColumns));
  printFinding("Only in paidonce", findings.onlyInPaidonce, printPayments);
  printFinding("Different", findings.different, createTablePrinter({ LINE: "line", ID: "id", DIFFERENCE: "detail" }));
}

function printFinding<Row>(
  title: string,
  { count, rows }: { count: number; rows: Row[] },
  printRows: (rows: Row[]) => void,
): void {
  if (count === 0) return;
  printLines("", `${title}: ${count}${count > rows.length ? ` (the first ${rows.length})` : ""}`);
  printRows(rows);
}

const printTotals = createTablePrinter<Totals>({
  SOURCE: "source",
  CURRENCY: "currency",
  PAYMENTS: (totals) => totals.received.payments,
  ...Object.fromEntries(
    TOTAL_NAMES.map((name) => [splitCamelCase(name).toUpperCase(), (totals: Totals) => totals[name].amount]),
  ),
});

const printPayments = createTablePrinter<ReconciledPayment>({
  SOURCE: "source",
  ID: "id",
  PAID: "paidAt",
  REFERENCE: ({ order, reference }) => order ?? reference,
  CURRENCY: "currency",
  RECEIVED: "received",
  REVERSED: "reversed",
  REASON: "reason",
});
