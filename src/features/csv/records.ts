import { type Options, parse } from "csv-parse";
import { PaidOnceError } from "../../util/errors.js";
import { getBatchSize, isBatchFull } from "./batches.js";

const MAX_ROW_BYTES = 1024 * 1024;
/** The parser gets one batch of rows of this size at a time, so that it does not run far ahead of the consumer. */
const SHORT_ROW_BYTES = 32;

const ROW_TOO_LONG = "the row is over 1 MiB. Look for a quote that is never closed.";
const INVALID_QUOTE = 'a quote is misplaced or never closed. A cell that contains one is written as "5"" disk".';

export const LINE_BREAKS = /\r\n|\n|\r/g;

export const getParserOptions = (delimiter: string[]): Options => ({
  delimiter,
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  trim: true,
  max_record_size: MAX_ROW_BYTES,
});

export interface CsvRecord {
  /** The record's first line in the file. */
  line: number;
  cells: string[];
}

/** The parser's `info.lines` counts a CRLF in a quoted cell as two lines. */
const countLines = (text: string): number => 1 + (text.match(LINE_BREAKS)?.length ?? 0);

/** Yields the non-empty records below the header, in batches. `chunks` starts at the header. */
export async function* readRecords(
  chunks: AsyncIterable<string> | Iterable<string>,
  header: CsvRecord & { delimiter: string[] },
): AsyncGenerator<CsvRecord[]> {
  const fullBatches: CsvRecord[][] = [];
  let [batch, batchLength]: [CsvRecord[], number] = [[], 0];
  let recordLineCount = countLines(header.cells.join());
  const getLine = (): number => header.line + recordLineCount + parser.info.empty_lines;
  const parser = parse({
    ...getParserOptions(header.delimiter),
    // The parser builds and discards an Error for each record that is not as wide as its first, which takes ten times
    // as long as parsing it. So it skips empty lines, and the header, which may lack the rows' trailing separators.
    skip_empty_lines: true,
    from_line: 2,
    // A stream would drop the records that precede a syntax error, and with them the error's line number.
    on_record(cells: string[]) {
      const [line, text] = [getLine(), cells.join()];
      recordLineCount += countLines(text);
      if (!cells.some(Boolean)) return null;
      batchLength += text.length;
      if (isBatchFull(batch.push({ line, cells }), batchLength, recordLineCount)) {
        fullBatches.push(batch);
        [batch, batchLength] = [[], 0];
      }
      return null;
    },
  });
  // Errors are passed to the callbacks of `write` and `end`.
  parser.on("error", () => {});

  /** Without `bytes`, ends the input. Resolves to a message if there is a syntax error. */
  async function feedParser(bytes?: Buffer): Promise<string | undefined> {
    const error = await new Promise((resolve) => (bytes ? parser.write(bytes, resolve) : parser.end(resolve)));
    if (!error) return undefined;
    return (error as { code?: string }).code === "CSV_MAX_RECORD_SIZE" ? ROW_TOO_LONG : INVALID_QUOTE;
  }

  let failure: string | undefined;
  let rowBytes = 0;
  for await (const chunk of chunks) {
    for (let rest = Buffer.from(chunk); rest.length > 0 && !failure;) {
      const [line, bytes] = [getLine(), rest.subarray(0, getBatchSize(recordLineCount) * SHORT_ROW_BYTES)];
      rest = rest.subarray(bytes.length);
      failure = await feedParser(bytes);
      // `max_record_size` does not count separators.
      rowBytes = getLine() === line ? rowBytes + bytes.length : 0;
      if (rowBytes > MAX_ROW_BYTES) failure = ROW_TOO_LONG;
      yield* fullBatches.splice(0);
    }
    if (failure) break;
  }
  failure ??= await feedParser();
  yield* fullBatches;
  if (batch.length > 0) yield batch;
  if (failure) throw new PaidOnceError("invalid", `Line ${getLine()}: ${failure}`);
}
