import type { Amount } from "../../domain/money/amount.js";
import { PaidOnceError } from "../../util/errors.js";
import { MAX_ID_LENGTH } from "../../util/keys.js";
import { inferDecimalMark, matchesCurrency, parseAmountCell } from "./amounts.js";
import { inferDateOrder, parseDateCell } from "./dates.js";
import { INVISIBLE_CHARACTER, SPREADSHEET_ARTIFACT, unescapeCsvCell } from "./escape.js";
import type { CsvFormat } from "./format.js";
import type { Header } from "./header.js";
import type { CsvRecord } from "./records.js";

export interface TimeRange {
  /** The first and last millisecond that the cell denotes. They differ for a date without a time. */
  first: number;
  last: number;
  /** The start (inclusive) and end (exclusive) of its day. */
  day: [number, number];
}

/** An error that every row would have, so it is reported once and stops the read. */
export class CsvFileError extends PaidOnceError {
  constructor(message: string) {
    super("invalid", message);
  }
}

export const isRowError = (error: unknown): error is PaidOnceError =>
  error instanceof PaidOnceError && !(error instanceof CsvFileError);

const MARK_NAMES = { ".": "point", ",": "comma" };
const ONE_DAY = new Temporal.Duration(0, 0, 0, 1);

/** One row's cells, by field. An empty cell or a missing column reads as undefined. An ambiguous cell throws. */
export class CsvRow<F extends string> {
  readonly line: number;
  private readonly cells: string[];
  private readonly columnCountError: string | undefined;

  constructor(
    { line, cells }: CsvRecord,
    private readonly header: Header<F>,
    private readonly format: CsvFormat,
  ) {
    this.line = line;
    this.cells = cells;
    this.columnCountError = getColumnCountError(cells, header);
  }

  readText(field: F): string | undefined {
    const cell = this.getCell(field);
    return cell && unescapeCsvCell(cell);
  }

  readId(field: F): string | undefined {
    const cell = this.getCell(field);
    if (cell === undefined) return undefined;
    if (SPREADSHEET_ARTIFACT.test(cell)) {
      const advice = "Export the column as text and remove any totals, or put ' before it if it is correct";
      this.throwCellError(field, `looks like a spreadsheet's number, error or total. ${advice}`);
    }
    if (INVISIBLE_CHARACTER.test(cell) && !cell.startsWith("'"))
      this.throwCellError(field, "contains a line break or an invisible character. Put ' before it if it is correct");
    const id = unescapeCsvCell(cell);
    return id.length <= MAX_ID_LENGTH ? id : this.throwCellError(field, `has over ${MAX_ID_LENGTH} characters`);
  }

  readAmount(field: F, currency: string): Amount | undefined {
    const cell = this.getCell(field);
    if (cell === undefined) return undefined;
    const candidates = parseAmountCell(cell);
    const { ".": withPoint, ",": withComma, unit } = candidates;
    if (!withPoint && !withComma) {
      const hint = /\dE[+-]\d/i.test(cell) ? ". A spreadsheet may have rounded it: format the column as a number" : "";
      this.throwCellError(field, `is not an amount such as 19.90 or 19,90${hint}`);
    }
    if (unit && !matchesCurrency(unit, currency)) this.throwCellError(field, `is not in ${currency}`);
    this.format.decimalMark ??= inferDecimalMark(candidates);
    const { decimalMark: mark } = this.format;
    if (mark)
      return candidates[mark] ?? this.throwCellError(field, `does not have this file's decimal ${MARK_NAMES[mark]}`);
    if (withPoint === withComma) return withPoint;
    const values = `${withPoint} with a decimal point, ${withComma} with a decimal comma`;
    return this.throwCellError(field, `is ambiguous: ${values}. Set the option decimal to point or comma`);
  }

  /** `defaultTimeZone` applies if neither the cell, its header nor the options give one. Without it, such a cell throws. */
  readTime(field: F, defaultTimeZone?: string): TimeRange | undefined {
    const cell = this.getCell(field);
    if (cell === undefined) return undefined;
    const candidates = parseDateCell(cell);
    if (!candidates.dmy && !candidates.mdy) this.throwCellError(field, "is not a date such as 2027-01-31T18:00:00Z");
    this.format.dateOrder ??= inferDateOrder(candidates);
    const { dateOrder } = this.format;
    if (!dateOrder && candidates.needsOrder)
      this.throwCellError(field, "is ambiguous. Set the option dateOrder (--date-order) to dmy or mdy");
    const date = candidates[dateOrder ?? "dmy"];
    if (!date) this.throwCellError(field, `is not in this file's date order, ${dateOrder}`);
    const columnTimeZone = /utc\W*$/i.test(this.getTitle(field)) ? "UTC" : this.format.timeZone;
    const timeZone = candidates.timeZone ?? columnTimeZone ?? defaultTimeZone;
    const advice = "Set the option timeZone (--time-zone), for example to Europe/Madrid";
    if (!timeZone) this.throwCellError(field, `has no time zone. ${advice}`);
    // Temporal resolves an hour that daylight saving time repeats to its first occurrence.
    const toEpochMs = (local: Temporal.PlainDate | Temporal.PlainDateTime): number =>
      local.toZonedDateTime(timeZone).epochMilliseconds;
    const day: TimeRange["day"] = [toEpochMs(date), toEpochMs(date.add(ONE_DAY))];
    const instant = candidates.time && toEpochMs(date.toPlainDateTime(candidates.time));
    return { first: instant ?? day[0], last: instant ?? day[1] - 1, day };
  }

  hasColumn(field: F): boolean {
    return this.header.columnIndexes[field] !== undefined;
  }

  throwEmptyCellError(field: F): never {
    throw new PaidOnceError("invalid", `${this.getTitle(field)} is empty.`, { field });
  }

  throwCellError(field: F, reason: string): never {
    const cell = JSON.stringify(this.getCell(field)?.slice(0, 40) ?? "");
    throw new PaidOnceError("invalid", `${this.getTitle(field)} ${cell} ${reason}.`, { field });
  }

  private getTitle(field: F): string {
    return this.header.cells[this.header.columnIndexes[field] ?? -1] ?? field;
  }

  private getCell(field: F): string | undefined {
    if (this.columnCountError) throw new PaidOnceError("invalid", this.columnCountError);
    const index = this.header.columnIndexes[field];
    return index === undefined ? undefined : this.cells[index]?.trim() || undefined;
  }
}

function getColumnCountError(cells: string[], header: Header<string>): string | undefined {
  const { cells: titles, delimiter, amountIndexes } = header;
  if (cells.length === titles.length) return undefined;
  // Trailing separators are harmless, unless an unquoted 19,90 shifted the cells.
  const hasSplitAmount = delimiter.includes(",") && amountIndexes.some((index) => /^\d/.test(cells[index + 1] ?? ""));
  if (cells.length > titles.length && !hasSplitAmount && !cells.slice(titles.length).some(Boolean)) return undefined;
  const advice = cells.length > titles.length ? " Put quotes around a cell that contains the separator." : "";
  return `The row has ${cells.length} cells, and the header has ${titles.length}.${advice}`;
}
