import { isSafeNumber, LosslessNumber, parse } from "lossless-json";

const MAX_JSON_DEPTH = 64;

// Fatal, since replacing bad bytes could make two different references equal.
const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Parses JSON, keeping each number as its text in a `LosslessNumber`. Throws a `SyntaxError` that quotes no content. */
export function parseJson(input: Uint8Array | string): unknown {
  let value: unknown;
  try {
    value = parse(typeof input === "string" ? input : utf8.decode(input));
  } catch (error) {
    if (error instanceof RangeError) throw createDepthError();
    if (error instanceof TypeError) throw new SyntaxError("the body is not valid UTF-8");
    const { message } = error as Error;
    const problem = message.startsWith("Duplicate key") ? "has a key twice" : "is not valid JSON";
    throw new SyntaxError(`the body ${problem}${/ at position \d+$/.exec(message)?.[0] ?? ""}`);
  }
  if (isDeeperThan(value, MAX_JSON_DEPTH)) throw createDepthError();
  return value;
}

/** Matches every number that a float could alter: one with over 15 digits, or with an exponent. */
const POSSIBLY_UNSAFE_NUMBER = /(?:^|[[,:])\s*-?(?:[\d.]{16}|[\d.]+e)/i;

/**
 * Parses a user's own JSON that has already been validated: ordinary numbers become numbers, and only those that a
 * float would alter stay text. It uses the native parser, since lossless-json builds each string one character at a
 * time, which retains about 32 bytes for each.
 */
export function parseUserJson(text: string): unknown {
  return JSON.parse(text, POSSIBLY_UNSAFE_NUMBER.test(text) ? keepUnsafeNumber : undefined);
}

function keepUnsafeNumber(_key: string, value: unknown, context?: { source: string }): unknown {
  if (typeof value !== "number") return value;
  const { source } = context as { source: string };
  return isSafeNumber(source) ? value : new LosslessNumber(source);
}

export function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null || value instanceof LosslessNumber) return false;
  if (levels === 0) return true;
  for (const key in value) if (isDeeperThan((value as Record<string, unknown>)[key], levels - 1)) return true;
  return false;
}

function createDepthError(): SyntaxError {
  return new SyntaxError(`the body is nested more than ${MAX_JSON_DEPTH} levels deep`);
}
