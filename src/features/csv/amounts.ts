import { type Amount, parseAmount, subtractAmounts, ZERO } from "../../domain/money/amount.js";

export type DecimalMark = "." | ",";

const SPACE = "[ \\u00a0\\u202f]?";
const UNIT = "([€£¥$]|[A-Za-z]{3,5})?";
const SIGN = "([-−+])?";
const AMOUNT_PATTERN = new RegExp(
  `^${SIGN}${UNIT}${SPACE}${SIGN}([\\d.,](?:[\\d.,'’ \\u00a0\\u202f]*\\d)?)(-)?${SPACE}${UNIT}$`,
);
const MAX_LENGTH = 100;

const createNumberPattern = (mark: DecimalMark, group: string): RegExp =>
  new RegExp(`^(\\d*|[1-9]\\d{0,2}([${group}'’ \\u00a0\\u202f])\\d{3}(?:\\2\\d{3})*)(?:[${mark}](\\d+))?$`);
const NUMBER_PATTERNS = { ".": createNumberPattern(".", ","), ",": createNumberPattern(",", ".") };

/** One separator followed by three digits: a thousands separator or a decimal mark, depending on the locale. */
export const AMBIGUOUS_AMOUNT = /^-?[1-9]\d{0,2}[.,]\d{3}$/;

export interface AmountCandidates {
  /** The value under each decimal mark. Undefined if the cell is invalid under that mark. */
  "."?: Amount;
  ","?: Amount;
  /** The currency symbol or code in the cell. */
  unit?: string;
}

export function parseAmountCell(cell: string): AmountCandidates {
  if (cell.length > MAX_LENGTH) return {};
  const bracketed = cell.startsWith("(") && cell.endsWith(")");
  const [, leadingSign, prefix, innerSign, digits, trailingSign, suffix] =
    AMOUNT_PATTERN.exec(bracketed ? cell.slice(1, -1) : cell) ?? [];
  const signs = [bracketed ? "-" : undefined, leadingSign, innerSign, trailingSign].filter(Boolean);
  if (digits === undefined || signs.length > 1 || (prefix && suffix)) return {};
  const parseWithMark = (mark: DecimalMark): Amount | undefined => {
    const [, whole, , fraction = "0"] = NUMBER_PATTERNS[mark].exec(digits) ?? [];
    const value = whole === undefined ? undefined : parseAmount(`0${whole.replace(/\D/g, "")}.${fraction}`);
    return value && value !== ZERO && signs.length === 1 && signs[0] !== "+" ? subtractAmounts(ZERO, value) : value;
  };
  return { ".": parseWithMark("."), ",": parseWithMark(","), unit: prefix ?? suffix };
}

/** Returns the decimal mark if the cell is valid under exactly one. */
export function inferDecimalMark(candidates: AmountCandidates): DecimalMark | undefined {
  if ((candidates["."] === undefined) === (candidates[","] === undefined)) return undefined;
  return candidates["."] === undefined ? "," : ".";
}

const CURRENCIES_BY_SYMBOL: Record<string, RegExp> = {
  "€": /^EUR/,
  "£": /^(GBP|EGP|FKP|GIP|LBP|SHP|SSP|SYP)$/,
  "¥": /^(JPY|CNY)$/,
  $: /USD|^(?!AED|AMD|BHD|DZD|GMD|IQD|JOD|KWD|LYD|MAD|MKD|RSD|TND|VND).*D$|^(MXN|ARS|CLP|COP|CUP|DOP|UYU|BRL)$/,
};

export const matchesCurrency = (unit: string, currency: string): boolean =>
  CURRENCIES_BY_SYMBOL[unit]?.test(currency) ?? unit.toUpperCase() === currency.toUpperCase();
