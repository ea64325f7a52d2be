import type { z } from "zod";
import { type ErrorCode, PaidOnceError } from "../util/errors.js";

export type FieldPath = readonly PropertyKey[];

/** `sources.shop.secrets[0]` */
export function formatFieldPath(path: FieldPath): string {
  return path
    .map((key, index) => (typeof key === "number" ? `[${key}]` : `${index ? "." : ""}${String(key)}`))
    .join("");
}

export function createFieldError(code: ErrorCode, path: FieldPath, message: string): PaidOnceError {
  const field = formatFieldPath(path);
  return new PaidOnceError(code, field ? `${field}: ${message}` : message, { field: field || undefined });
}

export const createConfigError = (path: FieldPath, message: string): PaidOnceError =>
  createFieldError("bad_config", path, message);

function formatIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_type")
    return issue.input === undefined ? "is required" : `must be of type ${issue.expected}`;
  if (issue.code !== "invalid_value") return undefined;
  return issue.values.length > 0 ? `must be one of ${issue.values.join(", ")}` : "is not supported here";
}

/** Throws a `PaidOnceError` that names the invalid field. `basePath` is the path of `input` itself. */
export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  basePath: FieldPath = [],
  code: ErrorCode = "invalid",
): z.output<Schema> {
  // With options, `safeParse` can leave 700 bytes per call in V8's old generation, so only invalid input gets them.
  const firstResult = schema.safeParse(input);
  const result = firstResult.success ? firstResult : schema.safeParse(input, { error: formatIssue });
  if (result.success) return result.data;
  // A misspelt key also makes the right one missing, and is the more useful error.
  const { issues } = result.error;
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? (issues[0] as z.core.$ZodIssue);
  const path = [...basePath, ...issue.path];
  if (issue.code === "unrecognized_keys")
    throw createFieldError(code, [...path, issue.keys[0]?.slice(0, 100) ?? ""], "is not a known key");
  const message = issue.code === "invalid_key" ? (issue.issues[0]?.message ?? issue.message) : issue.message;
  throw createFieldError(code, path, path.length > 0 ? message : `The input ${message}`);
}
