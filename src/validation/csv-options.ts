import { z } from "zod";
import { createFieldError } from "./parse-input.js";

/** A file's content, never its path: text, bytes, or a stream of either. */
export type CsvInput = string | Uint8Array | AsyncIterable<Uint8Array | string>;

export const SEPARATORS = { comma: ",", semicolon: ";", tab: "\t", pipe: "|" } as const;
export const DECIMAL_MARKS = { point: ".", comma: "," } as const;

/** Each option is needed only if the file is ambiguous, and an error then names it. */
export interface CsvOptions {
  /** A field's header, as in `{ id: "Transaction no." }`. An empty header ignores the field. */
  columns?: Record<string, string>;
  separator?: keyof typeof SEPARATORS;
  /** Decides whether 1.234 is a thousand. */
  decimal?: keyof typeof DECIMAL_MARKS;
  /** Decides whether 01/02/2027 is in February. */
  dateOrder?: "dmy" | "mdy";
  /** For times without an offset: `UTC`, or a name such as `Europe/Madrid`. */
  timeZone?: string;
  /** Default `utf-8`. */
  encoding?: string;
  /** The status values of the rows to read. All other rows are skipped. */
  statuses?: string[];
}

const getKeys = <Name extends string>(table: Record<Name, string>): Name[] => Object.keys(table) as Name[];

const textSchema = z.string().max(200);

/** Accepts the text for which `parse` does not throw. */
function createParsableSchema(parse: (text: string) => unknown, message: string): z.ZodString {
  return textSchema.refine((text) => {
    try {
      return Boolean(parse(text));
    } catch {
      return false;
    }
  }, message);
}

/** Returns the name for Temporal, which rejects some aliases that `Intl` accepts, such as PST. Throws for an unknown name. */
export function resolveTimeZone(timeZone: string): string {
  const canonicalName = new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
  return Temporal.Now.zonedDateTimeISO(canonicalName).timeZoneId;
}

export const csvOptionsSchema = z.object({
  columns: z.record(textSchema, textSchema).optional(),
  separator: z.enum(getKeys(SEPARATORS)).optional(),
  decimal: z.enum(getKeys(DECIMAL_MARKS)).optional(),
  dateOrder: z.enum(["dmy", "mdy"]).optional(),
  timeZone: createParsableSchema(resolveTimeZone, 'must be "UTC" or a name such as "Europe/Madrid"').optional(),
  encoding: createParsableSchema(
    (label) => new TextDecoder(label),
    'must be a name such as "utf-8", "windows-1252" or "utf-16le"',
  ).optional(),
  statuses: z.array(textSchema).min(1).max(100).optional(),
}) satisfies z.ZodType<CsvOptions>;

/** The list options in their command-line and query-string form. */
export interface ListOptionStrings {
  /** `id=Transaction no.,amount=Gross` */
  columns?: string;
  statuses?: string;
}

export function parseListOptions({ columns, statuses }: ListOptionStrings): Pick<CsvOptions, keyof ListOptionStrings> {
  return { columns: columns === undefined ? undefined : parseColumns(columns), statuses: statuses?.split(",") };
}

function parseColumns(text: string): Record<string, string> {
  const pairs = text.split(/, *(?=\w+=)/).map((pair) => /^(\w+)=(.*)$/s.exec(pair)?.slice(1));
  if (pairs.includes(undefined))
    throw createFieldError("invalid", ["columns"], 'must be like "id=Transaction no.,amount=Gross"');
  return Object.fromEntries(pairs as string[][]);
}
