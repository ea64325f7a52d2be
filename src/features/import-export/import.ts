import { setImmediate } from "node:timers/promises";
import { auditImport, type ImportOutcome, type ImportRow, importRows } from "../../domain/import/import-rows.js";
import { toDryRun } from "../../domain/unit-of-work/command.js";
import type { AppContext } from "../../engine/context.js";
import { type KeyEntry, KeyIndex } from "../../store/key-index.js";
import { recordServedImport } from "../../store/queries/sources.js";
import type { CsvInput, CsvOptions } from "../../validation/csv-options.js";
import { isBatchFull } from "../csv/batches.js";
import { type CsvRow, isRowError } from "../csv/row.js";
import { type ColumnMapping, readTable } from "../csv/table.js";
import { IMPORT_KINDS, type ImportDefaults, type ImportKind, type KeyedRecord } from "./import-kinds.js";
import { ImportReport, type ImportResult, type RowOutcome } from "./import-report.js";

interface ImportPlan extends CsvOptions, ImportDefaults {
  kind: ImportKind;
  dryRun: boolean;
  actor: string;
}

/** The state that the validation pass and the write pass share. */
interface ImportJob {
  context: AppContext;
  plan: ImportPlan;
  /** The parsed rows. The write pass reads them from here, because the input may be a pipe. */
  index: KeyIndex;
  report: ImportReport;
  /** The sources whose served payments the file lists. */
  servedSources: Set<string>;
}

/** Validates every row, against the database and the rest of the file, before it writes the first. */
export async function importCsv(context: AppContext, input: CsvInput, plan: ImportPlan): Promise<ImportResult> {
  using index = new KeyIndex();
  const report = new ImportReport(plan.dryRun);
  const job: ImportJob = { context, plan, index, report, servedSources: new Set() };
  const columns = await validateFile(job, input);
  report.throwIfRefused();
  if (!plan.dryRun) await writeRows(job);
  report.throwIfRefused();
  return report.getResult(columns);
}

/** Leaves the rows to write in `index`, and reports the others. */
function validateFile(job: ImportJob, input: CsvInput): Promise<ColumnMapping> {
  const { context, plan, index, report, servedSources } = job;
  return readTable(input, IMPORT_KINDS[plan.kind].layout, plan, async (rows, previousBatch) => {
    const results = rows.map((row) => [row.line, parseRow(job, row)] as const);
    const records = results.flatMap(([, result]) => ("record" in result ? result.record : []));
    for (const record of records) if ("served" in record) servedSources.add(record.served.source);
    const outcomes = (await context.execute(toDryRun(importRows(records)), { isolated: true })).values();
    await previousBatch;
    for (const [line, result] of results) {
      const outcome = "record" in result ? (outcomes.next().value as ImportOutcome) : result;
      if (outcome.status === "added" && !plan.dryRun) continue;
      if ("record" in result && !plan.dryRun) index.exclude(result.key);
      report.add(line, outcome);
    }
  });
}

/** Returns the row's outcome if the file alone decides it, and otherwise the record to check against the database. */
function parseRow({ plan, index }: ImportJob, row: CsvRow<string>): RowOutcome | KeyedRecord {
  const { parseRecord, keyDescription, rejectsRepeats } = IMPORT_KINDS[plan.kind];
  try {
    const parsed = parseRecord(row, plan);
    if (!parsed) return { status: "skipped" };
    const json = JSON.stringify(parsed.record);
    const first = index.add(parsed.key, row.line, json);
    if (!first) return parsed;
    if (first.value === json && !rejectsRepeats) return { status: "unchanged" };
    return { status: "refused", message: `Line ${first.line} has the same ${keyDescription}. Keep one of the two.` };
  } catch (error) {
    if (!isRowError(error)) throw error;
    return { status: "refused", message: error.message };
  }
}

function* readBatches(index: KeyIndex): Generator<KeyEntry[]> {
  let [batch, length]: [KeyEntry[], number] = [[], 0];
  let rowCount = 0;
  for (const entry of index.readEntries()) {
    length += entry.value.length;
    if (!isBatchFull(batch.push(entry), length, rowCount++)) continue;
    yield batch;
    [batch, length] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

async function writeRows({ context, plan, index, report, servedSources }: ImportJob): Promise<void> {
  const batches = readBatches(index);
  async function writeBatches(): Promise<void> {
    for (const batch of batches) {
      const records = batch.map(({ value }): ImportRow => JSON.parse(value));
      const outcomes = await context.execute(importRows(records), { isolated: true });
      for (const [position, { line }] of batch.entries()) report.add(line, outcomes[position] as ImportOutcome);
      // SQLite calls are synchronous, so requests would otherwise wait for the whole file.
      await setImmediate();
    }
  }
  // With two writers, PostgreSQL commits one batch while the next is prepared. If one fails, the other is still awaited.
  for (const writer of await Promise.allSettled([writeBatches(), writeBatches()]))
    if (writer.status === "rejected") throw writer.reason;
  if (plan.kind === "served") {
    // An empty file declares that its source has no served payments.
    const defaultSource = plan.source ?? (plan.sources.length === 1 ? plan.sources[0] : undefined);
    for (const source of defaultSource ? [defaultSource] : servedSources)
      await recordServedImport(context.store, source, context.now());
  }
  const { added } = report.counts;
  if (added > 0)
    await context.execute(auditImport(plan.merchant, { actor: plan.actor, note: `${plan.kind}: ${added} added` }));
}
