import { formatAmount, formatMoney } from "../../domain/money/amount.js";
import { getReversedAtProvider } from "../../domain/payments/reversal.js";
import type { AppContext } from "../../engine/context.js";
import { KeyIndex } from "../../store/key-index.js";
import { findPaymentsByAnyId, type PaymentSummary } from "../../store/queries/received-payments.js";
import type { CsvInput, CsvOptions } from "../../validation/csv-options.js";
import { Sample } from "../csv/sample.js";
import { readTable } from "../csv/table.js";
import { reconcilePayments } from "./reconcile.js";
import type { ReconciliationQuery } from "./rows.js";
import type { Reconciliation, StatementView } from "./schemas.js";
import { parseStatementLine, STATEMENT_LAYOUT, type StatementLine } from "./statement-line.js";

type LineView = StatementView["onlyInStatement"]["rows"][number];

/** Compares each line of the statement with the recorded payment, then reconciles the period to find unlisted payments. */
export async function reconcileStatement(
  context: AppContext,
  input: CsvInput,
  query: ReconciliationQuery & CsvOptions & { source: string },
): Promise<Reconciliation> {
  const { source, limit } = query;
  const counts = { rows: 0, matched: 0 };
  const skipped = { negative: 0, unpaid: 0, outsidePeriod: 0, served: 0, otherSite: 0, otherCurrency: 0 };
  const onlyInStatement = new Sample<LineView>(limit);
  const different = new Sample<LineView & { detail: string }>(limit);
  using listedIds = new KeyIndex();
  let dayRange: [number, number] | undefined;

  function compareLine(line: StatementLine, payment: PaymentSummary | undefined): void {
    const { date } = line;
    // Counts as listed even outside the period, because clock skew may put a payment on either side of midnight.
    const duplicate = listedIds.add(payment?.id ?? line.id, line.line);
    const skipReason = getSkipReason(line, payment, query);
    if (date && skipReason !== "outsidePeriod")
      dayRange = [Math.min(dayRange?.[0] ?? Infinity, date.day[0]), Math.max(dayRange?.[1] ?? 0, date.day[1])];
    if (skipReason) skipped[skipReason]++;
    else if (!payment) onlyInStatement.add(() => serializeLine(line));
    else {
      const detail = duplicate ? `The same payment is on line ${duplicate.line}.` : describeDifference(line, payment);
      if (detail) different.add(() => ({ ...serializeLine(line), detail }));
      else counts.matched++;
    }
  }

  const { columns } = await readTable(input, STATEMENT_LAYOUT, query, async (rows, previousBatch) => {
    counts.rows += rows.length;
    const lines: StatementLine[] = [];
    for (const row of rows) {
      const line = parseStatementLine(row, query);
      if (typeof line === "string") skipped[line]++;
      else lines.push(line);
    }
    const ids = lines.map(({ id }) => id);
    const payments = await findPaymentsByAnyId(context.store, source, ids);
    await previousBatch;
    for (const line of lines) compareLine(line, payments.get(line.id));
  });
  const findings = { onlyInStatement: onlyInStatement.getResult(), different: different.getResult() };
  const view = { source, columns, ...counts, skipped, ...findings };
  const period = { from: query.from ?? dayRange?.[0], to: query.to ?? dayRange?.[1] };
  // Awaited here, so that `listedIds` is disposed of afterwards.
  return await reconcilePayments(context, { ...query, ...period }, { view, listedIds });
}

function serializeLine({ line, id, amount, currency }: StatementLine): LineView {
  return { line, id, amount: formatAmount(amount, currency), currency };
}

function getSkipReason(
  { date, currency }: StatementLine,
  payment: PaymentSummary | undefined,
  { from = -Infinity, to = Infinity, currency: selectedCurrency }: ReconciliationQuery,
): keyof StatementView["skipped"] | undefined {
  if (date && (date.last < from || date.first >= to)) return "outsidePeriod";
  if (selectedCurrency && ![currency, payment?.currency].includes(selectedCurrency)) return "otherCurrency";
  if (payment?.setAside === "elsewhere") return "otherSite";
  // Only its id was imported, so there is no amount to compare.
  return payment?.setAside === "served" && payment.status !== "succeeded" ? "served" : undefined;
}

function describeDifference(line: StatementLine, payment: PaymentSummary): string | undefined {
  const { amount, currency, refunded, reversed } = line;
  const describe = (listed: string, recorded: string): string =>
    `The statement has ${listed}; paidonce has ${recorded}.`;
  if (payment.status !== "succeeded") return describe("it as paid", `it as ${payment.status}`);
  if (amount !== payment.amount || currency !== payment.currency)
    return describe(formatMoney(amount, currency), formatMoney(payment.amount, payment.currency));
  const recordedRefund = getReversedAtProvider(payment, "refund");
  if (refunded !== undefined && refunded !== recordedRefund)
    return describe(`${formatMoney(refunded, currency)} refunded`, formatMoney(recordedRefund, currency));
  return reversed && payment.reversals.length === 0 ? describe("it as reversed", "no refund or dispute") : undefined;
}
