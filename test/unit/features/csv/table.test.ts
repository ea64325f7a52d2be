import { stringify } from "csv-stringify/sync";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseAmount } from "../../../../src/domain/money/amount.js";
import { escapeCsvCell } from "../../../../src/features/csv/escape.js";
import { AMOUNT, PAYMENT_ID } from "../../../../src/features/csv/fields.js";
import { readTable } from "../../../../src/features/csv/table.js";
import { PaidOnceError } from "../../../../src/util/errors.js";
import { getRejection, toCsv } from "../../../support/csv.js";

const LAYOUT = { id: PAYMENT_ID, amount: AMOUNT, date: { type: "time" } } as const;
const PROPERTY_OPTIONS = { seed: 20270102, numRuns: 300 };

async function readRows(input, options = {}) {
  const result = [];
  await readTable(input, LAYOUT, options, async (rows) => {
    for (const row of rows)
      result.push({
        line: row.line,
        id: row.readId("id"),
        amount: row.readAmount("amount", "EUR"),
        at: row.readTime("date", "UTC")?.first,
      });
  });
  return result;
}

const catchInvalidInput = (promise) =>
  promise.catch((error) =>
    error instanceof PaidOnceError && error.code === "invalid" ? error : Promise.reject(error),
  );

const readCell = async (header, cell, options?) =>
  await catchInvalidInput(readRows(toCsv(`id;${header}`, `a;${cell}`), options));

test.for([
  ["1.234,56", "1234.56"],
  ["1,234.56", "1234.56"],
  ["1 234,5", "1234.5"],
  ["1'234.50", "1234.5"],
  ["1.234.567", "1234567"],
  ["0,123", "0.123"],
  ["1234,567", "1234.567"],
  ["€ 19,90", "19.9"],
  ["19.90 EUR", "19.9"],
  [".5", "0.5"],
  ["(5.00)", "-5"],
  ["5,00-", "-5"],
  ["−€5", "-5"],
  ["-0,00", "0"],
])("the amount %s is %s", async ([cell, amount]) => {
  expect(await readCell("amount", cell)).toMatchObject([{ amount }]);
});

test.for([
  "1.234",
  "1,234",
  "1,2,3",
  "12.34.56",
  "1.2E+3",
  "--5",
  "5 USD",
  "19.90 cents",
  "5%",
  "1 2",
  `0.${"1".repeat(19)}`,
])("the amount %s is rejected with its value", async (cell) =>
  expect((await readCell("amount", cell)).message).toContain(`amount "${cell}"`),
);

test.for([
  ["2027-01-31T18:00:00.5+01:00", {}, "2027-01-31T17:00:00.500Z"],
  ["31-1-2027 9:05", {}, "2027-01-31T09:05:00Z"],
  ["1/31/2027 12:05 AM", {}, "2027-01-31T00:05:00Z"],
  ["Jan 5, 2027, 1:00 PM", {}, "2027-01-05T13:00:00Z"],
  ["5 de abril de 2027", {}, "2027-04-05T00:00:00Z"],
  ["01/02/27", { dateOrder: "dmy" }, "2027-02-01T00:00:00Z"],
  ["2027-03-28 01:30", { timeZone: "Europe/Amsterdam" }, "2027-03-28T00:30:00Z"],
  ["2027-03-28 03:30", { timeZone: "Europe/Amsterdam" }, "2027-03-28T01:30:00Z"],
  ["2027-10-31 02:30", { timeZone: "Europe/Amsterdam" }, "2027-10-31T00:30:00Z"],
  ["2027-03-28 02:30", { timeZone: "Europe/Amsterdam" }, "2027-03-28T01:30:00Z"],
  ["2027-01-01 10:00 -0030", { timeZone: "Europe/Amsterdam" }, "2027-01-01T10:30:00Z"],
  ["2027-01-01", { timeZone: "PST" }, "2027-01-01T08:00:00Z"],
  ["2027-01-01", { timeZone: "America/Mexico_City" }, "2027-01-01T06:00:00Z"],
] as const)("the time %s with %j is %s", async ([cell, options, time]) => {
  expect(await readCell("date", cell, options)).toMatchObject([{ at: Date.parse(time) }]);
});

test.for(["01/02/2027", "27-01-05", "2027-02-30", "46418", "2027-01-01 25:00", "2027-01-01 10:00 CST"])(
  "the time %s is rejected with its value",
  async (cell) => expect((await readCell("date", cell)).message).toContain(`date "${cell}"`),
);

test("rejects ambiguous and malformed files", async () => {
  const getMessage = async (...lines) => (await getRejection(readRows(toCsv(...lines)))).message;
  expect(await getMessage("ID,Transaction ID", "1,2")).toMatch(/"ID" and "Transaction ID" could each be the id/);
  expect(await readRows(toCsv("ID,Transaction ID", "1,2"), { columns: { id: "ID" } })).toMatchObject([{ id: "1" }]);
  expect(await getMessage("id;amount", "a;1.50", "b;1,50")).toMatch(/does not have this file's decimal point/);
  expect(await getMessage("id,amount,note", "a,19,90,")).toMatch(/has 4 cells/);
  expect(await getMessage("id", "a;b")).toMatch(/has 2 cells/);
  expect(await getMessage("id,note", "a,", 'b,"open', "c,")).toMatch(/^Line 3: a quote/);
  expect(await getMessage("id,note", ",".repeat(2_000_000))).toMatch(/^Line 2: the row is over 1 MiB/);
  expect(await getMessage("")).toMatch(/No header/);
});

test("line numbers count empty lines and line breaks in cells, in the header too", async () => {
  const file = 'id,"two\r\nlines"\r\n\r\n \r\na,"x\r\ny"\r\n,\r\nb,,,\r\n';
  expect(await readRows(file)).toMatchObject([
    { line: 5, id: "a" },
    { line: 8, id: "b" },
  ]);
  expect((await getRejection(readRows(`${file}\r\nc"`))).message).toMatch(/^Line 10: a quote/);
});

async function* splitIntoChunks(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

const createTextArbitrary = (minLength) =>
  fc.string({ unit: fc.constantFrom(..."a10.,;|\t\r\n \"'=+-@#Eñ\u00a0\ufeff😀"), minLength, maxLength: 8 });

test("however a spreadsheet saves a table, it is read as it was meant or rejected as ambiguous", async () => {
  const row = fc.record({
    id: createTextArbitrary(1),
    whole: fc.oneof(fc.nat(999), fc.nat(9_999_999)),
    fraction: fc.stringMatching(/^\d{0,4}$/),
    day: fc.integer({ min: 20_000, max: 22_000 }),
    note: createTextArbitrary(0),
  });
  const style = fc.record({
    locale: fc.constantFrom("en-US", "en-GB", "es-ES", "nl-NL", "de-DE", "de-CH", "fr-FR", "sv-SE"),
    delimiter: fc.constantFrom(",", ";", "\t", "|"),
    record_delimiter: fc.constantFrom("\n", "\r\n", "\r"),
    order: fc.shuffledSubarray([0, 1, 2, 3], { minLength: 4 }),
    title: fc.constantFrom([], [["Payments, January"], [""]], [["Amount"]]),
    quoted: fc.boolean(),
    bom: fc.boolean(),
    hasOptions: fc.boolean(),
    size: fc.integer({ min: 1, max: 200 }),
  });
  const property = fc.asyncProperty(fc.array(row, { maxLength: 5 }), style, async (rows, fileStyle) => {
    const { locale, order, title, hasOptions, size, ...format } = fileStyle;
    const mark = (0.5).toLocaleString(locale)[1];
    const cells = rows.map(({ id, whole, fraction, day, note }) => [
      escapeCsvCell(id),
      whole.toLocaleString(locale) + (fraction && mark + fraction),
      new Date(day * 86_400_000).toLocaleDateString(locale, { timeZone: "UTC" }),
      note,
    ]);
    const table = [["Payment ID", " AMOUNT", "Date", "Note"], ...cells].map((row) => order.map((at) => row[at]));
    const file = Buffer.from(stringify([...title, ...table], { ...format, quoted_match: /[\r\n]/ }));
    const options = hasOptions
      ? { decimal: mark === "." ? "point" : "comma", dateOrder: locale === "en-US" ? "mdy" : "dmy" }
      : {};
    const result = await catchInvalidInput(readRows(splitIntoChunks(file, size), options));
    if (result instanceof Error && !hasOptions) return void expect(result.message).toMatch(/is ambiguous/);
    expect(result).toMatchObject(
      rows.map(({ id, whole, fraction, day }) => ({
        id,
        amount: parseAmount(`${whole}.${fraction}0`),
        at: day * 86_400_000,
      })),
    );
  });
  await fc.assert(property, PROPERTY_OPTIONS);
});

test("any text below a header is read or rejected, and in the same way however it arrives", async () => {
  const piece = fc.oneof(
    createTextArbitrary(0),
    fc.constantFrom("\n", ",", "1,5", "2027-01-01", "id"),
    fc.string({ unit: "binary" }),
  );
  const property = fc.asyncProperty(fc.array(piece), fc.integer({ min: 1, max: 9 }), async (pieces, size) => {
    const file = Buffer.from(`id,amount,date\n${pieces.join("")}`);
    expect(await catchInvalidInput(readRows(splitIntoChunks(file, size)))).toEqual(
      await catchInvalidInput(readRows(file)),
    );
  });
  await fc.assert(property, PROPERTY_OPTIONS);
});

test("a decimal mark on a later line disambiguates the first row, unless the lookahead truncates that line", async () => {
  const createRows = (count) => Array(count).fill("b;5");
  expect((await readRows(toCsv("id;amount", "a;1.234", ...createRows(5000), "c;19,90")))[0].amount).toBe("1234");
  const start = "id;amount\na;1.234\n";
  const end = "c;1.23";
  const cutInsideAnAmount = `${start.padEnd(512 * 1024 - end.length, "\n")}${end}4,50\n`;
  expect((await getRejection(readRows(cutInsideAnAmount))).message).toMatch(/"1.234" is ambiguous/);
});
