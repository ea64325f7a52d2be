import type { DatabaseSettings } from "../api/database.js";
import { parseDatabase } from "../config/database.js";
import { readConfigFile } from "../config/file.js";
import type { Options } from "../config/options.js";
import { optionsSchema } from "../config/settings.js";
import { PaidOnceError } from "../util/errors.js";
import { parseInput } from "../validation/parse-input.js";
import type { Flags } from "./flags.js";

/** Runs `callback` on the configuration, or only on its `keys`. Prefixes configuration errors with the file name. */
export async function withConfigFile<T>(
  { config }: Flags,
  callback: (options: Options) => T | Promise<T>,
  keys?: (keyof Options)[],
): Promise<T> {
  let emptyVariables = new Map<string, string>();
  try {
    const file = await readConfigFile(config, keys);
    emptyVariables = file.emptyVariables;
    return await callback(file.options);
  } catch (error) {
    if (!(error instanceof PaidOnceError) || error.code !== "bad_config") throw error;
    const variable = emptyVariables.get(error.field ?? "");
    const hint = variable ? ` (${variable} is set, but to nothing.)` : "";
    throw new PaidOnceError("bad_config", `${config}: ${error.message}${hint}`);
  }
}

export function parseSchemaName({ schema }: Partial<Options>): string {
  return parseInput(optionsSchema.shape.schema, schema, ["schema"], "bad_config");
}

/** Reads only `database` and `schema`, so that a maintenance job needs none of the providers' secrets. */
export function readDatabaseSettings(flags: Flags): Promise<DatabaseSettings> {
  const parseOptions = (options: Options): DatabaseSettings =>
    parseDatabase(options.database, parseSchemaName(options), true);
  return withConfigFile(flags, parseOptions, ["database", "schema"]);
}
