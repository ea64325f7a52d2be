import type { Pool } from "pg";
import type { DatabaseSettings } from "../store/open.js";
import { createConfigError } from "../validation/parse-input.js";

/** Set by hosts with an ephemeral file system. */
const SERVERLESS_VARIABLES = [
  "VERCEL",
  "AWS_LAMBDA_FUNCTION_NAME",
  "NETLIFY",
  "K_SERVICE",
  "FUNCTIONS_WORKER_RUNTIME",
  "DYNO",
];

const isPostgresUrl = (text: string): boolean => /^postgres(ql)?:\/\//i.test(text);
export const isFilePath = (text: string): boolean => !/^(\s*$|:memory:|[a-z][a-z0-9+]+:)/i.test(text);

export function parseDatabase(input: unknown, schema: string, migrate: boolean): DatabaseSettings {
  const createError = (message: string): Error => createConfigError(["database"], message);
  if (typeof input === "string" ? isPostgresUrl(input) : (input as Pool | null)?.totalCount !== undefined) {
    return { dialect: "postgres", connection: input as string | Pool, schema, migrate };
  }
  if (typeof input !== "string" || !input.trim())
    throw createError("is not set. Give a file's path, a postgres:// URL or a pg Pool.");
  if (input.includes(":memory:"))
    throw createError("an in-memory database would lose every payment at a restart. Give a file's path.");
  if (!isFilePath(input)) throw createError("must be a file's path or a postgres:// URL");
  const hostVariable = SERVERLESS_VARIABLES.find((variable) => process.env[variable]);
  if (hostVariable)
    throw createError(
      `SQLite would lose payments here: ${hostVariable} is set, so this host's disk is ephemeral. Use PostgreSQL.`,
    );
  return { dialect: "sqlite", path: input, migrate };
}
