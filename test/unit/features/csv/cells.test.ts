import { expect, test } from "vitest";
import { matchesCurrency } from "../../../../src/features/csv/amounts.js";
import { readAcceptedStatus } from "../../../../src/features/csv/fields.js";

test.for([
  ["✓", "✓", "paid"],
  ["✓", "✗", undefined],
  ["✓", undefined, undefined],
  ["✓ sent", "✗ sent", undefined],
  ["1", "1", "paid"],
  ["1", "-1", undefined],
  ["sale done", "Sale_Done", "paid"],
])("with the custom status %s, the cell %s is read as %s", ([customWord, cell, expected]) => {
  const row = { hasColumn: () => true, readText: () => cell };
  expect(readAcceptedStatus(row, ["paid"], [customWord])).toBe(expected);
});

test.for([
  ["£", "GBP", true],
  ["£", "COP", false],
  ["$", "CAD", true],
  ["$", "USDT", true],
  ["$", "AED", false],
])("the symbol %s denotes %s: %s", ([symbol, currency, expected]) => {
  expect(matchesCurrency(symbol, currency)).toBe(expected);
});
