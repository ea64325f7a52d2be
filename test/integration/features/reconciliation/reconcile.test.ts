import { expect, test } from "vitest";
import { recordFacts } from "../../../../src/domain/payments/record.js";
import { NotDone, Refused } from "../../../../src/features/delivery/errors.js";
import { reconciliationSchema } from "../../../../src/features/reconciliation/schemas.js";
import { getRejection, recordPayment, toCsv } from "../../../support/csv.js";
import { ADMIN_KEY, describeEachStore, SHOP, TERMS } from "../../../support/test-app.js";

const getIds = ({ rows }) => rows.map(({ id }) => id).sort();
const getAmounts = ({ source, currency, ...figures }) =>
  Object.fromEntries(Object.entries(figures).map(([name, { amount }]) => [name, amount]));

async function recordSale(app, id, fact = {}) {
  await app.paidonce.orders.put(id, TERMS);
  await recordPayment(app, { id, reference: id, ...fact });
}

describeEachStore("reconcile", (open) => {
  test("stops at maxPayments, and reports the period that it did cover", async () => {
    const app = await open();
    for (const id of ["1", "2", "3"]) {
      await app.paidonce.orders.put(`ord-${id}`, TERMS);
      await app.sendPayment({ id, reference: `ord-${id}` });
      await app.advanceClock(60_000);
    }
    const newest = await app.paidonce.reconcile({ maxPayments: 2 });
    expect(newest).toMatchObject({ complete: false, ok: false, totals: [{ delivered: { amount: "39.80" } }] });
    const rest = await app.paidonce.reconcile({ maxPayments: 2, to: newest.from });
    expect(rest).toMatchObject({ complete: true, ok: true, totals: [{ received: { amount: "19.90", payments: 1 } }] });

    const first = await app.paidonce.reconcileRows("delivered", { limit: 2 });
    const second = await app.paidonce.reconcileRows("delivered", { limit: 2, after: first.next });
    expect([...first.data, ...second.data].map(({ id }) => id)).toEqual(["3", "2", "1"]);
    expect(second.next).toBeNull();
    expect(await app.paidonce.reconcileRows("held", { maxPayments: 1 })).toEqual({
      data: [],
      next: expect.any(String),
    });
  });

  test("puts every payment's money in one of five categories, and lists the findings", async () => {
    const handler = ({ order }) => {
      if (order.reference === "slow") throw new NotDone();
      if (order.reference.startsWith("refused")) throw new Refused();
    };
    const app = await open({ destinations: { default: { guarantee: "idempotent", handler } } });
    const { paidonce } = app;
    await paidonce.import("served", toCsv("id", "old", "never-heard-of"));
    for (const id of ["fine", "slow", "refused", "refused-given-up", "partly", "won", "old"]) await recordSale(app, id);
    await recordSale(app, "refunded-first", { reversals: [{ kind: "refund", state: "taken" }] });
    await recordSale(app, "pending", { status: "pending" });
    await recordPayment(app, { id: "partly", reversals: [{ kind: "refund", state: "taken", amount: "5" }] });
    await recordPayment(app, { id: "won", reversals: [{ kind: "dispute", id: "d", state: "undone" }] });
    await recordPayment(app, { id: "stray", amount: "1" });
    await recordPayment(app, { id: "spam", amount: "0.1" });
    await paidonce.orders.put("coins", { amount: "0.000001", currency: "USDT", credit: { wallet: "w" } });
    await recordPayment(app, { id: "coins", reference: "coins", amount: "0.000001", currency: "USDT" });
    for (const { id, payment, order } of await app.listOpenReviews())
      if (payment?.id === "spam" || order === "refused-given-up")
        await paidonce.reviews.resolve(id, { action: "dismiss", note: "no" });

    const report = reconciliationSchema.parse(await paidonce.reconcile());
    const none = { onItsWay: "0", held: "0", dismissed: "0", reversed: "0" };
    expect(report.totals.map(getAmounts)).toEqual([
      {
        received: "160.30",
        delivered: "54.70",
        onItsWay: "19.90",
        held: "40.80",
        dismissed: "20.00",
        reversed: "24.90",
      },
      { received: "0.000001", delivered: "0.000001", ...none },
    ]);
    expect(report.ok).toBe(false);
    expect(getIds(report.paidNotDelivered)).toEqual(["refused", "stray"]);
    expect(getIds(report.deliveredThenReversed)).toEqual(["partly"]);
    const held = await app.callApi("GET", "/v1/reconciliation/held?currency=eur");
    expect(held.body.data.map(({ reason }) => reason).sort()).toEqual([
      "delivery_failed",
      "reversal_undone",
      "unknown_reference",
    ]);

    await app.advanceClock(11 * 60_000);
    const later = await app.callApi("GET", "/v1/reconciliation?limit=1");
    expect(later.body.paidNotDelivered).toMatchObject({ count: 3, rows: { length: 1 } });
  });

  test("counts each of many payments with the same time once", async () => {
    const app = await open();
    const paidAt = app.clock.now();
    const facts = Array.from({ length: 2100 }, (_, n) => ({
      id: `p${n}`,
      status: "succeeded",
      amount: "0.1",
      currency: "EUR",
      paidAt,
    }));
    await (await app.getContext()).execute(recordFacts("shop", facts as never, "sweep"));
    const period = { from: new Date(paidAt), to: new Date(paidAt + 1) };
    expect((await app.paidonce.reconcile(period)).totals[0].held).toEqual({ amount: "210.00", payments: 2100 });
    expect((await app.paidonce.reconcile({ to: period.from })).totals).toEqual([]);
  });

  test("a statement shows what only one side has, and what differs", async () => {
    const app = await open();
    const today = new Date(app.clock.now()).toISOString().slice(0, 10);
    await app.paidonce.import("served", toCsv("id", "old"));
    for (const id of ["same", "short", "ours", "refunded"]) await recordSale(app, id);
    await recordSale(app, "intent", { aliases: ["charge"] });
    await recordSale(app, "waiting", { status: "pending" });
    await app.advanceClock(2 * 86_400_000);
    await recordSale(app, "after-the-statement");
    const rows = ["same;19,90;paid", "charge;19,9;Paid", "short;19,00;paid", "theirs;1.000,00;paid", "old;5;paid"]
      .concat(
        "fee;-0,30;paid",
        "ours;19,90;failed",
        "waiting;19,90;paid",
        "intent;19,90;paid",
        "refunded;19,90;refunded",
      )
      .map((row) => `${row};eur;${today}`);
    const file = toCsv("Statement", "Transaction ID;Gross;Status;Currency;Date", ...rows);

    const { status, body } = await app.callApi("POST", "/v1/reconciliation", file);
    expect(status).toBe(200);
    const { statement, ok, from } = reconciliationSchema.parse(body);
    expect({ ok, from }).toEqual({ ok: false, from: `${today}T00:00:00.000Z` });
    expect(statement).toMatchObject({ rows: 10, matched: 2, skipped: { negative: 1, unpaid: 1, served: 1 } });
    expect(statement.onlyInStatement.rows).toEqual([{ line: 6, id: "theirs", amount: "1000.00", currency: "EUR" }]);
    expect(getIds(statement.onlyInPaidonce)).toEqual(["ours"]);
    expect(statement.different.rows.map(({ detail }) => detail)).toEqual([
      "The statement has 19.00 EUR; paidonce has 19.90 EUR.",
      "The statement has it as paid; paidonce has it as pending.",
      "The same payment is on line 4.",
      "The statement has it as reversed; paidonce has no refund or dispute.",
    ]);
  });

  test("a statement's columns and statuses can be configured, and an unknown one is rejected", async () => {
    const app = await open();
    await recordSale(app, "a");
    const statement = toCsv("Nr,Sum,Kind", "a,19.90,sale", "b,3.00,payout");
    expect((await getRejection(app.paidonce.reconcile({ statement }))).message).toMatch(/no column for the id/);
    const query = "columns=id=Nr,amount=Sum,status=Kind&currency=EUR";
    const unknown = await app.callApi("POST", `/v1/reconciliation?${query}`, statement);
    expect(unknown).toMatchObject({ status: 400, body: { detail: expect.stringMatching(/^Line 2: Kind "sale"/) } });
    const named = await app.callApi("POST", `/v1/reconciliation?${query}&statuses=sale`, statement);
    expect(named.body).toMatchObject({ ok: true, statement: { matched: 1 } });
    const empty = await app.paidonce.reconcile({ statement: toCsv("id,amount,currency") });
    expect(getIds(empty.statement.onlyInPaidonce)).toEqual(["a"]);
  });

  test("a key for one merchant sees nothing of another's", async () => {
    const key = "north-key-for-tests";
    const sources = { shop: SHOP, north: { ...SHOP, secrets: ["another-fixture-secret"], merchant: "north" } };
    const app = await open({
      sources,
      apiKeys: { ops: { key: ADMIN_KEY }, north: { key, merchant: "north", role: "viewer" } },
    });
    await recordSale(app, "a");
    expect((await app.callApi("GET", "/v1/reconciliation", undefined, key)).body).toMatchObject({
      merchant: "north",
      totals: [],
    });
    expect((await app.callApi("GET", "/v1/reconciliation/received?source=shop", undefined, key)).status).toBe(404);
    const compared = await app.callApi("POST", "/v1/reconciliation", toCsv("id,amount,currency", "a,19.90,EUR"), key);
    expect(compared.body.statement).toMatchObject({ source: "north", matched: 0 });
  });
});
