// An apostrophe escapes text that a spreadsheet would run as a formula, or that the reader would trim or reject.

// Also after a separator or line break inside the cell: a spreadsheet set to another separator starts a cell there.
const FORMULA_START = /(^|[,;|\t\r\n])(?=['" ]*[=+\-@＝＋－＠])/g;
const ESCAPED_FORMULA = /(^|[,;|\t\r\n])'(?=['" ]*[=+\-@＝＋－＠])/g;

/** What a spreadsheet leaves in place of an id: a rounded or formatted number, an error, a row of totals. */
export const SPREADSHEET_ARTIFACT =
  /^(\d([.,]\d+)?E\+\d+|\d+[.,]00?|[1-9]\d{0,2}([., \u00a0\u202f]\d{3})+([.,]00)?|#[A-Z/]+[!?]|#N\/A|#+|(grand |sub)?tota(a?l|ls|les)( general)?:?)$/i;

/** In an id, these are more likely an artifact than intended. */
export const INVISIBLE_CHARACTER = /[\p{Cc}\u200b\u200e\u200f\ufeff]/u;

// Other programs put an apostrophe before digits too, to keep them text.
const needsLeadingEscape = (text: string): boolean =>
  /^'*\s|^'+\d+$/.test(text) || INVISIBLE_CHARACTER.test(text) || SPREADSHEET_ARTIFACT.test(text.replace(/^'+/, ""));
const needsTrailingEscape = (text: string): boolean => /\s'*$/.test(text);

export function escapeCsvCell(text: string): string {
  const escaped = text.replace(FORMULA_START, "$1'");
  return `${needsLeadingEscape(escaped) ? "'" : ""}${escaped}${needsTrailingEscape(escaped) ? "'" : ""}`;
}

/** The inverse of `escapeCsvCell`. */
export function unescapeCsvCell(cell: string): string {
  const trimmed = cell.endsWith("'") && needsTrailingEscape(cell) ? cell.slice(0, -1) : cell;
  const escaped = trimmed.startsWith("'") && needsLeadingEscape(trimmed) ? trimmed.slice(1) : trimmed;
  return escaped.replace(ESCAPED_FORMULA, "$1");
}
