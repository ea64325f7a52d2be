// Output formatting. Results go to stdout, and progress to stderr.

/** Cell text by column heading. */
type TableRow = Record<string, string>;

export function formatNumber(value: number | undefined, decimalPlaces = 0, unit = ""): string {
  if (value === undefined || !Number.isFinite(value)) return "-";
  const options = { minimumFractionDigits: decimalPlaces, maximumFractionDigits: decimalPlaces };
  return value.toLocaleString("en-US", options) + unit;
}

/** Prints a Markdown table whose columns are padded to align in a terminal. */
export function printTable(title: string, rows: TableRow[]): void {
  const columns = Object.keys(rows[0] ?? {}).map((heading, index) => {
    const cells = rows.map((row) => row[heading] ?? "-");
    const width = Math.max(heading.length, ...cells.map((cell) => cell.length));
    const separator = (index ? ":" : "").padStart(width, "-");
    return [heading, separator, ...cells].map((cell) => (index ? cell.padStart(width) : cell.padEnd(width)));
  });
  const formatLine = (index: number): string => `| ${columns.map((cells) => cells[index]).join(" | ")} |`;
  console.log(["", title, "", ...Array.from({ length: rows.length + 2 }, (_, index) => formatLine(index))].join("\n"));
}

/** Prints one column for each result. `getCells` returns its cell text by row heading. */
export function printTransposedTable<Result extends { label: string }>(
  title: string,
  results: Result[],
  getCells: (result: Result) => Record<string, string>,
): void {
  const rows = new Map<string, TableRow>();
  for (const result of results) {
    for (const [measurement, cell] of Object.entries(getCells(result))) {
      rows.getOrInsert(measurement, { measurement })[result.label] = cell;
    }
  }
  printTable(title, [...rows.values()]);
}

export const formatValues = (values: Record<string, number>, decimalPlaces = 0, unit = ""): Record<string, string> =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, formatNumber(value, decimalPlaces, unit)]));

export const logProgress = (message: string): void => console.error(`  ${message}`);
