import { createReadStream } from "node:fs";
import { type Command, Option } from "commander";
import { z } from "zod";
import { PaidOnceError } from "../util/errors.js";
import {
  type CsvOptions,
  csvOptionsSchema,
  DECIMAL_MARKS,
  type ListOptionStrings,
  parseListOptions,
  resolveTimeZone,
  SEPARATORS,
} from "../validation/csv-options.js";
import { parseInput } from "../validation/parse-input.js";

export type CsvFlags = Omit<CsvOptions, keyof ListOptionStrings> & ListOptionStrings;

export interface PeriodFlags {
  from?: string;
  to?: string;
  timeZone?: string;
}

export const createSeparatorOption = (): Option =>
  new Option("--separator <name>", "the cell separator").choices(Object.keys(SEPARATORS));
export const createDecimalOption = (): Option =>
  new Option("--decimal <name>", "the decimal mark").choices(Object.keys(DECIMAL_MARKS));
const joinRepeated = (value: string, previous?: string): string =>
  previous === undefined ? value : `${previous},${value}`;

/** The library's `CsvOptions`, under the same names. */
export function addCsvOptions(command: Command): Command {
  return command
    .optionsGroup("Reading CSV (needed only if the format is ambiguous):")
    .option("--columns <field=header,...>", "map a field to a column; an empty header ignores the field", joinRepeated)
    .addOption(createSeparatorOption())
    .addOption(createDecimalOption())
    .addOption(new Option("--date-order <order>", "the order of day, month and year").choices(["dmy", "mdy"]))
    .option("--time-zone <name>", "the zone of times without an offset, such as Europe/Madrid")
    .option("--encoding <name>", 'such as windows-1252 (default: "utf-8")')
    .option("--statuses <word,...>", "read only the rows with these statuses", joinRepeated);
}

export function addZonedPeriodOptions(command: Command): Command {
  return command
    .option("--from <time>", "the period's start: an ISO 8601 time, or a date")
    .option("--to <time>", "the period's end (exclusive)");
}

export const parseCsvFlags = (flags: CsvFlags): CsvOptions =>
  parseInput(csvOptionsSchema, { ...flags, ...parseListOptions(flags) });

/** Converts a plain date to that day's start in `timeZone`, by default UTC. The library validates other values. */
export function parsePeriodFlags({ from, to, timeZone }: PeriodFlags): { from?: string | Date; to?: string | Date } {
  const zone = resolveTimeZone(parseInput(csvOptionsSchema, { timeZone }).timeZone ?? "UTC");
  const parseBound = (text?: string): string | Date | undefined =>
    text !== undefined && z.iso.date().safeParse(text).success
      ? new Date(Temporal.PlainDate.from(text).toZonedDateTime(zone).epochMilliseconds)
      : text;
  return { from: parseBound(from), to: parseBound(to) };
}

export async function* readInputFile(file: string): AsyncGenerator<Uint8Array> {
  try {
    yield* file === "-" ? process.stdin : createReadStream(file);
  } catch (error) {
    throw new PaidOnceError("invalid", `Cannot read ${file} (${(error as NodeJS.ErrnoException).code}).`);
  }
}

export const describeColumns = (columns: Record<string, string>): string =>
  Object.entries(columns)
    .map(([field, header]) => (field === header ? field : `${field} from ${JSON.stringify(header)}`))
    .join(", ");
