import { LosslessNumber } from "lossless-json";
import { createConfigError, type FieldPath, formatFieldPath } from "../validation/parse-input.js";

const VARIABLE_PATTERN = /\$\{(\w+)\}/g;

/** A whole value in the variable syntax of a shell, Kubernetes, Windows or a template engine. */
const WHOLE_PLACEHOLDER = /^(?:\$[A-Z_][A-Z\d_]*|\$\{.+\}|\$\(\w+\)|%[A-Z_][A-Z\d_]*%|\{\{.+\}\})$/;

/** Whether a secret or a variable's value is a reference that nothing expanded, and so is text that anyone can guess. */
function isPlaceholder(value: string): boolean {
  return WHOLE_PLACEHOLDER.test(value.trim());
}

const LITERAL_HELP = "If the text is meant literally, put it in a variable.";

/** Returns why `text` is a variable reference in an unsupported syntax. The message never quotes `text`, which may be a secret. */
function getSyntaxError(text: string): string | undefined {
  const literal = text.replaceAll(VARIABLE_PATTERN, "-");
  const operator = /\$\{\w+(:?[-=?+])/.exec(literal)?.[1];
  if (operator)
    return `has the form \${NAME${operator}…}, which is not supported. Write \${NAME}, and set the variable.`;
  if (literal.includes("${")) return `has a "\${" that is not of the form \${NAME}. ${LITERAL_HELP}`;
  const names = [...literal.matchAll(/\$([A-Z_][A-Z\d_]*)\b/g)].map(([, name]) => name as string);
  // Inside other text, such as a password in a URL, "$A" may be literal. "$DB_PASSWORD" or a variable that is set is not.
  const hasBareName = /^\$[a-z_]\w*$/i.test(text) || names.some((name) => name.includes("_") || name in process.env);
  if (hasBareName) return `has $NAME without braces, which is not expanded. Write \${NAME}. ${LITERAL_HELP}`;
  return isPlaceholder(literal) ? "is a variable in an unsupported syntax. Write ${NAME}." : undefined;
}

/** An offer's `data` is passed to the shop as it is, and may contain templates or prices. */
const isOfferData = (path: FieldPath): boolean => path[0] === "offers" && path[2] === "data";

/** Replaces each `${NAME}` in parsed YAML. `emptyVariables` receives the names of empty variables, by field. */
export function expandVariables(value: unknown, emptyVariables: Map<string, string>, path: FieldPath = []): unknown {
  const expandItem = (item: unknown, key: PropertyKey): unknown =>
    expandVariables(item, emptyVariables, [...path, key]);
  if (Array.isArray(value)) return value.map(expandItem);
  if (typeof value === "object" && value !== null && !(value instanceof LosslessNumber))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, expandItem(item, key)]));
  if (typeof value !== "string") return value;
  const syntaxError = isOfferData(path) ? undefined : getSyntaxError(value);
  if (syntaxError) throw createConfigError(path, syntaxError);
  return value.replace(VARIABLE_PATTERN, (_, name: string) => {
    const text = process.env[name];
    if (text === undefined) {
      const message = `needs ${name}, which is not set. Set it in the environment, or in .env beside this file.`;
      throw createConfigError(path, message);
    }
    if (isPlaceholder(text) && !isOfferData(path)) {
      const message = `needs ${name}, whose value is itself a variable reference. Values are not expanded, in .env or elsewhere: set ${name} to the value.`;
      throw createConfigError(path, message);
    }
    if (!text.trim()) emptyVariables.set(formatFieldPath(path), name);
    return text;
  });
}

const CALLER_OBJECT_KEYS = ["database", "log", "clock", "providers"];

/**
 * Throws if any string in `options` is an unexpanded variable, as when YAML is copied into a JS module or a call of
 * `createPaidOnce`. The caller's own objects, such as a `pg` Pool or a logger, are not traversed.
 */
export function rejectPlaceholders(options: unknown, path: FieldPath = []): void {
  const isCallerObject = typeof options === "object" && CALLER_OBJECT_KEYS.includes(path[0] as string);
  if (isOfferData(path) || isCallerObject) return;
  if (typeof options === "string" && isPlaceholder(options)) {
    const message = "is an unexpanded variable. Only YAML expands ${NAME}: in JavaScript, use process.env.NAME.";
    throw createConfigError(path, message);
  }
  if (Array.isArray(options)) for (const [index, item] of options.entries()) rejectPlaceholders(item, [...path, index]);
  else if (typeof options === "object" && options !== null && Object.getPrototypeOf(options) === Object.prototype)
    for (const [key, item] of Object.entries(options)) rejectPlaceholders(item, [...path, key]);
}
