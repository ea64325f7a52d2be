import { setImmediate } from "node:timers/promises";
import type { CsvInput, CsvOptions } from "../../validation/csv-options.js";
import { decodeInput } from "./decode.js";
import { detectFormat } from "./format.js";
import { findHeader, type Header, type Layout } from "./header.js";
import { readRecords } from "./records.js";
import { CsvRow } from "./row.js";

/** The number of characters that are buffered to find the header and detect the format. */
const LOOKAHEAD_LENGTH = 512 * 1024;

export interface ColumnMapping {
  /** The header that each field was read from. */
  columns: Record<string, string>;
  ignoredColumns: string[];
}

/**
 * Finds the header, then passes the rows below it to `onBatch`. Two batches may be in flight, so that parsing overlaps
 * database work: `onBatch` awaits `previousBatch` before any step that must run in file order.
 */
export async function readTable<F extends string>(
  input: CsvInput,
  layout: Layout<F>,
  options: CsvOptions,
  onBatch: (rows: CsvRow<F>[], previousBatch: Promise<void>) => Promise<void>,
): Promise<ColumnMapping> {
  const chunks = decodeInput(input, options.encoding);
  let currentBatch = Promise.resolve();
  try {
    const lookahead = await readLookahead(chunks);
    const lines = trimPartialLine(lookahead);
    const header = findHeader(lines, layout, options);
    const format = await detectFormat(lines.slice(header.offset), header, options);
    for await (const records of readRecords(prependChunk(lookahead.slice(header.offset), chunks), header)) {
      const rows = records
        // Concatenated or paginated files repeat their header.
        .filter(({ cells }) => header.cells.some((title, index) => cells[index] !== title))
        .map((record) => new CsvRow(record, header, format));
      const previousBatch = currentBatch;
      currentBatch = onBatch(rows, previousBatch);
      // A rejection is thrown one batch later, when the promise is awaited.
      currentBatch.catch(() => {});
      await previousBatch;
      await setImmediate();
    }
    await currentBatch;
    return getColumnMapping(header);
  } finally {
    await Promise.allSettled([currentBatch, chunks.return()]);
  }
}

async function readLookahead(chunks: AsyncIterator<string, void>): Promise<string> {
  let text = "";
  while (text.length < LOOKAHEAD_LENGTH) {
    const chunk = await chunks.next();
    if (chunk.done) break;
    text += chunk.value;
  }
  return text;
}

/** The result does not depend on chunk sizes. A partial line could mislead: 1.2 implies a decimal mark, 1.234 does not. */
function trimPartialLine(text: string): string {
  if (text.length < LOOKAHEAD_LENGTH) return text;
  const lastIndex = LOOKAHEAD_LENGTH - 1;
  return text.slice(0, Math.max(text.lastIndexOf("\n", lastIndex), text.lastIndexOf("\r", lastIndex), 0));
}

async function* prependChunk(first: string, rest: AsyncIterable<string>): AsyncGenerator<string> {
  yield first;
  yield* rest;
}

function getColumnMapping({ cells, columnIndexes }: Header<string>): ColumnMapping {
  const mapped = Object.entries(columnIndexes) as [string, number][];
  return {
    columns: Object.fromEntries(mapped.map(([field, index]) => [field, cells[index] as string])),
    ignoredColumns: cells.filter((title, index) => title && !Object.values(columnIndexes).includes(index)),
  };
}
