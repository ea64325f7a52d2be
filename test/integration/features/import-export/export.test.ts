import { text } from "node:stream/consumers";
import { parse } from "csv-parse/sync";
import { LosslessNumber } from "lossless-json";
import { expect, test } from "vitest";
import { getRejection, recordPayment, toCsv } from "../../../support/csv.js";
import { describeEachStore, TERMS } from "../../../support/test-app.js";

const UNSAFE_TEXTS = [
  "=1+1",
  "-5",
  "@a",
  "'=b",
  " padded ",
  "a;=1+1",
  'q"uote',
  "two\nlines",
  "Total",
  "1.000",
  "007",
  "ñ😀",
];

const getOpenOrders = async ({ paidonce }) =>
  Object.fromEntries((await paidonce.orders.list({ status: "open" })).data.map((order) => [order.reference, order]));

describeEachStore("export", (open) => {
  test.for([{}, { separator: "semicolon", decimal: "comma" }, { separator: "tab" }] as const)(
    "an export round-trips through import, %j",
    async (style) => {
      const [from, to] = [await open(), await open()];
      const data = { n: new LosslessNumber("9007199254740993"), list: [1, -2] };
      const full = {
        minAmount: "1.234",
        currency: "KWD",
        network: "TRON",
        compare: "subtotal",
        allowFree: true,
        data,
      } as const;
      const credit = { wallet: "=w", amount: "500", unit: "credits" };
      await from.paidonce.orders.put("full", {
        ...full,
        credit,
        destinations: ["default"],
        expiresAt: "2030-01-01T00:00:00Z",
      });
      for (const reference of [...UNSAFE_TEXTS, "paid"]) await from.paidonce.orders.put(reference, TERMS);
      await recordPayment(from, { id: "+1", reference: "paid" });
      await recordPayment(from, { id: "held" });
      await from.paidonce.import("served", toCsv("id", "old"));
      await from.paidonce.import("balances", toCsv("wallet,unit,balance", "a,USDT,1.2340", "'=b,credits,-80"));

      const transferTable = (table, kind) => to.paidonce.import(kind, from.paidonce.export(table, style));
      expect(await transferTable("payments", "served")).toMatchObject({ added: 2, skipped: 1 });
      expect(await transferTable("orders", "orders")).toMatchObject({ added: UNSAFE_TEXTS.length + 1, skipped: 1 });
      expect(await transferTable("balances", "balances")).toMatchObject({ added: 2 });
      expect((await to.paidonce.payments.get("shop", "+1")).setAside).toBe("served");
      expect(await getOpenOrders(to)).toEqual(await getOpenOrders(from));
      expect(await to.paidonce.wallets.list()).toEqual(await from.paidonce.wallets.list());
      expect((await getRejection(transferTable("entries", "balances"))).message).toMatch(/no column for the balance/);

      const { statement } = await from.paidonce.reconcile({ statement: from.paidonce.export("payments", style) });
      expect(statement).toMatchObject({ matched: 2, onlyInStatement: { count: 0 }, onlyInPaidonce: { count: 0 } });
    },
  );

  test("no cell is a formula, whichever separator a spreadsheet expects", async () => {
    const app = await open();
    for (const [id, reference] of UNSAFE_TEXTS.entries())
      await recordPayment(app, { id: `${id}`, reference, customer: { email: reference } });
    const file = await text(app.paidonce.export("payments"));
    const cells = [...parse(file, { bom: true }).flat(), ...file.split(/[;\n]/)];
    expect(cells.filter((cell) => /^\s*[=+\-@]/.test(cell))).toEqual([]);

    const lines = (await text(app.paidonce.export("payments", { format: "jsonl" }))).trimEnd().split("\n");
    expect(lines.map((line) => JSON.parse(line).reference)).toEqual(UNSAFE_TEXTS);
  });

  test("writes every row once across batches, and respects the period", async () => {
    const app = await open();
    const ids = Array.from({ length: 1100 }, (_, n) => `id${n}`);
    await app.paidonce.import("served", toCsv("id", ...ids));
    await app.paidonce.import("balances", toCsv("wallet,unit,balance", ...ids.map((id, n) => `w${n % 2},${id},1`)));
    await recordPayment(app, { id: "new" });
    const readColumn = async (table, name, options?) =>
      parse(await text(app.paidonce.export(table, options)), { columns: true, bom: true }).map((row) => row[name]);
    expect((await readColumn("payments", "id")).sort()).toEqual([...ids, "new"].sort());
    expect(await readColumn("payments", "id", { from: new Date(app.clock.now()) })).toEqual(["new"]);
    for (const table of ["balances", "entries"])
      expect((await readColumn(table, "unit")).sort()).toEqual(ids.toSorted());
  });
});
