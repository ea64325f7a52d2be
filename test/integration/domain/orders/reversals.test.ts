import { expect, it } from "vitest";
import { NotDone } from "../../../../src/index.js";
import { DAY_MS, MINUTE_MS } from "../../../support/clock.js";
import { getWalletBalances, recordPaymentFact } from "../../../support/facts.js";
import { getPermutations } from "../../../support/permutations.js";
import { describeEachStore } from "../../../support/test-app.js";

const FIFTY = { amount: "50", currency: "EUR" };
const PAID = { status: "succeeded", reference: "o", ...FIFTY };
const createReversalFact = (kind: string, state: string, id?: string, amount?: string) => ({
  reversals: [{ kind, state, id, amount }],
});
const ALL_TYPES = ["order.paid", "order.refunded", "order.disputed"] as const;

describeEachStore("reversals", (open) => {
  it("paid, refunded, paid again: stays refunded, and opens a review", async () => {
    const app = await open();
    await app.paidonce.orders.put("o", FIFTY);
    for (const fact of [PAID, createReversalFact("refund", "taken", "r1"), PAID]) await recordPaymentFact(app, fact);
    expect(await app.paidonce.orders.get("o")).toMatchObject({ status: "refunded", payments: [{ refunded: "50.00" }] });
    expect([app.delivered.length, await app.getReviewReasons()]).toEqual([1, ["reversed_after_delivery"]]);
  });

  it("the refund first: nothing is delivered, and the order can still be paid", async () => {
    const app = await open();
    await app.paidonce.orders.put("o", FIFTY);
    for (const fact of [createReversalFact("refund", "taken", "r1", "50"), PAID]) await recordPaymentFact(app, fact);
    expect([app.delivered, await app.getReviewReasons(), (await app.paidonce.orders.get("o")).status]).toEqual([
      [],
      [],
      "open",
    ]);
  });

  it("a refund while a task waits to retry cancels it", async () => {
    let calls = 0;
    const handler = () => {
      calls++;
      throw new NotDone("down");
    };
    const app = await open({ destinations: { default: { handler, types: [...ALL_TYPES] } } });
    await app.paidonce.orders.put("o", FIFTY);
    for (const fact of [PAID, createReversalFact("refund", "taken")]) await recordPaymentFact(app, fact);
    await app.advanceClock(DAY_MS);
    expect(await app.paidonce.orders.get("o")).toMatchObject({ status: "refunded", tasks: [{ status: "cancelled" }] });
    expect([calls, await app.getReviewReasons()]).toEqual([1, []]);
  });

  it("a refund during a delivery is sent after it, once, whether reported by id or by running total", async () => {
    const calls = [];
    const handler = async ({ type, reversal, payment }) => {
      calls.push([type, reversal, payment.refunded]);
      if (type !== "order.paid") return;
      const { recordFacts } = await import("../../../../src/domain/payments/record.js");
      await (await app.getContext()).execute(
        recordFacts("shop", [{ id: "p1", ...createReversalFact("refund", "taken", "r1", "10") } as never], "webhook"),
      );
      calls.push("paid ends");
    };
    const app = await open({ destinations: { default: { handler, types: [...ALL_TYPES] } } });
    await app.paidonce.orders.put("o", FIFTY);
    for (const fact of [
      PAID,
      createReversalFact("refund", "taken", undefined, "10"),
      createReversalFact("refund", "taken", undefined, "50"),
    ])
      await recordPaymentFact(app, fact);
    expect(calls).toEqual([
      ["order.paid", undefined, undefined],
      "paid ends",
      ["order.refunded", { amount: "10.00", full: false }, "10.00"],
      ["order.refunded", { amount: "40.00", full: true }, "50.00"],
    ]);
    expect(await app.getReviewReasons()).toEqual([]);
  });

  it("partial refunds, repeated and in every order, reverse the credit pro rata once", async () => {
    const app = await open();
    const facts = [
      PAID,
      createReversalFact("refund", "taken", "r1", "10"),
      createReversalFact("refund", "taken", "r2", "15"),
      createReversalFact("refund", "taken", undefined, "25"),
    ];
    for (const [n, arrival] of getPermutations(facts).entries()) {
      await app.paidonce.orders.put(`o${n}`, { ...FIFTY, credit: { wallet: `u${n}`, amount: "500", unit: "credits" } });
      for (const fact of [...arrival, ...arrival])
        await recordPaymentFact(app, { ...fact, id: `p${n}`, reference: `o${n}` });
      expect(await getWalletBalances(app, `u${n}`)).toEqual({ credits: "250" });
    }
  });

  it("an inquiry reverses nothing, and a refund and a dispute together never more than the payment", async () => {
    const app = await open();
    await app.paidonce.orders.put("o", { ...FIFTY, credit: { wallet: "u7" } });
    for (const fact of [PAID, createReversalFact("dispute", "noted", "d1")]) await recordPaymentFact(app, fact);
    expect(await getWalletBalances(app)).toEqual({ EUR: "50.00" });
    for (const fact of [
      createReversalFact("refund", "taken", "r1", "30"),
      createReversalFact("dispute", "taken", "d1"),
    ])
      await recordPaymentFact(app, fact);
    expect(await getWalletBalances(app)).toEqual({ EUR: "0.00" });
  });

  it("dispute won: held until an operator accepts it, then delivered and credited once", async () => {
    let isAvailable = false;
    const deliveredKeys = [];
    const handler = ({ key }) => {
      if (!isAvailable) throw new NotDone("down");
      deliveredKeys.push(key);
    };
    const app = await open({ destinations: { default: { handler } } });
    await app.paidonce.orders.put("o", { ...FIFTY, credit: { wallet: "u7" }, destinations: ["default"] });
    for (const fact of [PAID, createReversalFact("dispute", "taken", "d1")]) await recordPaymentFact(app, fact);
    isAvailable = true;
    await app.advanceClock(30 * DAY_MS);
    await recordPaymentFact(app, createReversalFact("dispute", "undone", "d1"));
    const [review] = await app.listOpenReviews();
    expect([review.reason, deliveredKeys, await getWalletBalances(app)]).toEqual([
      "reversal_undone",
      [],
      { EUR: "0.00" },
    ]);
    await app.paidonce.reviews.resolve(review.id, { action: "accept" });
    for (const state of ["taken", "undone"]) await recordPaymentFact(app, createReversalFact("dispute", state, "d1"));
    await app.advanceClock(MINUTE_MS);
    expect([deliveredKeys.length, await getWalletBalances(app), await app.getReviewReasons()]).toEqual([
      1,
      { EUR: "50.00" },
      [],
    ]);
    expect((await app.paidonce.orders.get("o")).status).toBe("fulfilled");
  });
});

describeEachStore("wallets", (open) => {
  const USDT = { currency: "USDT", minAmount: "0.000000000000000001", credit: { wallet: "u7" } };

  it("keeps 18 decimal places, and lists each entry with its cause", async () => {
    const app = await open();
    await app.paidonce.orders.put("o", USDT);
    await recordPaymentFact(app, { ...PAID, currency: "USDT", amount: "12345678901.000000000000000003" });
    await app.paidonce.wallets.debit("u7", "job-1", { amount: "0.000000000000000001", unit: "USDT" });
    expect(await getWalletBalances(app)).toEqual({ USDT: "12345678901.000000000000000002" });
    const first = await app.paidonce.wallets.entries("u7", { limit: 1 });
    const second = await app.paidonce.wallets.entries("u7", { after: first.next });
    expect([first.data, second]).toMatchObject([
      [{ cause: "debit", key: "job-1" }],
      { data: [{ cause: "payment", order: "o" }], next: null },
    ]);
    expect((await app.paidonce.orders.get("o")).status).toBe("fulfilled");
    expect(await getWalletBalances(app, "never used")).toEqual({});
  });

  it("debits once per key and never beyond the balance, across replicas", async () => {
    const app = await open();
    const replicas = [app, await app.openReplica(), await app.openReplica()];
    await app.paidonce.orders.put("o", USDT);
    await recordPaymentFact(app, { ...PAID, currency: "USDT" });
    const sendDebit = (n: number) =>
      replicas[n % 3].callApi("PUT", `/v1/wallets/u7/debits/k${n % 20}`, { amount: "7", unit: "USDT" });
    const statuses = (await Promise.all(Array.from({ length: 60 }, (_, n) => sendDebit(n)))).map(
      ({ status }) => status,
    );
    expect([201, 200, 409].map((status) => statuses.filter((actual) => actual === status).length)).toEqual([7, 14, 39]);
    expect(await getWalletBalances(app)).toEqual({ USDT: "1" });
    const used = statuses.indexOf(201) % 20;
    expect((await app.callApi("PUT", `/v1/wallets/u7/debits/k${used}`, { amount: "1", unit: "USDT" })).status).toBe(
      409,
    );
  });

  it("a chargeback on spent credit is posted once, and makes the balance negative", async () => {
    const app = await open();
    await app.paidonce.orders.put("o", { ...FIFTY, credit: { wallet: "u7", amount: "100", unit: "credits" } });
    await recordPaymentFact(app, { ...PAID, aliases: ["ch_1"] });
    await app.paidonce.wallets.debit("u7", "job", { amount: "80", unit: "credits" });
    for (let n = 0; n < 2; n++)
      await recordPaymentFact(app, { id: "ch_1", ...createReversalFact("dispute", "taken", "d1") });
    expect([await getWalletBalances(app), await app.countRows()]).toMatchObject([
      { credits: "-80" },
      { payments: 1, entries: 3 },
    ]);
  });
});
