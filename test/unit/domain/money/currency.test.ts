import { expect, test } from "vitest";
import { getCurrencyByNumber, getCurrencyExponent, getCurrencyNumber } from "../../../../src/domain/money/currency.js";

test.each([
  ["EUR", "978", 2],
  ["JPY", "392", 0],
  ["BHD", "048", 3],
  ["CLF", "990", 4],
  ["XCG", "532", 2],
])("%s has the number %s and the exponent %i", (code, digits, exponent) => {
  expect([getCurrencyNumber(code), getCurrencyByNumber(digits), getCurrencyExponent(code)]).toEqual([
    digits,
    code,
    exponent,
  ]);
});

test("the withdrawn ANG keeps its exponent and the number that it shares with XCG", () => {
  expect([getCurrencyNumber("ANG"), getCurrencyExponent("ANG")]).toEqual(["532", 2]);
});

test("a number may omit leading zeros", () => {
  expect(getCurrencyByNumber("8")).toBe("ALL");
});

test("returns undefined for a code or number outside ISO 4217", () => {
  expect([getCurrencyExponent("USDT"), getCurrencyNumber("eur"), getCurrencyByNumber("000")]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});
