import { pipeline } from "node:stream/promises";
import { Argument, type Command, Option } from "commander";
import { EXPORT_TABLE_NAMES, type ExportOptions } from "../../api/export.js";
import type { ScannableTable } from "../../api/index.js";
import {
  addZonedPeriodOptions,
  createDecimalOption,
  createSeparatorOption,
  type PeriodFlags,
  parsePeriodFlags,
} from "../csv-flags.js";
import { addConfigOption } from "../flags.js";
import { createAction, type Invocation } from "../invocation.js";

export function defineCommand(command: Command): void {
  addZonedPeriodOptions(addConfigOption(command))
    .addArgument(new Argument("<table>", "the table to export").choices(EXPORT_TABLE_NAMES))
    .option("--merchant <name>", 'the merchant (default: "default")')
    .option("--source <name>", "only this source's payments")
    .addOption(new Option("--format <name>", '(default: "csv")').choices(["csv", "jsonl"]))
    .addOption(createSeparatorOption())
    .addOption(createDecimalOption())
    .action(createAction(exportTable));
}

function exportTable(
  { paidonce, flags }: Invocation<PeriodFlags & ExportOptions>,
  table: ScannableTable,
): Promise<void> {
  return pipeline(paidonce.export(table, { ...flags, ...parsePeriodFlags(flags) }), process.stdout).catch(
    (error: NodeJS.ErrnoException) => (error.code === "EPIPE" ? undefined : Promise.reject(error)),
  );
}
