import type { ImportRow } from "../../domain/import/import-rows.js";
import { PaidOnceError } from "../../util/errors.js";
import { parseJson } from "../../util/json.js";
import { parseInput } from "../../validation/parse-input.js";
import { parseOrderInput } from "../../validation/terms.js";
import { referenceSchema } from "../../validation/values.js";
import { AMOUNT, CURRENCY, PAYMENT_ID, readAcceptedStatus, readCurrency, STATUS } from "../csv/fields.js";
import { type Layout, normalizeHeader } from "../csv/header.js";
import { CsvFileError, type CsvRow } from "../csv/row.js";

/** The values that apply to every row of a file. */
export interface ImportDefaults {
  merchant: string;
  /** The merchant's sources. */
  sources: string[];
  source?: string;
  currency?: string;
  statuses?: string[];
}

/** `key` identifies the record within its file. */
export type KeyedRecord = { key: string; record: ImportRow };

interface KindDefinition<F extends string = string> {
  layout: Layout<F>;
  /** Names the key in the error message for a duplicate. */
  keyDescription: string;
  /** Rejects identical rows, which may be one row pasted twice or two amounts that were meant to be summed. */
  rejectsRepeats?: true;
  /** Returns undefined for a row that is skipped because of its status. */
  parseRecord(row: CsvRow<F>, defaults: ImportDefaults): KeyedRecord | undefined;
}

const defineKind = <F extends string>(definition: KindDefinition<F>): KindDefinition => definition as KindDefinition;

const served = defineKind({
  layout: { id: PAYMENT_ID, source: {}, status: STATUS, served: {} },
  keyDescription: "payment",
  parseRecord(row, defaults) {
    // Marking a payment that is still pending would prevent its delivery once it succeeds.
    const wasServed = row.hasColumn("served")
      ? (readBoolean(row, "served") ?? row.throwEmptyCellError("served"))
      : readAcceptedStatus(row, ["paid", "reversed"], defaults.statuses);
    if (!wasServed) return undefined;
    const payment = { source: readSource(row, defaults), id: row.readId("id") ?? row.throwEmptyCellError("id") };
    return { key: `${payment.source} ${payment.id}`, record: { served: payment } };
  },
});

function readSource(row: CsvRow<"source">, { sources, source: defaultSource }: ImportDefaults): string {
  const source = row.readText("source");
  const allowed = defaultSource === undefined ? sources : [defaultSource];
  if (source !== undefined && allowed.includes(source)) return source;
  if (source !== undefined) row.throwCellError("source", `is not the source ${allowed.join(" or ")}`);
  if (allowed.length === 1) return allowed[0] as string;
  if (row.hasColumn("source")) row.throwEmptyCellError("source");
  const choices = sources.join(" or ");
  throw new CsvFileError(`The file has no source column. Add one, or set the option source to ${choices}.`);
}

const orders = defineKind({
  layout: {
    reference: {
      names: "order reference, merchant reference, referencia, referentie, kenmerk",
      fallbackNames: "order, order id, order number, pedido, número de pedido, bestelling, bestelnummer, ordernummer",
      required: true,
    },
    amount: AMOUNT,
    currency: CURRENCY,
    status: STATUS,
    expiresAt: { names: "expires, expiry, expiry date, expiration, caduca, caducidad, vervaldatum", type: "time" },
    minAmount: { type: "amount" },
    maxAmount: { type: "amount" },
    network: {},
    compare: {},
    allowFree: {},
    creditWallet: {},
    creditAmount: { type: "amount" },
    creditUnit: {},
    destinations: {},
    data: {},
  },
  keyDescription: "order",
  parseRecord(row, { merchant, statuses, currency: defaultCurrency }) {
    if (!readAcceptedStatus(row, ["open"], statuses)) return undefined;
    if (!row.hasColumn("amount") && !row.hasColumn("minAmount") && !row.hasColumn("maxAmount"))
      throw new CsvFileError(
        'The file has no column for the amount. Name a column "amount", or set the option columns.',
      );
    const reference = row.readId("reference") ?? row.throwEmptyCellError("reference");
    if (reference.startsWith("~")) parseInput(referenceSchema, reference, ["reference"]);
    const currency = readCurrency(row, defaultCurrency);
    const unit = row.readId("creditUnit");
    const wallet = row.readId("creditWallet");
    const credit = { wallet, amount: row.readAmount("creditAmount", unit ?? currency), unit };
    const expiry = row.readTime("expiresAt");
    const { terms } = parseOrderInput({
      currency,
      amount: row.readAmount("amount", currency),
      minAmount: row.readAmount("minAmount", currency),
      maxAmount: row.readAmount("maxAmount", currency),
      network: row.readId("network"),
      compare: row.readText("compare")?.toLowerCase(),
      allowFree: readBoolean(row, "allowFree"),
      data: readData(row),
      credit: (wallet ?? credit.amount ?? unit) === undefined ? undefined : credit,
      destinations: row.readText("destinations")?.split(/[\s,;]+/),
    });
    return { key: reference, record: { order: { merchant, reference, terms, expiresAt: expiry?.last ?? null } } };
  },
});

function readData(row: CsvRow<"data">): unknown {
  const text = row.readText("data");
  try {
    return text === undefined ? undefined : parseJson(text);
  } catch {
    // The message omits the cell, which may contain personal data.
    throw new PaidOnceError("invalid", 'data must be JSON, such as {"sku":"pro"}.');
  }
}

const balances = defineKind({
  layout: {
    wallet: {
      names: "wallet id, monedero, cartera, portemonnee",
      fallbackNames: "user, user id, customer, customer id, account, usuario, cliente, gebruiker, klant",
      required: true,
    },
    balance: {
      names: "opening balance, saldo, tegoed",
      fallbackNames: "amount, importe, bedrag",
      required: true,
      type: "amount",
    },
    unit: { names: "unidad, eenheid" },
    currency: CURRENCY,
  },
  keyDescription: "wallet and unit",
  rejectsRepeats: true,
  parseRecord(row, { merchant, currency }) {
    const wallet = row.readId("wallet") ?? row.throwEmptyCellError("wallet");
    const requiresUnit = row.hasColumn("unit") && !row.hasColumn("currency");
    // A unit is case-sensitive, as in an order's credit. A currency is not.
    const unit = row.readId("unit") ?? (requiresUnit ? row.throwEmptyCellError("unit") : readCurrency(row, currency));
    const amount = row.readAmount("balance", unit) ?? row.throwEmptyCellError("balance");
    return { key: JSON.stringify([wallet, unit]), record: { balance: { merchant, wallet, unit, amount } } };
  },
});

const TRUE_WORDS = ["true", "yes", "1", "si", "verdadero", "ja", "waar"];
const FALSE_WORDS = ["false", "no", "0", "falso", "nee", "onwaar"];

function readBoolean<F extends string>(row: CsvRow<F>, field: F): boolean | undefined {
  const text = row.readText(field);
  if (text === undefined) return undefined;
  const word = /\d/.test(text) ? text : normalizeHeader(text);
  if (FALSE_WORDS.includes(word)) return false;
  return TRUE_WORDS.includes(word) || row.throwCellError(field, "is neither true nor false");
}

export const IMPORT_KINDS = { served, orders, balances };
export type ImportKind = keyof typeof IMPORT_KINDS;
