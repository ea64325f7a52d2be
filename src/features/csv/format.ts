import { PaidOnceError } from "../../util/errors.js";
import { type CsvOptions, DECIMAL_MARKS, resolveTimeZone } from "../../validation/csv-options.js";
import { type DecimalMark, inferDecimalMark, parseAmountCell } from "./amounts.js";
import { type DateOrder, inferDateOrder, parseDateCell } from "./dates.js";
import type { Header } from "./header.js";
import { readRecords } from "./records.js";

/** How one file formats its values. Each field is set by an option, or by the first unambiguous value. */
export interface CsvFormat {
  decimalMark?: DecimalMark;
  dateOrder?: DateOrder;
  timeZone?: string;
}

/** Scans `lines`, which start at the header, so that 19,90 on line 3 disambiguates 1.234 on line 2. */
export async function detectFormat(lines: string, header: Header<string>, options: CsvOptions): Promise<CsvFormat> {
  const { decimal, dateOrder, timeZone } = options;
  const { amountIndexes, timeIndexes } = header;
  const format: CsvFormat = {
    decimalMark: decimal && DECIMAL_MARKS[decimal],
    dateOrder,
    timeZone: timeZone && resolveTimeZone(timeZone),
  };
  try {
    for await (const records of readRecords([lines], header)) {
      for (const { cells } of records) {
        const getCell = (index: number): string => cells[index]?.trim() ?? "";
        for (const index of amountIndexes) format.decimalMark ??= inferDecimalMark(parseAmountCell(getCell(index)));
        for (const index of timeIndexes) format.dateOrder ??= inferDateOrder(parseDateCell(getCell(index)));
      }
      if ((format.decimalMark || amountIndexes.length === 0) && (format.dateOrder || timeIndexes.length === 0)) break;
    }
  } catch (error) {
    // `lines` may end inside a quoted cell. A real syntax error is thrown again when the rows are read.
    if (!(error instanceof PaidOnceError)) throw error;
  }
  return format;
}
