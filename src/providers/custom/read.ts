import { z } from "zod";
import type { Fact } from "../../domain/model/fact.js";
import { type ParsedEvent, PayloadParseError } from "../provider.js";
import { quoteStatus } from "../shared/facts.js";
import {
  currencyCodeSchema,
  decimalSchema,
  digitsSchema,
  idSchema,
  isoTimeSchema,
  lenientTextSchema,
  readMinorUnits,
} from "../shared/payload.js";
import { createFieldReader, type FieldReader } from "./field-reader.js";
import { type Format, getExponent } from "./format.js";

const EVM_ADDRESS = /^0x[0-9a-fA-F]{40}$/;

const textSchema = z.string("expected text or a number");
const scalarSchema = z.union([z.string(), z.boolean().transform(String)], "expected text, a number or a boolean");
const modeSchema = scalarSchema.pipe(z.enum(["true", "false", "live", "test"], "expected true, false, live or test"));
const MODES = { true: "live", live: "live", false: "test", test: "test" } as const;

// From 2001 to 2286, Unix seconds have 10 digits and milliseconds 13.
const unixTimeSchema = z
  .string()
  .regex(/^(\d{10}|\d{13})$/)
  .transform((digits) => Number(digits.padEnd(13, "0")));
const timeSchema = z.union(
  [isoTimeSchema, unixTimeSchema],
  "expected an ISO 8601 time with an offset, or Unix seconds or milliseconds",
);

/** Reads a webhook body or an item of a lookup's result. */
export function readObject(format: Format, object: unknown): ParsedEvent {
  const reader = createFieldReader(format.fields, object);
  const type = format.paymentTypes
    ? reader.readRequired("type", scalarSchema)
    : (reader.readOptional("type", scalarSchema) ?? "payment");
  if (format.paymentTypes && !format.paymentTypes.includes(type)) return { type, facts: [] };
  return { type, facts: [{ ...readIdentity(format, reader), ...readState(format, reader) }] };
}

/** The payment id of an object that may be unreadable otherwise. */
export function readObjectId({ fields }: Format, object: unknown): string | undefined {
  try {
    return createFieldReader(fields, object).readOptional("id", idSchema);
  } catch {
    return undefined;
  }
}

function readIdentity({ fields }: Format, reader: FieldReader): Fact {
  const key = reader.readOptional("providerKey", textSchema);
  const email = reader.readOptional("email", lenientTextSchema);
  return {
    id: reader.readRequired("id", idSchema),
    reference: reader.readOptional("reference", textSchema),
    // Letter case in an EVM address is only a checksum. In other addresses it is significant.
    providerKeys: key === undefined ? undefined : [...new Set([key, EVM_ADDRESS.test(key) ? key.toLowerCase() : key])],
    txHash: reader.readOptional("txHash", lenientTextSchema),
    customer: email === undefined ? undefined : { email },
    account: fields.account && reader.readRequired("account", textSchema),
    mode: fields.livemode ? MODES[reader.readRequired("livemode", modeSchema)] : undefined,
  };
}

function readState(format: Format, reader: FieldReader): Partial<Fact> {
  const status = reader.readRequired("status", scalarSchema);
  if (format.paidStatuses.includes(status))
    return {
      status: "succeeded",
      ...readMoney(format, reader.readRequired),
      network: reader.readNullable("network", textSchema),
      paidAt: reader.readOptional("paidAt", timeSchema),
    };
  // Its amount may be the refund's or the payment's, so it is not read.
  if (format.refundedStatuses.includes(status)) return { reversals: [{ kind: "refund", state: "taken" }] };

  const money = readMoney(format, reader.readOptional);
  const partialFields = { ...money, network: reader.readOptional("network", textSchema) };
  if (format.unpaidStatuses.includes(status)) return { status: "pending", ...partialFields };
  if (format.failedStatuses.includes(status)) return { status: "failed", ...partialFields };
  const note = `The status ${quoteStatus(status)} is in neither paidStatuses nor unpaidStatuses.`;
  return { status: "unclear", note, ...partialFields };
}

function readMoney(format: Format, read: FieldReader["readOptional"]): Pick<Fact, "amount" | "currency"> {
  const currency = format.currency ?? read("currency", currencyCodeSchema);
  if (format.amountUnit === "major") return { amount: read("amount", decimalSchema), currency };
  const digits = read("amount", digitsSchema);
  if (digits === undefined || currency === undefined) return { currency };
  const exponent = getExponent(format, currency);
  if (exponent === undefined)
    throw new PayloadParseError(
      `ISO 4217 has no minor unit for ${currency}. Set amountUnit to its number of decimal places`,
    );
  return { amount: readMinorUnits(digits, currency, exponent), currency };
}
