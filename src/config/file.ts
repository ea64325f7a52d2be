import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseEnv } from "node:util";
import { isNumber, LosslessNumber } from "lossless-json";
import { parseDocument, visit } from "yaml";
import { PaidOnceError } from "../util/errors.js";
import { getErrorMessage } from "../util/log.js";
import { isFilePath } from "./database.js";
import type { Options } from "./options.js";
import { expandVariables, rejectPlaceholders } from "./variables.js";

const createFileError = (message: string): Error => new PaidOnceError("bad_config", message);

interface ConfigFile {
  options: Options;
  /** The names of the empty variables, by the field that uses them. */
  emptyVariables: Map<string, string>;
}

/**
 * Reads YAML or a JS module. A `.env` beside it supplies the variables that the environment does not. With `onlyKeys`, the
 * variables under other keys need not be set.
 */
export async function readConfigFile(path: string, onlyKeys?: readonly (keyof Options)[]): Promise<ConfigFile> {
  if (!existsSync(path))
    throw createFileError("no such file. Make one with `paidonce init`, or name yours with --config.");
  const directory = dirname(resolve(path));
  const envFile = resolve(directory, ".env");
  if (existsSync(envFile)) {
    for (const [name, value] of Object.entries(parseEnv(readText(envFile)))) process.env[name] ??= value;
  }
  const emptyVariables = new Map<string, string>();
  const input = /\.[cm]?[jt]s$/.test(path)
    ? await importOptions(path)
    : expandVariables(pickKeys(parseYaml(readText(path)), onlyKeys), emptyVariables);
  if (typeof input !== "object" || input === null)
    throw createFileError("must contain the configuration: at least `database` and `sources`.");
  const options = input as Options;
  const { database } = options;
  const isFile = typeof database === "string" && isFilePath(database);
  return { options: isFile ? { ...options, database: resolve(directory, database) } : options, emptyVariables };
}

function pickKeys(input: unknown, keys: readonly string[] | undefined): unknown {
  if (!keys || typeof input !== "object" || input === null) return input;
  return Object.fromEntries(Object.entries(input).filter(([key]) => keys.includes(key)));
}

/** Reads UTF-8, or UTF-16 with a byte order mark, which is what `>` writes in Windows PowerShell. */
function readText(path: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw createFileError(`cannot be read: ${getErrorMessage(error)}`);
  }
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  try {
    // Fatal, since a replacement character would silently alter a secret or an offer's data.
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw createFileError(`${basename(path)} is not valid ${encoding.toUpperCase()}. Save it with the encoding UTF-8.`);
  }
}

async function importOptions(path: string): Promise<unknown> {
  const module = await import(pathToFileURL(resolve(path)).href).catch((error: unknown) => {
    throw createFileError(getErrorMessage(error));
  });
  rejectPlaceholders(module.default);
  return module.default;
}

function parseYaml(text: string): unknown {
  const document = parseDocument(text, { merge: true, stringKeys: true });
  const [error] = document.errors;
  const hint = text.includes("${") ? " A ${NAME} inside [ ] or { } needs quotes." : "";
  // Only the first line: the rest quotes the file, which may contain a secret.
  if (error) throw createFileError(`${error.message.split(":\n")[0]}.${hint}`);
  visit(document, {
    Scalar(_key, node) {
      const { value, source = "" } = node;
      if (typeof value !== "number" || (Number.isSafeInteger(value) && String(value) === source)) return;
      // An amount or an id keeps the digits that were written.
      node.value = isNumber(source) ? new LosslessNumber(source) : source;
    },
  });
  try {
    return document.toJS();
  } catch (cause) {
    throw createFileError(getErrorMessage(cause));
  }
}
