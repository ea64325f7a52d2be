import { expect, test } from "vitest";
import { getRejection, recordPayment, toCsv } from "../../../support/csv.js";
import { describeEachStore, SHOP, TERMS } from "../../../support/test-app.js";

const ZERO_COUNTS = { events: 0, payments: 0, orders: 0, tasks: 0, entries: 0, reviews: 0 };
const createList = (count, row) => Array.from({ length: count }, (_, n) => row(n));

describeEachStore("import", (open) => {
  test("switching over: of 100 old payments 98 are served, and one checkout is paid after the cut-over", async () => {
    const app = await open({ offers: { pro: { source: "shop", providerKey: "42", ...TERMS } } });
    const yesterday = app.clock.now() - 86_400_000;
    await app.paidonce.import("served", toCsv("id", ...createList(98, (n) => `${n}`)));
    await app.paidonce.import("orders", toCsv("reference,amount,currency", "open-1,19.90,EUR"));
    expect(await app.countRows()).toEqual({ ...ZERO_COUNTS, payments: 98, orders: 1 });

    const old = createList(100, (n) => ({ id: `${n}`, providerKey: "42", paidAt: new Date(yesterday) }));
    for (const _ of [1, 2])
      await Promise.all([...old, { id: "100", reference: "open-1" }].map((paid) => app.sendPayment(paid)));
    expect(app.delivered.map(({ order }) => order.reference)).toEqual(["open-1"]);
    expect(await app.getReviewReasons()).toEqual(["before_cutover", "before_cutover"]);
  });

  test("a served id blocks the payment under any of its ids, whichever arrives first", async () => {
    const app = await open();
    await recordPayment(app, { id: "pi_2", aliases: ["cs_2"], reference: "b" });
    await recordPayment(app, { id: "pi_3", status: "pending" });
    await app.paidonce.import("served", toCsv("Transaction ID", "ch_1", "cs_2", "ch_3", "ch_4", "cs_4"));
    for (const reference of "abcd") await app.paidonce.orders.put(reference, TERMS);
    await recordPayment(app, { id: "pi_1", aliases: ["ch_1"], reference: "a" });
    await recordPayment(app, { id: "pi_1", aliases: ["cs_1"], reference: "a" });
    await recordPayment(app, { id: "pi_3", aliases: ["ch_3"], reference: "c" });
    await recordPayment(app, { id: "pi_4", aliases: ["cs_4", "ch_4"], reference: "d" });
    expect(await app.countRows()).toMatchObject({ payments: 4, tasks: 0 });
    expect(await app.getReviewReasons()).toEqual([]);
  });

  test("a served id that is linked only after the payment was delivered opens a review", async () => {
    const app = await open();
    await app.paidonce.import("served", toCsv("id", "'123"));
    await app.paidonce.orders.put("a", TERMS);
    await recordPayment(app, { id: "pi_1", reference: "a" });
    await recordPayment(app, { id: "pi_1", aliases: ["123"] });
    expect(await app.listOpenReviews()).toMatchObject([{ detail: expect.stringMatching(/served twice/) }]);
  });

  test("adds a notice when a served payment was delivered here too, and marks none that is still pending", async () => {
    const app = await open();
    for (const reference of "ab") await app.paidonce.orders.put(reference, TERMS);
    await app.sendPayment({ id: "1", reference: "a" });
    const result = await app.paidonce.import("served", toCsv("id,status", "1,paid", "2,pending"));
    expect(result).toMatchObject({
      added: 0,
      skipped: 1,
      notices: { rows: [{ line: 2, message: expect.stringMatching(/served twice/) }] },
    });
    await app.sendPayment({ id: "2", reference: "b" });
    expect(app.delivered).toHaveLength(2);
  });

  test("a payment that waits for an imported order is held until an operator accepts it", async () => {
    const app = await open();
    await recordPayment(app, { id: "1", reference: "a" });
    await recordPayment(app, { id: "2", reference: "b" });
    const file = toCsv("reference,amount,currency,creditWallet", "a,19.90,EUR,", "b,19.90,EUR,w");
    expect((await app.paidonce.import("orders", file)).notices.count).toBe(2);
    await recordPayment(app, { id: "1", aliases: ["a-later-fact"] });
    expect(await app.countRows()).toMatchObject({ tasks: 0, entries: 0 });
    expect(await app.getReviewReasons()).toEqual(["before_cutover", "before_cutover"]);

    const review = (await app.listOpenReviews()).find(({ order }) => order === "a");
    await app.paidonce.reviews.resolve(review.id, { action: "accept", note: "not served" });
    await app.waitUntilIdle();
    expect(app.delivered.map(({ order }) => order.reference)).toEqual(["a"]);
    expect(await app.paidonce.import("orders", file)).toMatchObject({
      added: 0,
      unchanged: 2,
      notices: { count: 0 },
    });
  });

  test("a dry run counts as the real one does, and a second run adds nothing", async () => {
    const { paidonce, countRows: counts } = await open();
    const file = toCsv("wallet,unit,balance", "ana,credits,120", "ana,USDT,0.000001", "bo,credits,-80");
    const dry = await paidonce.import("balances", file, { dryRun: true });
    expect(await counts()).toEqual(ZERO_COUNTS);
    expect(await paidonce.import("balances", file, { actor: "ops" })).toEqual({ ...dry, dryRun: false, added: 3 });
    expect(await paidonce.import("balances", file)).toMatchObject({ added: 0, unchanged: 3 });
    expect((await paidonce.wallets.get("ana")).balances).toEqual({ credits: "120", USDT: "0.000001" });
    expect((await paidonce.audit.list()).data).toMatchObject([{ actor: "ops", action: "import" }]);
    expect((await getRejection(paidonce.import("balances", file, { dryrun: true } as never))).field).toBe("dryrun");
  });

  test("a conflict on the last line, with the database or with the first line, imports nothing", async () => {
    const { paidonce, countRows: counts } = await open();
    await paidonce.orders.put("taken", TERMS);
    const rows = ["reference,amount,currency", ...createList(2500, (n) => `o${n},5,EUR`)];
    for (const [last, message] of [
      ["taken,5,EUR", /already registered with other terms/],
      ["o0,6,EUR", /^Line 2 has the same order/],
    ] as const) {
      const { problems } = await getRejection(paidonce.import("orders", toCsv(...rows, last)));
      expect(problems).toEqual({ count: 1, rows: [{ line: 2502, message: expect.stringMatching(message) }] });
    }
    expect((await counts()).orders).toBe(1);
    expect(await paidonce.import("orders", toCsv(...rows, "o0,5.00,eur"))).toMatchObject({ added: 2500, unchanged: 1 });
  });

  test("a row that conflicts only after validation is reported, and the rest are kept", async () => {
    const { paidonce } = await open();
    async function* generateChunks() {
      yield toCsv(
        "reference,amount,currency",
        ...createList(3000, (n) => `o${n}-${"x".repeat(200)},5,EUR`),
        "last,5,EUR",
      );
      await paidonce.orders.put(`o0-${"x".repeat(200)}`, TERMS);
    }
    expect(await getRejection(paidonce.import("orders", generateChunks()))).toMatchObject({
      added: 3000,
      problems: { rows: [{ line: 2 }] },
    });
  });

  test("rows of any width, with ids in no order, are each written as they were read", async () => {
    const { paidonce, countRows: counts } = await open();
    const getReference = (n) => `ñ${(n * 7919) % 1000}`;
    const getNote = (n) => "€😀".repeat(n % 100 === 0 ? 5000 : n % 400);
    const rows = createList(1000, (n) => `${getReference(n)},5,EUR,"""${getNote(n)}"""`);
    const file = toCsv("reference,amount,currency,data", ...rows);
    expect(await paidonce.import("orders", file)).toMatchObject({ rows: 1000, added: 1000 });
    expect((await counts()).orders).toBe(1000);
    expect((await paidonce.orders.get(getReference(700))).data).toBe(getNote(700));
    expect(await paidonce.import("orders", file)).toMatchObject({ added: 0, unchanged: 1000 });
  });

  test("a long file with rows that are already imported adds only the others", async () => {
    const { paidonce } = await open();
    const ids = createList(1200, (n) => `id-${(n * 7919) % 1200}`);
    await paidonce.import("served", toCsv("id", ...ids.slice(500, 600)));
    expect(await paidonce.import("served", toCsv("id", ...ids, ids[550]))).toMatchObject({
      added: 1100,
      unchanged: 101,
    });
  });

  test("names every invalid row by its line", async () => {
    const { paidonce, countRows: counts } = await open();
    const file = toCsv(
      "Open orders",
      "",
      "reference,amount,currency,expiresAt,destinations,note",
      'fine,5,EUR,,,"two\nlines"',
      "a,1.234,EUR,,,",
      "b,5,EUR,01/02/2027,,",
      "c,5,EUR,2027-02-01 10:00,,",
      "d,5,EUR,,nowhere,",
      "1.23457E+15,5,EUR,,,",
      "e,5,,,,",
      "f,19,90,EUR,,,",
      "~g,5,EUR,,,",
      "h,$5,EUR,,,",
      "i,5,EUR.,,,",
      "j\0,5,EUR,,,",
    );
    const { problems } = await getRejection(paidonce.import("orders", file));
    expect(problems.rows.map(({ line, message }) => `${line} ${message}`)).toEqual(
      [
        /^6 amount "1.234" is ambiguous/,
        /^7 expiresAt "01.02.2027" is ambiguous/,
        /^8 .* no time zone/,
        /^9 .*"nowhere"/,
        /^10 .* spreadsheet/,
        /^11 currency is empty/,
        /^12 The row has 7 cells/,
        /^13 reference: must not/,
        /^14 .* not in EUR/,
        /^15 currency "EUR."/,
        /^16 .* invisible character/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
    expect(await counts()).toEqual(ZERO_COUNTS);
  });

  test("a Spanish spreadsheet gives the same orders as a clean file", async () => {
    const { paidonce } = await open();
    const clean = toCsv(
      "reference,amount,currency,expiresAt",
      "año-1,1234,EUR,2027-02-01T22:59:59.999Z",
      "b,19.90,EUR,2027-07-31T16:00:00Z",
    );
    const saved =
      "Pedidos abiertos;;;\r\n;;;\r\nReferencia;Importe;Moneda;Caducidad\r\naño-1;1.234;eur;01/02/2027\r\nb; 19,90 ;EUR;31/07/2027 18:00\r\n;;;\r\n";
    const timeZone = "Europe/Madrid";
    await paidonce.import("orders", clean);
    expect(await paidonce.import("orders", `\ufeff${saved}`, { timeZone })).toMatchObject({ rows: 2, unchanged: 2 });
    const bytes = Buffer.from(saved, "latin1");
    expect((await getRejection(paidonce.import("orders", bytes))).field).toBe("encoding");
    expect((await paidonce.import("orders", bytes, { timeZone, encoding: "windows-1252" })).unchanged).toBe(2);
  });

  test("a served id needs its source when there are several, and never another merchant's", async () => {
    const createSource = (name, merchant?) => ({ ...SHOP, secrets: [`${name}-fixture-secret`], merchant });
    const { paidonce } = await open({
      sources: { shop: SHOP, second: createSource("second"), north: createSource("north", "north") },
    });
    expect((await getRejection(paidonce.import("served", toCsv("id", "1")))).message).toMatch(/shop or second/);
    expect((await getRejection(paidonce.import("served", toCsv("id,source", "1,north")))).problems.count).toBe(1);
    expect((await paidonce.import("served", toCsv("id,source", "1,shop", "1,second"))).added).toBe(2);
    expect((await paidonce.import("served", toCsv("id", "1"), { source: "north" })).added).toBe(1);
  });
});
