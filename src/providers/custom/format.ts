import { z } from "zod";
import { MAX_DECIMAL_PLACES } from "../../domain/money/amount.js";
import { getCurrencyExponent } from "../../domain/money/currency.js";
import { InvalidOptionError } from "../provider.js";
import { currencyCodeSchema } from "../shared/payload.js";

export const fieldPathSchema = z
  .string()
  .regex(/^[^.]+(\.[^.]+)*$/, 'must be a path such as "data.amount" or "items.0.id"');

/** The path of each field in the provider's JSON. */
export const fieldsSchema = z.strictObject({
  id: fieldPathSchema,
  status: fieldPathSchema,
  amount: fieldPathSchema,
  currency: fieldPathSchema.optional(),
  network: fieldPathSchema.optional(),
  reference: fieldPathSchema.optional(),
  providerKey: fieldPathSchema.optional(),
  paidAt: fieldPathSchema.optional(),
  txHash: fieldPathSchema.optional(),
  account: fieldPathSchema.optional(),
  livemode: fieldPathSchema.optional(),
  email: fieldPathSchema.optional(),
  type: fieldPathSchema.optional(),
});
export type FieldName = keyof z.output<typeof fieldsSchema>;

export const amountUnitSchema = z.union([z.enum(["major", "minor"]), z.int().min(0).max(MAX_DECIMAL_PLACES)], {
  error: `must be "major" (19.90), "minor" (1990) or a number of decimal places up to ${MAX_DECIMAL_PLACES}`,
});

// YAML reads `[2]` and `[true]` as a number and a boolean, and some providers do send those.
const createValueListSchema = (message: string): z.ZodType<string[], (string | number | boolean)[]> =>
  z.array(z.union([z.string().min(1), z.int(), z.boolean()]).transform(String), message);
const PAID_HELP = "must list the values of the status field that mean the money has arrived for good";

export const formatSchema = z.object({
  fields: fieldsSchema,
  amountUnit: amountUnitSchema,
  /** For a provider that supports one currency and omits it from events. */
  currency: z
    .string()
    .pipe(currencyCodeSchema as z.ZodType<string, string>)
    .optional(),
  paidStatuses: createValueListSchema(PAID_HELP).refine((list) => list.length > 0, PAID_HELP),
  unpaidStatuses: createValueListSchema("must be a list of statuses").default([]),
  failedStatuses: createValueListSchema("must be a list of statuses").default([]),
  refundedStatuses: createValueListSchema("must be a list of statuses").default([]),
  /** The values of `fields.type` that are about a payment. By default all are. */
  paymentTypes: createValueListSchema("must be a list of event types")
    .refine((list) => list.length > 0, "must not be empty, or no event would count as a payment")
    .optional(),
});

/** How to read a provider's JSON. */
export type Format = z.output<typeof formatSchema>;

export function checkFormat(format: Format, account: string | undefined): void {
  const { fields } = format;
  if (!fields.currency === !format.currency)
    throw new InvalidOptionError(["fields", "currency"], "or a fixed `currency` must be set, and not both");
  if (format.paymentTypes && !fields.type)
    throw new InvalidOptionError(["paymentTypes"], "needs fields.type, to say where an event names its type");
  if (account !== undefined && !fields.account)
    throw new InvalidOptionError(["account"], "cannot be checked without fields.account");
  if (format.currency && getExponent(format, format.currency) === undefined)
    throw new InvalidOptionError(
      ["amountUnit"],
      `must be a number of places, as ISO 4217 has none for ${format.currency}`,
    );
  const listByStatus = new Map<string, string>();
  for (const list of ["paidStatuses", "unpaidStatuses", "failedStatuses", "refundedStatuses"] as const) {
    for (const status of new Set(format[list])) {
      if (listByStatus.has(status))
        throw new InvalidOptionError([list], `contains "${status}", which is also in ${listByStatus.get(status)}`);
      listByStatus.set(status, list);
    }
  }
}

/** Returns the decimal exponent of the provider's amounts, or undefined if `currency` has no known minor unit. */
export function getExponent({ amountUnit: unit }: Format, currency: string): number | undefined {
  if (unit === "minor") return getCurrencyExponent(currency);
  return unit === "major" ? 0 : unit;
}
