import { LosslessNumber } from "lossless-json";
import type { z } from "zod";
import { PayloadParseError } from "../provider.js";
import type { FieldName, Format } from "./format.js";

/** Any decimal of up to 15 significant digits survives a round trip through a double. */
const EXACT_DIGITS = 15;

export interface FieldReader {
  /** Returns undefined if the field is not configured, or is absent, null or empty. */
  readOptional<T>(name: FieldName, schema: z.ZodType<T>): T | undefined;
  readRequired<T>(name: FieldName, schema: z.ZodType<T>): T;
  /** Like `readOptional`, but a configured field must exist, if only as null, since its path may otherwise be wrong. */
  readNullable<T>(name: FieldName, schema: z.ZodType<T>): T | undefined;
}

/** Reads fields from parsed JSON or from a lookup's own objects. Errors name the field and never its value. */
export function createFieldReader(fields: Format["fields"], object: unknown): FieldReader {
  const createFieldError = (name: FieldName, problem: string): PayloadParseError =>
    new PayloadParseError(`${fields[name]} (fields.${name}): ${problem}`);
  const findValue = (name: FieldName): unknown => fields[name]?.split(".").reduce(getChild, object);

  function readOptional<T>(name: FieldName, schema: z.ZodType<T>): T | undefined {
    const value = findValue(name);
    if (value === undefined || value === null || value === "") return undefined;
    if (typeof value === "number" && !isExact(value))
      throw createFieldError(name, "a JavaScript number this long may have been rounded. Return it as a string");
    const result = schema.safeParse(toText(value));
    if (!result.success) throw createFieldError(name, result.error.issues[0]?.message as string);
    return result.data;
  }

  const throwMissing = (name: FieldName): never => {
    throw createFieldError(name, "not found. Compare this path with what the provider sent");
  };

  return {
    readOptional,
    readRequired: (name, schema) => readOptional(name, schema) ?? throwMissing(name),
    readNullable: (name, schema) =>
      fields[name] && findValue(name) === undefined ? throwMissing(name) : readOptional(name, schema),
  };
}

function getChild(parent: unknown, key: string): unknown {
  if (parent === null) return null;
  const hasKey = typeof parent === "object" && !(parent instanceof LosslessNumber) && Object.hasOwn(parent, key);
  return hasKey ? (parent as Record<string, unknown>)[key] : undefined;
}

function isExact(value: number): boolean {
  return Number.isInteger(value) ? Number.isSafeInteger(value) : Number(value.toPrecision(EXACT_DIGITS)) === value;
}

function toText(value: unknown): unknown {
  if (value instanceof LosslessNumber) return value.value;
  if (value instanceof Date) return value.toJSON();
  return typeof value === "bigint" || Number.isFinite(value) ? String(value) : value;
}
