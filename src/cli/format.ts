import { formatExpectedAmount as formatExpectedNumber } from "../api/format.js";
import type { PaymentView, TermsView, WalletView } from "../api/schemas/records.js";
import { printLines, printTable } from "./output.js";

/** A time to the second, in the form that `--from` and `--to` take. */
export const formatTime = (time: string | null): string | null => time?.replace(/\.\d+Z$/, "Z") ?? null;

export function formatAmount(amount: string | null, unit: string | null, network?: string | null): string | null {
  return amount && `${amount} ${unit ?? ""}${network ? ` on ${network}` : ""}`;
}

export const formatExpectedAmount = (terms: TermsView): string | null =>
  formatAmount(formatExpectedNumber(terms), terms.currency, terms.network);

export const formatPaymentAmount = ({ amount, currency, network }: PaymentView): string | null =>
  formatAmount(amount, currency, network);

export function formatBalances({ balances }: WalletView): string {
  const amounts = Object.entries(balances).map(([unit, amount]) => formatAmount(amount, unit));
  return amounts.join(", ") || "never used";
}

/** Prints a line for each field that has a value. */
export function printFields(fields: Record<string, unknown>): void {
  const entries = Object.entries(fields).filter(([, value]) => (value ?? "") !== "" && value !== false);
  const width = Math.max(...entries.map(([name]) => name.length));
  printLines(...entries.map(([name, value]) => `${name.padEnd(width)}  ${value}`));
}

type Column<View> = keyof View | ((view: View) => unknown);

/** `columns` maps each heading to a field name, or to a function that computes the cell. */
export function createTablePrinter<View>(columns: Record<string, Column<View>>): (views: readonly View[]) => void {
  const toRow = (view: View): unknown[] =>
    Object.values(columns).map((column) => (typeof column === "function" ? column(view) : view[column]));
  return (views) => printTable(Object.keys(columns), views.map(toRow));
}

/** Prints a blank line and the rows, unless there are none. */
export function printSection<View>(views: readonly View[], printRows: (views: readonly View[]) => void): void {
  if (views.length === 0) return;
  printLines("");
  printRows(views);
}
