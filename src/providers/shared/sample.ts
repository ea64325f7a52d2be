import { toMinorUnits } from "../../domain/money/amount.js";
import { getCurrencyExponent } from "../../domain/money/currency.js";
import { type Sample, type SignedRequest, UnsupportedSampleError } from "../provider.js";

/** `exponent` overrides ISO 4217's. */
export function writeMinorUnits({ amount, currency }: Sample, exponent = getCurrencyExponent(currency)): string {
  const digits = exponent === undefined ? undefined : toMinorUnits(amount, exponent);
  if (digits === undefined)
    throw new UnsupportedSampleError(`The provider's minor units cannot express ${amount} ${currency}.`);
  return digits;
}

export function createJsonRequest(paymentId: string, body: Buffer, headers?: Record<string, string>): SignedRequest {
  return { headers: { "content-type": "application/json", ...headers }, query: "", body, paymentId };
}
