import type { Command } from "commander";
import { isNonZero } from "../../api/format.js";
import { getSweepCoverage } from "../../api/index.js";
import type { PaymentView } from "../../api/schemas/records.js";
import { listMerchantSources, resolveMerchant, resolveSource } from "../../api/scope.js";
import type { RecoverOptions, SweepView } from "../../api/sources.js";
import type { Settings } from "../../config/settings.js";
import type { Source } from "../../config/sources.js";
import { PaidOnceError } from "../../util/errors.js";
import { getErrorMessage } from "../../util/log.js";
import { addReportOptions, expandDateToUtcTime, type Flags } from "../flags.js";
import { createTablePrinter, formatPaymentAmount } from "../format.js";
import { createAction, type Invocation } from "../invocation.js";
import { printError, printJson, printLines } from "../output.js";

const PROGRESS_INTERVAL_MS = 2000;

interface RecoverFlags {
  from?: string;
  dryRun?: boolean;
}

export function defineCommand(command: Command): void {
  addReportOptions(command, "only this merchant's sources")
    .argument("[sources...]")
    .option("--from <time>", "start at this date (UTC) or ISO 8601 time, even before the cut-over", expandDateToUtcTime)
    .option("--dry-run", "show what would be recovered, and write nothing")
    .action(createAction(runRecover));
}

/** Sweeps the sources in sequence. A failed sweep sets the exit code to 1, and the others still run. */
async function runRecover({ paidonce, application, flags }: Invocation<RecoverFlags>, names: string[]): Promise<void> {
  const { from, dryRun } = flags;
  const controller = new AbortController();
  // Aborting releases the lease, so that the next sweep need not wait for it to expire.
  const interrupt = (): void => controller.abort(new Error("Stopped. Run the same command to continue."));
  // Not `once`: npm forwards a SIGINT a second time, which would end the process before the lease is released.
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);

  const results: (SweepView | { source: string; error: string })[] = [];
  for (const { name } of selectSources(application.getSettings(), names, flags)) {
    try {
      const options = { from, dryRun, signal: controller.signal, onProgress: createProgressPrinter(name) };
      const sweep = await paidonce.sources.recover(name, options);
      results.push(sweep);
      if (!flags.json) printSweep(sweep);
    } catch (error) {
      if (!(error instanceof PaidOnceError) || !["provider_failed", "conflict"].includes(error.code)) throw error;
      results.push({ source: name, error: getErrorMessage(error) });
      printError(`${name}: FAILED, so payments may be missing. ${getErrorMessage(error)}`);
      process.exitCode = 1;
    }
  }
  if (flags.json) printJson(results);
}

/** Without `names`, reports and skips sources that cannot query their provider, unless there are no others. */
function selectSources(settings: Settings, names: string[], flags: Flags): Source[] {
  if (names.length > 0) return names.map((name) => resolveSource(settings, name, flags));
  const sources = flags.merchant
    ? listMerchantSources(settings, resolveMerchant(settings, flags))
    : [...settings.sources.values()];
  const queryable = sources.filter((source) => getSweepCoverage(source).covers !== "nothing");
  if (queryable.length === 0) return sources;
  for (const source of sources)
    if (!queryable.includes(source)) printError(`${source.name}: not swept. ${getSweepCoverage(source).caveat}`);
  return queryable;
}

function createProgressPrinter(name: string): RecoverOptions["onProgress"] {
  let printedAt = -Infinity;
  return ({ listed, asked, recovered }) => {
    if (listed + asked === 0 || performance.now() - printedAt < PROGRESS_INTERVAL_MS) return;
    printedAt = performance.now();
    process.stderr.write(`${name}: so far ${listed} listed, ${asked} asked about, ${recovered} missed\n`);
  };
}

function printSweep({ source, dryRun, caveat, from, to, listed, asked, recovered, payments }: SweepView): void {
  const list = from === null ? "" : `${listed} listed from ${from} to ${to}, `;
  printLines(`${source}: ${list}${asked} asked about, ${recovered} ${dryRun ? "would be recovered" : "recovered"}.`);
  if (caveat) printLines(caveat);
  if (recovered === 0) return;
  printRecovered(payments);
  if (recovered > payments.length) printLines(`and ${recovered - payments.length} more.`);
  printLines(dryRun ? "Nothing was written." : "Deliveries are made by the server, or by the next runDue().");
}

const printRecovered = createTablePrinter<PaymentView>({
  PAYMENT: "id",
  AMOUNT: formatPaymentAmount,
  PAID: "paidAt",
  OUTCOME: describeOutcome,
});

function describeOutcome({ order, reviews, refunded, disputed }: PaymentView): string {
  if (order !== null) return `pays order ${order}`;
  if (reviews.length > 0) return `held: ${reviews.join(", ")}`;
  return [refunded, disputed].some(isNonZero) ? "reversed" : "waits for findOrder";
}
