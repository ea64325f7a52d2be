import { stringify as toCsv } from "csv-stringify/sync";
import { stringify as toLosslessJson } from "lossless-json";
import type { Rows } from "../../domain/model/rows.js";
import { type ScannableTable, type ScanQuery, scanTable } from "../../store/queries/scan-table.js";
import type { Store } from "../../store/store.js";
import { type CsvOptions, DECIMAL_MARKS, SEPARATORS } from "../../validation/csv-options.js";
import { AMBIGUOUS_AMOUNT } from "../csv/amounts.js";
import { escapeCsvCell } from "../csv/escape.js";

interface ExportPlan extends ScanQuery, Pick<CsvOptions, "separator" | "decimal"> {
  format: "csv" | "jsonl";
}

type ExportRow = Record<string, unknown>;

/** For each table, its column names separated by whitespace, and a function that returns a row's values by column. */
export type ExportLayouts = { [T in ScannableTable]: { columns: string; serialize(row: Rows[T]): ExportRow } };

interface Formatter {
  header?: string;
  formatRows(rows: ExportRow[]): string;
}

const AMOUNT_COLUMNS = new Set(
  "amount minAmount maxAmount creditAmount refunded disputed balance change balanceAfter".split(" "),
);

export async function* exportTable<T extends ScannableTable>(
  store: Store,
  table: T,
  layouts: ExportLayouts,
  plan: ExportPlan,
): AsyncGenerator<string> {
  const { columns, serialize } = layouts[table];
  const createFormatter = plan.format === "csv" ? createCsvFormatter : createJsonLinesFormatter;
  const { header, formatRows } = createFormatter(columns.split(/\s+/), plan);
  if (header) yield header;
  for await (const rows of scanTable(store, table, plan)) yield formatRows(rows.map(serialize));
}

function createJsonLinesFormatter(columns: string[]): Formatter {
  // Only `data` has numbers that must stay exact, and `JSON.stringify` is much faster.
  const formatMember = (column: string, value: unknown): string =>
    `"${column}":${(column === "data" ? toLosslessJson : JSON.stringify)(value ?? null)}`;
  const formatRow = (row: ExportRow): string => `{${columns.map((name) => formatMember(name, row[name])).join()}}\n`;
  return { formatRows: (rows) => rows.map(formatRow).join("") };
}

function createCsvFormatter(columns: string[], { separator = "comma", decimal = "point" }: ExportPlan): Formatter {
  const options = { delimiter: SEPARATORS[separator], record_delimiter: "\r\n", quoted_match: /[\r\n]/ };
  function formatCell(column: string, value: unknown): string {
    if (value === null || value === undefined) return "";
    if (column === "data") return escapeCsvCell(toLosslessJson(value) as string);
    const text = Array.isArray(value) ? value.join(" ") : String(value);
    if (!AMOUNT_COLUMNS.has(column)) return escapeCsvCell(text);
    // No locale reads the point in 1.2340 as a thousands separator.
    return (AMBIGUOUS_AMOUNT.test(text) ? `${text}0` : text).replace(".", DECIMAL_MARKS[decimal]);
  }
  const toCells = (row: ExportRow): string[] => columns.map((name) => formatCell(name, row[name]));
  return {
    // Without the byte order mark, Excel does not read the file as UTF-8.
    header: toCsv([columns], { ...options, bom: true }),
    formatRows: (rows) => toCsv(rows.map(toCells), options),
  };
}
