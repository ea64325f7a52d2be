import type { ImportOutcome } from "../../domain/import/import-rows.js";
import { PaidOnceError } from "../../util/errors.js";
import { Sample } from "../csv/sample.js";
import type { ColumnMapping } from "../csv/table.js";

const MAX_LISTED_ROWS = 1000;

interface LineMessage {
  line: number;
  message: string;
}

/** `rows` has the first 1000. */
type LineMessages = { count: number; rows: LineMessage[] };

export interface ImportResult extends ColumnMapping {
  dryRun: boolean;
  /** The number of non-empty rows below the header: `added` + `unchanged` + `skipped`. */
  rows: number;
  added: number;
  /** Already in the database, or earlier in the file. */
  unchanged: number;
  /** Skipped because of their status. */
  skipped: number;
  /** Accepted rows that an operator should check. */
  notices: LineMessages;
}

/** A file has rows that cannot be imported. */
export class BadRows extends PaidOnceError {
  readonly summary: string;

  constructor(
    readonly problems: LineMessages,
    /** 0, unless a concurrent write made a row conflict after the file was validated. */
    readonly added: number,
  ) {
    const { count, rows } = problems;
    const consequence =
      added === 0 ? "so nothing was imported" : `after a change during the import; ${added} were added`;
    const summary = `${count === 1 ? "1 row is" : `${count} rows are`} refused, ${consequence}.`;
    super("invalid", `${summary} Line ${rows[0]?.line}: ${rows[0]?.message}`);
    this.summary = summary;
  }
}

export type RowOutcome = ImportOutcome | { status: "skipped"; message?: undefined };

/** Collects the outcome of each row. */
export class ImportReport {
  readonly counts = { rows: 0, added: 0, unchanged: 0, skipped: 0 };
  private readonly problems = new Sample<LineMessage>(MAX_LISTED_ROWS);
  private readonly notices = new Sample<LineMessage>(MAX_LISTED_ROWS);

  constructor(private readonly dryRun: boolean) {}

  add(line: number, { status, message }: RowOutcome): void {
    this.counts.rows++;
    if (status !== "refused") this.counts[status]++;
    if (message) (status === "refused" ? this.problems : this.notices).add(() => ({ line, message }));
  }

  throwIfRefused(): void {
    const problems = this.problems.getResult();
    if (problems.count > 0) throw new BadRows(problems, this.dryRun ? 0 : this.counts.added);
  }

  getResult(columns: ColumnMapping): ImportResult {
    return { dryRun: this.dryRun, ...this.counts, notices: this.notices.getResult(), ...columns };
  }
}
