import { stringify } from "lossless-json";
import { type ListedRow, updateRowReviews } from "../../domain/events/unreadable-row.js";
import type { Fact } from "../../domain/model/fact.js";
import type { RowListener, RowResult } from "../../providers/provider.js";
import { computeDigest } from "../../util/keys.js";
import type { SweepRun } from "./sweep-run.js";

const BATCH_SIZE = 200;
const MAX_PENDING_ROWS = 10_000;
const MAX_QUOTED_ID_LENGTH = 100;

/** Collects the results of reading rows, and maintains one review for each unreadable row. */
export class RowReviews {
  private failed: RowResult[] = [];
  private readable: RowResult[] = [];

  /** `from` is the start of the listed period, which a sweep must cover to read these rows again. */
  constructor(
    private readonly run: SweepRun,
    private readonly from?: number,
  ) {}

  readonly onRow: RowListener = (result) => {
    if (result.error !== undefined) this.failed.push(result);
    else if (this.run.getState().hadUnreadableRows) this.readable.push(result);
  };

  /** Must follow the commit of `recorded`, and precede any move of the bookmark or cursor. */
  async flush(recorded: readonly Fact[]): Promise<void> {
    const { run, failed } = this;
    const recordedIds = new Set(recorded.map(({ id }) => id));
    const failedKeys = new Set(failed.map(({ kind, id }) => `${kind} ${id}`));
    // An adapter may read a row and omit its facts, or yield them on a later page.
    const { resolved = [], pending = [] } = Object.groupBy(
      this.readable.filter(({ kind, id }) => id !== undefined && !failedKeys.has(`${kind} ${id}`)),
      ({ facts = [] }) => (facts.every(({ id }) => recordedIds.has(id)) ? "resolved" : "pending"),
    );
    this.readable = pending.slice(-MAX_PENDING_ROWS);
    this.failed = [];
    if (failed.length > 0 && !run.getState().hadUnreadableRows) await run.saveState({ hadUnreadableRows: true });
    const rows = [...resolved, ...failed].map((result) => this.toListedRow(result));
    for (let start = 0; start < rows.length; start += BATCH_SIZE)
      await run.execute(updateRowReviews(run.source.name, rows.slice(start, start + BATCH_SIZE)));
  }

  private toListedRow({ kind, id, row, error }: RowResult): ListedRow {
    if (error === undefined) return { kind, id: id as string };
    const { name, provider } = this.run.source;
    const body = Buffer.from(serializeRow(row));
    const rowName = id === undefined ? "with no readable id" : JSON.stringify(id.slice(0, MAX_QUOTED_ID_LENGTH));
    const fromFlag = this.from === undefined ? "" : ` --from ${new Date(this.from).toISOString()}`;
    const detail =
      `A row of ${provider.title}'s API (${kind} ${rowName}) could not be read: ${error.replace(/\.$/, "")}. ` +
      `Check it in the provider's dashboard, or fix the cause and run \`paidonce recover ${name}${fromFlag}\`.`;
    return { kind, id: id ?? computeDigest(body), failure: { detail, body } };
  }
}

/** Wrapped, so that reprocessing a payment's events never reads it as a webhook body. */
function serializeRow(row: unknown): string {
  try {
    return stringify({ listedRow: row }) as string;
  } catch {
    // A lookup function may return a circular object.
    return "{}";
  }
}
