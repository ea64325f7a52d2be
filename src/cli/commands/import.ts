import { Argument, type Command } from "commander";
import { IMPORT_KIND_NAMES } from "../../api/import.js";
import { BadRows, type ImportKind, type ImportResult } from "../../api/index.js";
import { addCsvOptions, type CsvFlags, describeColumns, parseCsvFlags, readInputFile } from "../csv-flags.js";
import { addReportOptions } from "../flags.js";
import { createAction, type Invocation } from "../invocation.js";
import { printJson, printLines } from "../output.js";

type ImportFlags = CsvFlags & { source?: string; currency?: string; dryRun?: boolean };

export function defineCommand(command: Command): void {
  addReportOptions(command)
    .addArgument(new Argument("<kind>", "the kind of rows in the file").choices(IMPORT_KIND_NAMES))
    .argument("<file>", "- reads standard input")
    .option("--dry-run", "check and count, and write nothing")
    .option("--source <name>", "for a file without a source column")
    .option("--currency <code>", "for a file without a currency column");
  addCsvOptions(command).action(createAction(importFile));
}

async function importFile(
  { paidonce, scope, flags, printResult }: Invocation<ImportFlags>,
  kind: ImportKind,
  file: string,
): Promise<void> {
  const { source, currency, dryRun } = flags;
  const options = { ...parseCsvFlags(flags), ...scope, source, currency, dryRun };
  try {
    printResult(await paidonce.import(kind, readInputFile(file), options), printImport);
  } catch (error) {
    if (!(error instanceof BadRows)) throw error;
    const { added, problems, summary } = error;
    process.exitCode = 1;
    if (flags.json) return printJson({ added, problems });
    printRowMessages(problems);
    printLines(`${summary} Correct the file and import it again.`);
  }
}

function printImport(result: ImportResult): void {
  const { dryRun, rows, added, unchanged, skipped, notices, columns, ignoredColumns } = result;
  printLines(`Columns read: ${describeColumns(columns)}.`);
  if (ignoredColumns.length > 0) printLines(`Columns not read: ${ignoredColumns.join(", ")}.`);
  printRowMessages(notices);
  printLines(
    `Rows: ${rows}. ${dryRun ? "To add" : "Added"}: ${added}. Already there: ${unchanged}. Skipped by status: ${skipped}.`,
  );
  if (dryRun) printLines("This was a dry run. Nothing was written.");
}

function printRowMessages({ count, rows }: ImportResult["notices"]): void {
  for (const { line, message } of rows) printLines(`Line ${line}: ${message}`);
  if (count > rows.length) printLines(`And ${count - rows.length} more.`);
}
