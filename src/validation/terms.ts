import { stringify } from "lossless-json";
import { z } from "zod";
import type { Terms } from "../domain/model/rows.js";
import { isLess, ZERO } from "../domain/money/amount.js";
import type { OfferDraft } from "../domain/orders/offer.js";
import type { Registration } from "../domain/orders/register.js";
import type { ErrorCode } from "../util/errors.js";
import { isDeeperThan } from "../util/json.js";
import { createFieldError, type FieldPath, parseInput } from "./parse-input.js";
import { amountSchema, currencySchema, idSchema, nameSchema, positiveAmountSchema, timeSchema } from "./values.js";

const MAX_DATA_LENGTH = 65_536;
const MAX_DATA_DEPTH = 32;

const termsSchema = z.strictObject({
  currency: currencySchema,
  amount: amountSchema.optional(),
  minAmount: amountSchema.optional(),
  maxAmount: amountSchema.optional(),
  network: idSchema.nullish(),
  compare: z.enum(["total", "subtotal"]).optional(),
  allowFree: z.boolean().optional(),
  data: z.unknown().optional(),
  credit: z
    .strictObject({ wallet: idSchema.optional(), amount: positiveAmountSchema.optional(), unit: idSchema.optional() })
    .nullish(),
  destinations: z.array(nameSchema).max(32).optional(),
});

export const orderInputSchema = termsSchema.extend({ expiresAt: timeSchema.nullish() });
export const offerInputSchema = termsSchema.extend({
  source: nameSchema,
  providerKey: idSchema,
  validFrom: timeSchema.nullish(),
  validUntil: timeSchema.nullish(),
});

export type OrderInput = z.input<typeof orderInputSchema>;
export type OfferInput = z.input<typeof offerInputSchema>;

type CreateError = (field: string, message: string) => Error;

function toTerms(input: z.output<typeof termsSchema>, createError: CreateError): Terms {
  const { amount, minAmount, maxAmount, credit } = input;
  const hasRange = minAmount !== undefined || maxAmount !== undefined;
  if (hasRange === (amount !== undefined))
    throw createError("amount", "set either amount, or minAmount and/or maxAmount");
  if (minAmount && maxAmount && isLess(maxAmount, minAmount))
    throw createError("maxAmount", "must not be less than minAmount");
  if ((amount ?? maxAmount) === ZERO && !input.allowFree)
    throw createError("amount", "a total of zero requires allowFree: true");
  return {
    currency: input.currency,
    amount,
    minAmount,
    maxAmount,
    network: input.network ?? undefined,
    compare: input.compare === "subtotal" ? "subtotal" : undefined,
    allowFree: input.allowFree || undefined,
    data: serializeData(input.data, createError),
    credit: credit ?? undefined,
    destinations: [...new Set(input.destinations ?? (credit ? [] : ["default"]))],
  };
}

function serializeData(data: unknown, createError: CreateError): string | undefined {
  if (data === undefined || data === null) return undefined;
  if (isDeeperThan(data, MAX_DATA_DEPTH))
    throw createError("data", `must be nested at most ${MAX_DATA_DEPTH} levels deep`);
  const text = stringify(data);
  if (text === undefined) throw createError("data", "must be JSON");
  if (text.length <= MAX_DATA_LENGTH) return text;
  throw createError("data", `must be at most ${MAX_DATA_LENGTH} characters of JSON`);
}

export function parseOrderInput(input: unknown, path: FieldPath = []): Pick<Registration, "terms" | "expiresAt"> {
  const createError: CreateError = (field, message) => createFieldError("invalid", [...path, field], message);
  const order = parseInput(orderInputSchema, input, path);
  if (order.credit && order.credit.wallet === undefined) throw createError("credit.wallet", "is required for an order");
  return { terms: toTerms(order, createError), expiresAt: order.expiresAt ?? null };
}

export function parseOfferInput(
  input: unknown,
  path: FieldPath = [],
  code: ErrorCode = "invalid",
): Omit<OfferDraft, "merchant" | "id" | "origin"> {
  const createError: CreateError = (field, message) => createFieldError(code, [...path, field], message);
  const offer = parseInput(offerInputSchema, input, path, code);
  const { source, providerKey, validFrom = null, validUntil = null } = offer;
  if ((validUntil ?? Infinity) <= (validFrom ?? -Infinity)) throw createError("validUntil", "must be after validFrom");
  return { source, providerKey, validFrom, validUntil, terms: toTerms(offer, createError) };
}
