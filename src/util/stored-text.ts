// JSON can carry NUL, which PostgreSQL rejects, and lone surrogates, which both databases would replace, making two
// references equal. They are stored as U+FDD0 (a noncharacter) and four hex digits.
const MAY_NEED_ESCAPING = /[\0\ud800-\udfff\ufdd0]/;
const UNSTORABLE = /[\0\ufdd0\p{Surrogate}]/gu;
const ESCAPED = /\ufdd0([0-9a-f]{4})/g;

export function toStoredText(text: string): string {
  if (!MAY_NEED_ESCAPING.test(text)) return text;
  return text.replace(UNSTORABLE, (unit) => `\ufdd0${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function fromStoredText(text: string): string {
  if (!text.includes("\ufdd0")) return text;
  return text.replace(ESCAPED, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}
