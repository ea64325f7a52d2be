import { expect, it } from "vitest";
import { computeSignature } from "../../../../src/providers/payrequest/verify.js";
import { DAY_MS, HOUR_MS, START_TIME } from "../../../support/clock.js";
import { describeEachStore, SHOP, TERMS } from "../../../support/test-app.js";

const OTHER = { provider: "payrequest", secrets: ["another secret"] };

function signBody(body: string | Buffer) {
  const signature = computeSignature(Buffer.from(body), SHOP.secrets[0]).toString("hex");
  return { body, headers: { "x-payrequest-signature": `sha256=${signature}` } };
}

/** Fields are given as JSON text, so that numbers and escapes reach us as written. */
function signRawPayment(fields: Record<string, string>) {
  const data = {
    id: "1",
    amount: "19.90",
    currency: '"EUR"',
    paid_at: `"${new Date(START_TIME).toISOString()}"`,
    ...fields,
  };
  const members = Object.entries(data).map(([name, json]) => `"${name}":${json}`);
  return signBody(`{"event":"payment.succeeded","data":{${members}}}`);
}

describeEachStore("matching", (open) => {
  it("decimals: 19.99 and 19.990 match 19.99, and 19.989 is held, not rounded", async () => {
    const app = await open();
    for (const [id, amount] of ["19.99", "19.990", "19.989"].entries()) {
      await app.paidonce.orders.put(`o${id}`, { amount: "19.99", currency: "eur" });
      await app.postWebhook(signRawPayment({ id: `${id}`, amount, description: `"o${id}"` }));
    }
    await app.waitUntilIdle();
    expect(app.delivered.map(({ order }) => order.reference)).toEqual(["o0", "o1"]);
    expect(await app.listOpenReviews()).toMatchObject([{ detail: "Expected 19.99 EUR; received 19.989 EUR." }]);
  });

  it("ids are exact: a number equals its string, and consecutive integers above 2^53 differ", async () => {
    const app = await open();
    for (const id of ["1234", '"1234"', "9007199254740992", "9007199254740993"])
      await app.postWebhook(signRawPayment({ id }));
    const { data } = await app.paidonce.payments.list();
    expect(data.map(({ id }) => id)).toEqual(["9007199254740993", "9007199254740992", "1234"]);
  });

  it("two payments, one order: two sources on two replicas at once give one delivery", async () => {
    const app = await open({ sources: { shop: SHOP, other: OTHER } });
    const replica = await app.openReplica();
    for (let n = 0; n < 10; n++) {
      await app.paidonce.orders.put(`o${n}`, TERMS);
      await Promise.all([
        app.sendPayment({ reference: `o${n}` }),
        replica.sendPayment({ reference: `o${n}` }, "other"),
      ]);
    }
    expect(await app.countRows()).toMatchObject({ payments: 20, tasks: 10 });
    expect(app.delivered).toHaveLength(10);
    expect(await app.getReviewReasons()).toEqual(Array(10).fill("already_paid"));
    expect((await app.listOpenReviews())[0].actions).not.toContain("accept");
  });

  it("an underpayment and a late payment are both held, and `received` is their sum", async () => {
    const app = await open();
    await app.paidonce.orders.put("o", { amount: "80", currency: "EUR", expiresAt: new Date(START_TIME + HOUR_MS) });
    await app.sendPayment({ reference: "o", amount: "50" });
    await app.advanceClock(DAY_MS);
    await app.sendPayment({ reference: "o", amount: "45" });
    expect(await app.paidonce.orders.get("o")).toMatchObject({ status: "open", received: "95.00", payments: [{}, {}] });
    expect(await app.getReviewReasons()).toEqual(["amount_mismatch", "amount_mismatch"]);
    expect(app.delivered).toEqual([]);
  });

  it("compares expiresAt with the time of payment, not of receipt", async () => {
    const app = await open();
    for (const reference of ["in-time", "late"]) {
      await app.paidonce.orders.put(reference, { ...TERMS, expiresAt: new Date(START_TIME + HOUR_MS) });
    }
    await app.advanceClock(DAY_MS);
    await app.sendPayment({ reference: "in-time", paidAt: new Date(START_TIME + HOUR_MS) });
    await app.sendPayment({ reference: "late", paidAt: new Date(START_TIME + HOUR_MS + 1000) });
    expect(app.delivered.map(({ order }) => order.reference)).toEqual(["in-time"]);
    expect(await app.getReviewReasons()).toEqual(["order_expired"]);
  });

  it("registering an order after its webhook delivers it and closes the review", async () => {
    const app = await open();
    await app.sendPayment({ reference: "o" });
    await app.advanceClock(3000);
    expect(await app.paidonce.orders.put("o", TERMS)).toMatchObject({ created: true, payments: [{ order: "o" }] });
    await app.waitUntilIdle();
    expect(app.delivered).toHaveLength(1);
    expect((await app.paidonce.reviews.list()).data).toMatchObject([
      { status: "resolved", resolution: { action: null } },
    ]);
  });

  it("webhook and order, or offer, at the same instant on two replicas: always delivered", async () => {
    const app = await open();
    const replica = await app.openReplica();
    for (let n = 0; n < 40; n++) {
      const registerTerms = async () => {
        for (let tick = 0; tick < n % 10; tick++) await new Promise(setImmediate);
        if (n < 30) await replica.paidonce.orders.put(`o${n}`, TERMS);
        else await replica.paidonce.offers.put(`f${n}`, { ...TERMS, source: "shop", providerKey: `${n}` });
      };
      await Promise.all([app.sendPayment({ reference: `o${n}`, providerKey: `${n}` }), registerTerms()]);
    }
    await Promise.all([app.waitUntilIdle(), replica.waitUntilIdle()]);
    expect(app.delivered).toHaveLength(40);
    expect(await app.getReviewReasons()).toEqual([]);
  });

  it("cut-over: a payment made before both `since` and its order is held", async () => {
    const app = await open({ offers: { pro: { ...TERMS, source: "shop", providerKey: "42" } } });
    await app.paidonce.orders.put("1042", TERMS);
    const paidAt = new Date(START_TIME - 365 * DAY_MS);
    await app.sendPayment({ reference: "1042", paidAt });
    await app.sendPayment({ providerKey: "42", paidAt });
    await app.sendPayment({ reference: "none", paidAt });
    expect(await app.getReviewReasons()).toEqual(Array(3).fill("before_cutover"));
    expect(app.delivered).toEqual([]);
  });

  it("cut-over: an order registered before it is delivered, and `since` persists across a restart", async () => {
    const early = await open({ start: false });
    await early.paidonce.orders.put("o", TERMS);
    early.clock.advanceBy(DAY_MS);
    const app = await (await early.restart({ start: true })).restart();
    await app.sendPayment({ reference: "o", paidAt: new Date(START_TIME + HOUR_MS) });
    expect(app.delivered).toHaveLength(1);
    await app.advanceClock(DAY_MS);
    expect((await (await app.restart()).paidonce.status()).sources[0].since).toBe(
      new Date(START_TIME + DAY_MS).toISOString(),
    );
  });

  it("a cancelled order is not delivered, and a paid one cannot be cancelled", async () => {
    const app = await open();
    for (const reference of ["a", "b"]) await app.paidonce.orders.put(reference, TERMS);
    expect((await app.paidonce.orders.cancel("a")).status).toBe("cancelled");
    for (const reference of ["a", "b"]) await app.sendPayment({ reference });
    await expect(app.paidonce.orders.cancel("b")).rejects.toMatchObject({ code: "conflict" });
    expect(await app.getReviewReasons()).toEqual(["order_cancelled"]);
    expect(app.delivered).toHaveLength(1);
  });

  it("conflicting success facts overwrite nothing, and open one review however often they repeat", async () => {
    const app = await open();
    await app.paidonce.orders.put("o", TERMS);
    for (const amount of ["19.90", "5", "5"]) await app.sendPayment({ id: "1", reference: "o", amount });
    expect(await app.paidonce.payments.get("shop", "tr_1")).toMatchObject({ id: "1", amount: "19.90" });
    expect(await app.countRows()).toMatchObject({ tasks: 1, reviews: 1 });
    expect(await app.getReviewReasons()).toEqual(["conflicting_facts"]);
  });

  it("offers: amount range, validity period, and rejection of overlapping offers", async () => {
    const app = await open();
    const link = { source: "shop", providerKey: "42", currency: "EUR" };
    const change = new Date(START_TIME + HOUR_MS);
    await app.paidonce.offers.put("old", { ...link, minAmount: "5", maxAmount: "10", validUntil: change });
    await expect(app.paidonce.offers.put("new", { ...link, amount: "20" })).rejects.toMatchObject({ code: "conflict" });
    await app.paidonce.offers.put("new", { ...link, amount: "20", validFrom: change });
    await app.advanceClock(DAY_MS);
    for (const amount of ["5", "10", "10.01"])
      await app.sendPayment({ providerKey: "42", amount, paidAt: new Date(START_TIME) });
    for (const amount of ["10", "20"]) await app.sendPayment({ providerKey: "42", amount });
    expect(app.delivered.map(({ order }) => order.offer)).toEqual(["old", "old", "new"]);
    expect(await app.getReviewReasons()).toEqual(["amount_mismatch", "amount_mismatch"]);
  });

  it("configured offers are added and removed with the configuration", async () => {
    const offer = { ...TERMS, source: "shop", providerKey: "42" };
    const app = await (await open({ offers: { a: offer } })).restart({ offers: { b: offer } });
    expect((await app.paidonce.offers.list()).data).toMatchObject([{ id: "b", origin: "config" }]);
    await expect(app.paidonce.offers.put("b", offer)).rejects.toThrow(/configuration/);
  });

  it("any Unicode text is stored and returned unchanged, and distinct references stay distinct", async () => {
    const app = await open();
    const references = [
      "a\0b",
      "ab",
      "a\ud800",
      "a\ud801",
      "a\ufffd",
      "a\ufdd0d800",
      "é",
      "e\u0301",
      "A",
      "a",
      "a ",
      "'; --",
      "%_\\",
      "😀\n<b>",
      "__proto__",
    ];
    for (const reference of references) await app.paidonce.orders.put(reference, { ...TERMS, data: { reference } });
    await Promise.all(references.map((reference) => app.sendPayment({ reference, email: reference })));
    expect(await app.countRows()).toMatchObject({ orders: references.length, tasks: references.length, reviews: 0 });
    for (const reference of references) {
      const { payments, data } = await app.paidonce.orders.get(reference);
      expect([data, payments]).toMatchObject([{ reference }, [{ reference, customer: { email: reference } }]]);
    }
  });

  it("stores any signed body without failing other events in its batch", async () => {
    const app = await open();
    await app.paidonce.orders.put("o", TERMS);
    const unreadable = [
      signBody(""),
      signBody("not json"),
      signBody(Buffer.from([0x22, 0xff, 0x22])),
      signBody(`${"[".repeat(100_000)}${"]".repeat(100_000)}`),
      signRawPayment({ amount: "-1" }),
      signRawPayment({ amount: "1e99" }),
      signRawPayment({ amount: "0.0000000000000000001" }),
      signRawPayment({ id: `"${"x".repeat(5000)}"` }),
    ];
    const deposit = signBody('{"event":"deposit.authorized","data":{"id":9,"amount":19.90,"description":"o"}}');
    const longReference = signRawPayment({ id: "2", description: `"${"é".repeat(5000)}"` });
    const all = [...unreadable, deposit, longReference, app.signWebhook({ reference: "o" })];
    expect((await Promise.all(all.map((request) => app.postWebhook(request)))).map(({ status }) => status)).toEqual(
      all.map(() => 200),
    );
    await app.waitUntilIdle();
    expect(await app.countRows()).toMatchObject({ events: all.length, payments: 2, tasks: 1 });
    expect(await app.getReviewReasons()).toEqual(["unknown_reference", ...unreadable.map(() => "unreadable_event")]);
    expect(app.delivered).toHaveLength(1);
  });

  it("two shops, one account: the other site's payment delivers nothing and opens no review", async () => {
    const app = await open({ sources: { shop: { ...SHOP, referencePrefix: "north-" } } });
    await app.paidonce.orders.put("north-88", TERMS);
    expect((await app.sendPayment({ reference: "south-88" })).status).toBe(200);
    expect([app.delivered, await app.getReviewReasons(), (await app.paidonce.payments.list()).data]).toEqual([
      [],
      [],
      [],
    ]);
    await app.sendPayment({ reference: "north-88" });
    expect(app.delivered).toHaveLength(1);
  });

  it("findOrder is called after the acknowledgement, retried, and opens a review after three days of errors", async () => {
    const lookedUpReferences: string[] = [];
    const app = await open({
      findOrder({ reference }) {
        lookedUpReferences.push(reference);
        if (reference === "down" || (reference === "flaky" && lookedUpReferences.length === 1))
          throw new Error("no database");
        if (reference === "bad") return { reference, terms: { currency: "EUR" } };
        return reference === "flaky" ? { reference: "their-1", terms: TERMS } : null;
      },
    });
    for (const reference of ["flaky", "none", "bad", "down"])
      expect((await app.sendPayment({ reference })).status).toBe(200);
    expect(await app.getReviewReasons()).toEqual(["lookup_failed", "unknown_reference"]);
    await app.advanceClock(1000);
    expect(app.delivered.map(({ order }) => order.reference)).toEqual(["their-1"]);
    await app.advanceClock(3 * DAY_MS);
    expect(await app.getReviewReasons()).toEqual(["lookup_failed", "lookup_failed", "unknown_reference"]);
  });
});
