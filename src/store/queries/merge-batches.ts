/** Merges sorted streams of non-empty batches into one sorted stream. It buffers one batch for each input. */
export async function* mergeSortedBatches<Row>(
  streams: readonly AsyncIterator<Row[]>[],
  compare: (a: Row, b: Row) => number,
): AsyncGenerator<Row[]> {
  const buffers = new Map(streams.map((stream): [AsyncIterator<Row[]>, Row[]] => [stream, []]));
  while (true) {
    for (const [stream, rows] of buffers) {
      if (rows.length > 0) continue;
      const { done, value } = await stream.next();
      if (done) buffers.delete(stream);
      else buffers.set(stream, [...value]);
    }
    if (buffers.size === 0) return;
    // Every unread row sorts after the last buffered row of its stream, so all rows up to the first of those are final.
    const boundary = buffers
      .values()
      .map((rows) => rows.at(-1) as Row)
      .reduce((a, b) => (compare(a, b) <= 0 ? a : b));
    const takeFinalRows = (rows: Row[]): Row[] =>
      rows.splice(0, rows.findLastIndex((row) => compare(row, boundary) <= 0) + 1);
    yield [...buffers.values()].flatMap(takeFinalRows).sort(compare);
  }
}
