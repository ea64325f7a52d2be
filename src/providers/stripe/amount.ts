import type { Amount } from "../../domain/money/amount.js";
import { readMinorUnits } from "../shared/payload.js";

// Stripe's own list, not ISO 4217's: it sends ISK and UGX with two places, and MGA with none.
const ZERO_DECIMAL_CURRENCIES = new Set("BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF VND VUV XAF XOF XPF".split(" "));
const THREE_DECIMAL_CURRENCIES = new Set("BHD JOD KWD OMR TND".split(" "));

export function getExponent(currency: string): number {
  if (ZERO_DECIMAL_CURRENCIES.has(currency)) return 0;
  return THREE_DECIMAL_CURRENCIES.has(currency) ? 3 : 2;
}

export function toAmount(digits: string, currency: string): Amount {
  return readMinorUnits(digits, currency, getExponent(currency));
}
