/** Counts all rows and keeps the first `limit`, so that a report on a million rows stays small. */
export class Sample<Row> {
  private count = 0;
  private readonly rows: Row[] = [];

  constructor(private readonly limit: number) {}

  add(createRow: () => Row): void {
    if (++this.count <= this.limit) this.rows.push(createRow());
  }

  getResult(): { count: number; rows: Row[] } {
    return { count: this.count, rows: this.rows };
  }
}
