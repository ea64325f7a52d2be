import { type Amount, subtractAmounts, ZERO } from "../../domain/money/amount.js";
import { PaidOnceError } from "../../util/errors.js";
import { AMOUNT, CURRENCY, PAYMENT_ID, readAcceptedStatus, readCurrency, STATUS } from "../csv/fields.js";
import type { Layout } from "../csv/header.js";
import { type CsvRow, isRowError, type TimeRange } from "../csv/row.js";

type Field = "id" | "amount" | "currency" | "date" | "status" | "refunded";

export const STATEMENT_LAYOUT: Layout<Field> = {
  id: PAYMENT_ID,
  amount: { ...AMOUNT, required: true },
  currency: CURRENCY,
  date: {
    names: "paid at, paid on, payment date, transaction date, fecha, fecha de pago, datum, betaaldatum",
    fallbackNames: "created, created at, created date, creation date, timestamp",
    type: "time",
  },
  status: STATUS,
  refunded: { names: "amount refunded, refunded amount, reembolsado, terugbetaald", type: "amount" },
};

/** A payment as the provider lists it. */
export interface StatementLine {
  line: number;
  id: string;
  amount: Amount;
  currency: string;
  date: TimeRange | undefined;
  refunded: Amount | undefined;
  reversed: boolean;
}

/** An invalid row aborts the comparison, because a partial statement would report payments as missing. */
export function parseStatementLine(
  row: CsvRow<Field>,
  { statuses, currency: defaultCurrency }: { statuses?: string[]; currency?: string },
): StatementLine | "unpaid" | "negative" {
  try {
    const status = readAcceptedStatus(row, ["paid", "reversed"], statuses);
    if (!status) return "unpaid";
    const currency = readCurrency(row, defaultCurrency);
    const amount = row.readAmount("amount", currency) ?? row.throwEmptyCellError("amount");
    // Fees, payouts and refunds.
    if (amount.startsWith("-")) return "negative";
    const refunded = row.readAmount("refunded", currency);
    return {
      line: row.line,
      id: row.readId("id") ?? row.throwEmptyCellError("id"),
      amount,
      currency,
      date: row.readTime("date", "UTC"),
      refunded: refunded?.startsWith("-") ? subtractAmounts(ZERO, refunded) : refunded,
      reversed: status === "reversed",
    };
  } catch (error) {
    if (!isRowError(error)) throw error;
    throw new PaidOnceError("invalid", `Line ${row.line}: ${error.message}`, { field: "statement" });
  }
}
