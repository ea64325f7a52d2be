import { LosslessNumber } from "lossless-json";
import { z } from "zod";
import { type Amount, MAX_DECIMAL_PLACES, parseAmount, ZERO } from "../domain/money/amount.js";
import { MAX_ID_LENGTH } from "../util/keys.js";
import { createTransform } from "./transform.js";

/** A JSON or YAML number is read as its source text. A float has lost its digits, so it is rejected. */
const toSourceText = (value: unknown): unknown =>
  value instanceof LosslessNumber ? value.value : Number.isSafeInteger(value) ? String(value) : value;

const acceptNumberLiteral = <Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>, z.input<Schema>> =>
  z.pipe(createTransform(toSourceText), schema) as z.ZodType<z.output<Schema>, z.input<Schema>>;

const AMOUNT_HELP = `must be a decimal string such as "19.90", with at most ${MAX_DECIMAL_PLACES} places`;
export const amountSchema = acceptNumberLiteral(
  z
    .string(AMOUNT_HELP)
    .refine((text) => parseAmount(text) !== undefined, AMOUNT_HELP)
    .pipe(createTransform((text: string) => parseAmount(text) as Amount)),
);
export const positiveAmountSchema = amountSchema.refine((value) => value !== ZERO, "must be more than zero");

export const idSchema = acceptNumberLiteral(
  z.string().min(1, "must not be empty").max(MAX_ID_LENGTH, `must have at most ${MAX_ID_LENGTH} characters`),
);
export const referenceSchema = idSchema.refine(
  (text) => !text.startsWith("~"),
  'must not start with "~", which marks the orders of offers',
);

export const currencySchema = z
  .string()
  .regex(/^[A-Za-z][\w.-]{1,19}$/, 'must be a code such as "EUR" or "USDT"')
  .toUpperCase();

/** The name of a source, destination, merchant or API key. */
export const nameSchema = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "must be a name of at most 64 letters, digits, dots, dashes and underscores");

const TIME_HELP = 'must be an ISO 8601 time with an offset, such as "2027-01-01T00:00:00Z"';
export const timeSchema = z
  .preprocess(
    (value) => (value instanceof Date ? value.toJSON() : value),
    z.iso.datetime({ offset: true, error: TIME_HELP }),
  )
  .transform((text) => Date.parse(text)) as z.ZodType<number, string | Date>;

export const createCountSchema = (max: number): z.ZodType<number, number> =>
  z.preprocess(
    (value) => (typeof toSourceText(value) === "string" ? Number(toSourceText(value)) : value),
    z.int(`must be a whole number from 1 to ${max}`).min(1).max(max),
  ) as z.ZodType<number, number>;

export const createFunctionSchema = <F>(): z.ZodType<F, F> =>
  z.custom<F>((value) => typeof value === "function", "must be a function");
