import { parse } from "csv-parse/sync";
import { PaidOnceError } from "../../util/errors.js";
import { type CsvOptions, SEPARATORS } from "../../validation/csv-options.js";
import { createFieldError } from "../../validation/parse-input.js";
import { getParserOptions, LINE_BREAKS } from "./records.js";

/** Titles and empty rows may precede the header. */
const MAX_HEADER_LINE = 50;
const MAX_HEADER_LENGTH = 16_384;

export interface Field {
  /** Common headers besides the field's own name, separated by commas. */
  names?: string;
  /** Headers that match only if none of `names` does. */
  fallbackNames?: string;
  required?: true;
  type?: "amount" | "time";
}

export type Layout<F extends string> = Record<F, Field>;

export interface Header<F extends string> {
  line: number;
  /** The offset of its line in the text. */
  offset: number;
  delimiter: string[];
  /** Without trailing empty cells. */
  cells: string[];
  columnIndexes: Partial<Record<F, number>>;
  amountIndexes: number[];
  timeIndexes: number[];
}

/** For each field, the indexes of the cells that match it. */
type Matches<F extends string> = [F, number[]][];
type Matcher<F extends string> = (cells: string[]) => Matches<F>;

/** One line, parsed with one delimiter. */
interface Candidate<F extends string> extends Pick<Header<F>, "line" | "offset" | "cells"> {
  delimiter: string;
  matches: Matches<F>;
  /** The number of fields that it matches. */
  score: number;
}

/** Keeps letters and digits, without case or accents: "Nº de Transacción" becomes "nodetransaccion". */
export function normalizeHeader(text: string): string {
  const decomposed = text.normalize("NFKD").toLowerCase();
  return decomposed.replace(/[^\p{L}\p{N}]/gu, "");
}

const parseNames = (list = ""): string[] => list.split(",").map(normalizeHeader).filter(Boolean);

export function findHeader<F extends string>(text: string, layout: Layout<F>, options: CsvOptions): Header<F> {
  const { columns = {}, separator } = options;
  const fields = Object.keys(layout) as F[];
  const unknown = Object.keys(columns).find((field) => !fields.includes(field as F));
  if (unknown !== undefined)
    throw createFieldError("invalid", ["columns", unknown], `is not one of ${fields.join(", ")}`);

  const separators = separator ? [SEPARATORS[separator]] : Object.values(SEPARATORS);
  const best = findBestCandidate(text, separators, createMatcher(layout, columns));
  const { line, offset, cells } = best;
  const columnIndexes = resolveColumnIndexes(best, layout, columns);
  const getIndexes = (type: Field["type"]): number[] =>
    fields.flatMap((field) => (layout[field].type === type ? (columnIndexes[field] ?? []) : []));
  return {
    line,
    offset,
    // A single column does not show the separator, so any separator in a row starts an extra cell.
    delimiter: cells.length === 1 ? separators : [best.delimiter],
    cells: cells.slice(0, cells.findLastIndex(Boolean) + 1),
    columnIndexes,
    amountIndexes: getIndexes("amount"),
    timeIndexes: getIndexes("time"),
  };
}

/** Returns the line and separator that match the most fields. */
function findBestCandidate<F extends string>(text: string, separators: string[], match: Matcher<F>): Candidate<F> {
  const lineBreaks = text.matchAll(LINE_BREAKS).take(MAX_HEADER_LINE - 1);
  const offsets = [0, ...lineBreaks.map((lineBreak) => lineBreak.index + lineBreak[0].length)];
  let best: Candidate<F> = { line: 0, offset: 0, delimiter: "", cells: [], matches: match([]), score: 0 };
  for (const [index, offset] of offsets.entries()) {
    for (const delimiter of separators) {
      const cells = parseFirstRecord(text.slice(offset, offset + MAX_HEADER_LENGTH), delimiter);
      const matches = match(cells);
      const score = matches.filter(([, indexes]) => indexes.length > 0).length;
      const winsTie = score === best.score && offset === best.offset && cells.length > best.cells.length;
      if (score > best.score || winsTie) best = { line: index + 1, offset, delimiter, cells, matches, score };
    }
  }
  return best;
}

/** Throws if a field matches several columns, or a required field matches none. */
function resolveColumnIndexes<F extends string>(
  { line, cells, matches, score }: Candidate<F>,
  layout: Layout<F>,
  columns: Record<string, string>,
): Header<F>["columnIndexes"] {
  const subject =
    score > 0 ? `The header on line ${line}` : `No header is in the first ${MAX_HEADER_LINE} lines, so the file`;
  const columnIndexes: Header<F>["columnIndexes"] = {};
  for (const [field, indexes] of matches) {
    const createError = (message: string): Error =>
      new PaidOnceError("invalid", message, { field: `columns.${field}` });
    const advice = `with the option columns (--columns "${field}=HEADER").`;
    if (indexes.length > 1) {
      const names = indexes.map((index) => JSON.stringify(cells[index])).join(" and ");
      throw createError(`Line ${line}: the columns ${names} could each be the ${field}. Choose one ${advice}`);
    }
    if (indexes.length > 0) columnIndexes[field] = indexes[0];
    else if (columns[field]) throw createError(`${subject} has no column ${JSON.stringify(columns[field])}.`);
    else if (layout[field].required)
      throw createError(`${subject} has no column for the ${field}. Name a column "${field}", or choose one ${advice}`);
  }
  return columnIndexes;
}

function createMatcher<F extends string>(layout: Layout<F>, columns: Record<string, string>): Matcher<F> {
  const explicitHeaders = Object.values(columns).map((header) => header.trim());
  const fields = (Object.keys(layout) as F[]).map((field) => {
    const { names = "", fallbackNames } = layout[field];
    const tiers = [parseNames(`${field},${names}`), parseNames(fallbackNames)];
    return { field, explicit: columns[field]?.trim(), tiers };
  });
  return (cells) => {
    const normalized = cells.map((cell) =>
      explicitHeaders.includes(cell) ? "" : normalizeHeader(cell).replace(/utc$/, ""),
    );
    const findIndexes = (predicate: (cell: string, index: number) => boolean): number[] =>
      cells.flatMap((cell, index) => (cell !== "" && predicate(cell, index) ? index : []));
    return fields.map(({ field, explicit, tiers }) => {
      const attempts =
        explicit === undefined
          ? tiers.map((names) => findIndexes((_, index) => names.includes(normalized[index] as string)))
          : [
              findIndexes((cell) => cell === explicit),
              findIndexes((cell) => cell.toLowerCase() === explicit.toLowerCase()),
            ];
      return [field, attempts.find((indexes) => indexes.length > 0) ?? []];
    });
  };
}

function parseFirstRecord(text: string, delimiter: string): string[] {
  try {
    return (parse(text, { ...getParserOptions([delimiter]), to: 1 }) as string[][])[0] ?? [];
  } catch {
    // A title need not be valid CSV.
    return [];
  }
}
