import { stringify } from "lossless-json";
import { escapeInvisibleCharacters } from "../api/format.js";

/** Escapes control and invisible characters, including newlines, in untrusted text. */
export const escapeForTerminal = (text: unknown): string => escapeInvisibleCharacters(String(text));

/** Prints each argument as one line. */
export function printLines(...lines: string[]): void {
  process.stdout.write(`${lines.map(escapeForTerminal).join("\n")}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${stringify(value, null, 2)?.split("\n").map(escapeForTerminal).join("\n")}\n`);
}

/** Prints rows under a heading, in columns. Null is shown as a dash. */
export function printTable(headings: readonly string[], rows: readonly (readonly unknown[])[]): void {
  const cells = [headings, ...rows].map((row) => row.map((cell) => escapeForTerminal(cell ?? "-")));
  const widths = headings.map((_, column) => cells.reduce((max, row) => Math.max(max, row[column]?.length ?? 0), 0));
  const lines = cells.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  "));
  for (const line of lines) printLines(line.trimEnd());
}

export function printError(error: unknown): void {
  const { message = error, cause } = error as Error;
  const causeText = cause instanceof Error && !String(message).includes(cause.message) ? ` (${cause.message})` : "";
  process.stderr.write(`${escapeForTerminal(message)}${escapeForTerminal(causeText)}\n`);
}
