const MIN_BATCH_ROWS = 8;
const MAX_BATCH_ROWS = 500;
const MAX_BATCH_LENGTH = 1024 * 1024;

/**
 * Batches start small because of V8's allocation-site pretenuring: if a site's first objects all survive a collection,
 * as they do in a large first batch, its later ones are allocated in the old heap. That costs an import about 50 MB.
 */
export const getBatchSize = (precedingRowCount: number): number =>
  Math.min(MIN_BATCH_ROWS + Math.floor(precedingRowCount / 16), MAX_BATCH_ROWS);

/** Bounds a batch by its row count and its `length` in characters. */
export const isBatchFull = (rowCount: number, length: number, precedingRowCount: number): boolean =>
  rowCount >= getBatchSize(precedingRowCount) || length > MAX_BATCH_LENGTH;
