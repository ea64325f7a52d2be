// The fields that several kinds of file share. Their headers and words are common ones, not any provider's format.
import { parseInput } from "../../validation/parse-input.js";
import { currencySchema } from "../../validation/values.js";
import { type Field, normalizeHeader } from "./header.js";
import { CsvFileError, type CsvRow } from "./row.js";

export const PAYMENT_ID: Field = {
  names: `payment id, transaction id, charge id, txn id, psp reference, id de pago, id pago, id de transacción,
    id transacción, transactie id, transactienummer, betaling id, betalings id`,
  fallbackNames: "payment, transaction, pago, transacción, betaling, transactie",
  required: true,
};

export const AMOUNT: Field = {
  names: "gross, gross amount, importe, importe bruto, monto, bedrag, bruto, brutobedrag",
  fallbackNames: "total, order total, price, precio, totaal, prijs",
  type: "amount",
};

export const CURRENCY: Field = { names: "currency code, moneda, divisa, valuta, munt, munteenheid" };

export const STATUS: Field = { names: "state, estado", fallbackNames: "payment status, order status" };

/** Returns the row's currency, or else `defaultCurrency`. */
export function readCurrency(row: CsvRow<"currency">, defaultCurrency: string | undefined): string {
  const code = row.readText("currency") ?? defaultCurrency;
  // Punctuation after a code would create a distinct currency that matches no payment.
  if (code !== undefined && /[^A-Za-z0-9]$/.test(code))
    row.throwCellError("currency", "is not a code such as EUR or USDT");
  if (code !== undefined) return parseInput(currencySchema, code, ["currency"]);
  if (row.hasColumn("currency")) row.throwEmptyCellError("currency");
  throw new CsvFileError("The file has no currency column. Add one, or set the option currency.");
}

const STATUS_WORDS = {
  paid: `paid, succeeded, success, successful, completed, complete, settled, captured, approved, fulfilled, delivered,
    partially refunded, pagado, pagada, completado, completada, aprobado, entregado, betaald, voltooid, geslaagd, afgerond`,
  reversed: "refunded, disputed, charged back, reversed, reembolsado, devuelto, terugbetaald",
  open: `open, pending, unpaid, new, created, awaiting payment, pending payment, abierto, pendiente, pendiente de pago,
    openstaand, onbetaald, in afwachting`,
  failed: `failed, cancelled, canceled, expired, declined, refused, rejected, denied, fallido, cancelado, caducado,
    rechazado, mislukt, geannuleerd, verlopen`,
};

export type Status = keyof typeof STATUS_WORDS;

const STATUSES = new Map(
  Object.entries(STATUS_WORDS).flatMap(([status, words]) =>
    words.split(",").map((word) => [normalizeHeader(word), status as Status]),
  ),
);

/** A `customWord` with a symbol or without a letter, such as `✓` or `1`, must not match `✗` or `-1`. */
function matchesCustomWord(customWord: string, cell: string): boolean {
  if (/\p{S}|^\P{L}*$/u.test(customWord)) return customWord.trim().toLowerCase() === cell.toLowerCase();
  return normalizeHeader(customWord) === normalizeHeader(cell);
}

/** Returns the row's status if it is in `accepted`, or if its word is in `customWords`. Throws for an unknown word. */
export function readAcceptedStatus(
  row: CsvRow<"status">,
  accepted: [Status, ...Status[]],
  customWords?: string[],
): Status | undefined {
  if (!row.hasColumn("status")) {
    if (customWords) throw new CsvFileError("The option statuses is set, but the file has no status column.");
    return accepted[0];
  }
  const cell = row.readText("status") ?? "";
  const status = STATUSES.get(normalizeHeader(cell));
  const match = accepted.find((candidate) => candidate === status);
  if (customWords)
    return customWords.some((word) => matchesCustomWord(word, cell)) ? (match ?? accepted[0]) : undefined;
  if (status) return match;
  const advice = `List the values that mean ${accepted[0]} in the option statuses`;
  row.throwCellError("status", `is not a known status. ${advice}`);
}
