import Big from "big.js";
import { getCurrencyExponent } from "./currency.js";

/** An exact decimal in major units, in canonical form ("19.9", "0", "-80"), so that `===` compares values. */
export type Amount = string & { readonly __amount: unique symbol };

export const ZERO = "0" as Amount;
export const MAX_DECIMAL_PLACES = 18;
const MAX_WHOLE_DIGITS = 30;

// A private constructor, so that an application's big.js settings cannot affect this arithmetic.
const Decimal = Big();
Decimal.DP = MAX_DECIMAL_PLACES;
Decimal.RM = Big.roundDown;
Decimal.strict = true;

const DECIMAL_TEXT = /^\d{1,100}(\.\d{1,100})?([eE][+-]?\d{1,2})?$/;

const toAmount = (value: Big): Amount => value.toFixed() as Amount;

/** Parses unsigned decimal text exactly. Returns undefined for other text, or if it would have to be rounded. */
export function parseAmount(text: string): Amount | undefined {
  if (!DECIMAL_TEXT.test(text)) return undefined;
  const value = new Decimal(text);
  const decimalPlaces = value.c.length - value.e - 1;
  return decimalPlaces <= MAX_DECIMAL_PLACES && value.e < MAX_WHOLE_DIGITS ? toAmount(value) : undefined;
}

/** Parses an integer number of minor units: "1990" with `exponent` 2 is 19.9. */
export function fromMinorUnits(digits: string, exponent: number): Amount | undefined {
  return /^\d+$/.test(digits) ? parseAmount(`${digits}e-${exponent}`) : undefined;
}

/** The inverse of `fromMinorUnits`. Undefined if the amount has more places than the exponent allows. */
export function toMinorUnits(amount: Amount, exponent: number): string | undefined {
  const digits = new Decimal(`${amount}e${exponent}`).toFixed();
  return digits.includes(".") ? undefined : digits;
}

export const addAmounts = (a: Amount, b: Amount): Amount => toAmount(new Decimal(a).plus(b));
export const subtractAmounts = (a: Amount, b: Amount): Amount => toAmount(new Decimal(a).minus(b));
export const sumAmounts = (amounts: readonly Amount[]): Amount => amounts.reduce(addAmounts, ZERO);
export const isLess = (a: Amount, b: Amount): boolean => a !== b && new Decimal(a).lt(b);
export const getMinAmount = (a: Amount, b: Amount): Amount => (isLess(b, a) ? b : a);
export const getMaxAmount = (a: Amount, b: Amount): Amount => (isLess(a, b) ? b : a);

/** `amount` × `part` / `whole`, rounded towards zero at 18 places. */
export function prorateAmount(amount: Amount, part: Amount, whole: Amount): Amount {
  return toAmount(new Decimal(amount).times(part).div(whole));
}

/** Formats `amount` with at least the ISO 4217 decimal places of `currency`, and no other trailing zeros. */
export function formatAmount(amount: Amount, currency: string | null): string {
  const pointIndex = amount.indexOf(".");
  const missingPlaces =
    (getCurrencyExponent(currency ?? "") ?? 0) - (pointIndex < 0 ? 0 : amount.length - pointIndex - 1);
  return missingPlaces <= 0 ? amount : `${amount}${pointIndex < 0 ? "." : ""}${"0".repeat(missingPlaces)}`;
}

/** Returns text such as "19.90 EUR". */
export function formatMoney(amount: Amount | null, currency: string | null): string {
  return amount === null ? "an unknown amount" : `${formatAmount(amount, currency)} ${currency ?? ""}`.trimEnd();
}
