import { LosslessNumber } from "lossless-json";
import { z } from "zod";
import { type Amount, fromMinorUnits, MAX_DECIMAL_PLACES, parseAmount } from "../../domain/money/amount.js";
import { getCurrencyExponent } from "../../domain/money/currency.js";
import { parseJson } from "../../util/json.js";
import { PayloadParseError } from "../provider.js";

/** Passes a JSON string, or the source text of a JSON number, to `parse`, so that no value becomes a float. */
function createScalarSchema<T>(expected: string, parse: (text: string) => T | undefined): z.ZodType<T> {
  return z.unknown().transform((value, { issues }): T => {
    const text = value instanceof LosslessNumber ? value.value : value;
    const result = typeof text === "string" ? parse(text) : undefined;
    if (result === undefined) issues.push({ code: "custom", input: value, message: `expected ${expected}` });
    return result as T;
  });
}

/** `1234` and `"1234"` are one id. */
export const idSchema = createScalarSchema("an id", (text) => text || undefined);

/** A decimal in major units. */
export const decimalSchema = createScalarSchema(
  `an amount with at most ${MAX_DECIMAL_PLACES} decimal places`,
  parseAmount,
);

/** An integer as a string, such as an amount in minor units. */
export const digitsSchema = createScalarSchema("a whole number", (text) =>
  /^\d{1,40}$/.test(text) ? text : undefined,
);

/** A count or a Unix time: never an amount or an id. */
export const countSchema = createScalarSchema("a whole number", (text) =>
  /^\d{1,15}$/.test(text) ? Number(text) : undefined,
);

const ISO_TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)$/;

/** ISO 8601, as milliseconds. The offset is required, or the instant would depend on the local time zone. */
export const isoTimeSchema = createScalarSchema("an ISO 8601 time with an offset", (text) =>
  ISO_TIME.test(text) ? Date.parse(text) || undefined : undefined,
);

export const currencyCodeSchema = createScalarSchema("a currency code", (text) =>
  /^[A-Za-z][\w.-]{1,19}$/.test(text) ? text.toUpperCase() : undefined,
);

/** Non-essential text, such as the buyer's name. An absent, empty or non-string value gives undefined. */
export const lenientTextSchema = z
  .unknown()
  .transform((value) => (typeof value === "string" && value ? value : undefined))
  .optional();

export const contactSchema = z.object({ email: lenientTextSchema, name: lenientTextSchema }).nullish();

/** `exponent` overrides ISO 4217's. */
export function readMinorUnits(digits: string, currency: string, exponent = getCurrencyExponent(currency)): Amount {
  if (exponent === undefined) throw new PayloadParseError("currency: expected an ISO 4217 code");
  const amount = fromMinorUnits(digits, exponent);
  if (amount === undefined) throw new PayloadParseError("an amount is out of range");
  return amount;
}

export function readJson(body: Uint8Array | string): unknown {
  try {
    return parseJson(body);
  } catch (error) {
    throw new PayloadParseError((error as Error).message);
  }
}

/** Validates parsed JSON. The error names the field but not its value, which may be buyer data. */
export function parsePayload<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const messages = result.error.issues
    .slice(0, 3)
    .map(({ path, message }) => `${path.join(".") || "body"}: ${message}`);
  throw new PayloadParseError(messages.join("; "));
}
