import { expect, it } from "vitest";
import { applyBacklogPage } from "../../../../src/domain/backlogs/apply-page.js";
import { importRows } from "../../../../src/domain/import/import-rows.js";
import { putOffer } from "../../../../src/domain/orders/offer.js";
import { recordFacts } from "../../../../src/domain/payments/record.js";
import { MAX_LOOKUP_ROWS } from "../../../../src/domain/unit-of-work/unit-of-work.js";
import { listBacklogs, readBacklogPage } from "../../../../src/store/queries/backlogs.js";
import { HOUR_MS, START_TIME } from "../../../support/clock.js";
import { getWalletBalances } from "../../../support/facts.js";
import { describeEachStore, SHOP, TERMS, type TestApp } from "../../../support/test-app.js";

const COUNT = MAX_LOOKUP_ROWS + 20;
const SOURCES = { shop: { ...SHOP, since: new Date(START_TIME - HOUR_MS) } };
const OFFER = { source: "shop", providerKey: "42", amount: "1", currency: "EUR", credit: { wallet: "u7" } };
const STORED_TERMS = { amount: "1", currency: "EUR", credit: { wallet: "u7" }, destinations: [] };
const DRAFT = { ...OFFER, merchant: "default", id: "pro", terms: STORED_TERMS, validFrom: null, validUntil: null };

/** Records `count` held payments of 1 EUR. The last one recorded is the earliest paid. */
async function holdPayments(app: TestApp, count: number, fields: object) {
  const facts = Array.from({ length: count }, (_, index) => ({
    id: `p${index}`,
    status: "succeeded",
    amount: "1",
    currency: "EUR",
    paidAt: START_TIME - index,
    ...fields,
  }));
  await (await app.getContext()).execute(recordFacts("shop", facts as never, "webhook"));
}

const getBacklogs = async (app: TestApp) => listBacklogs((await app.getContext()).store, 10);

describeEachStore("backlogs", (open) => {
  it("the stores load a bounded number of rows for each value", async () => {
    const app = await open({ sources: SOURCES });
    await holdPayments(app, COUNT, { providerKeys: ["42", "43"], reference: "o" });
    const { store } = await app.getContext();
    const rows = await store.runSession((session) =>
      session.load([
        { lookup: "waits", scope: "shop", values: ["42", "43"] },
        { lookup: "unmatchedPayments", scope: "default", values: ["o"] },
      ]),
    );
    expect(rows.map(({ length }) => length)).toEqual([2 * MAX_LOOKUP_ROWS, MAX_LOOKUP_ROWS]);
  });

  it("offers.put matches the first pages before it returns", async () => {
    const app = await open({ sources: SOURCES });
    await holdPayments(app, COUNT, { providerKeys: ["42"] });
    await app.paidonce.offers.put("pro", OFFER);
    expect([await getWalletBalances(app), await app.getReviewReasons(), await getBacklogs(app)]).toEqual([
      { EUR: `${COUNT}.00` },
      [],
      [],
    ]);
  });

  it.each(["a running server", "runDue()"])(
    "%s resumes a backlog that a stopped process left incomplete",
    async (worker) => {
      const app = await open({ sources: SOURCES, start: worker === "a running server" });
      await holdPayments(app, COUNT, { providerKeys: ["42"] });
      const cli = await app.openReplica({ start: false, delivers: false });
      const context = await cli.getContext();
      const { backlog } = await context.execute(putOffer({ ...DRAFT, origin: "api" } as never));
      const command = applyBacklogPage(backlog, await readBacklogPage(context.store, backlog, 100));
      for (let repeat = 0; repeat < 2; repeat++) await context.execute(command);
      await cli.paidonce.stop();
      expect(await getWalletBalances(app)).toEqual({ EUR: "100.00" });
      await (worker === "runDue()" ? app.paidonce.runDue() : app.advanceClock(1000));
      expect([await getWalletBalances(app), await app.getReviewReasons(), await getBacklogs(app)]).toEqual([
        { EUR: `${COUNT}.00` },
        [],
        [],
      ]);
    },
  );

  it("changing the offer restarts its backlog, and discards a page that was read before", async () => {
    const app = await open({ sources: SOURCES });
    await holdPayments(app, COUNT, { providerKeys: ["42"] });
    const context = await app.getContext();
    const { backlog } = await context.execute(
      putOffer({ ...DRAFT, validFrom: START_TIME + HOUR_MS, origin: "api" } as never),
    );
    await context.execute(applyBacklogPage(backlog, await readBacklogPage(context.store, backlog, 100)));
    const [advanced] = await getBacklogs(app);
    const stalePage = await readBacklogPage(context.store, advanced, COUNT);
    await context.execute(putOffer({ ...DRAFT, origin: "api" } as never));
    await context.execute(applyBacklogPage(advanced, stalePage));
    await app.advanceClock(1000);
    expect(await getWalletBalances(app)).toEqual({ EUR: `${COUNT}.00` });
  });

  it("an order with many payments is paid by the earliest, with two replicas running", async () => {
    const app = await open({ sources: SOURCES });
    const replica = await app.openReplica();
    await holdPayments(app, COUNT, { reference: "o" });
    await app.paidonce.orders.put("o", { amount: "1", currency: "EUR" });
    await app.advanceClock(1000);
    await replica.waitUntilIdle();
    expect(app.delivered.map(({ payment }) => payment.id)).toEqual([`p${COUNT - 1}`]);
    expect(await app.getReviewReasons()).toEqual(Array(COUNT - 1).fill("already_paid"));
  });

  it("importing an order with many waiting payments delivers none of them", async () => {
    const app = await open({ sources: SOURCES });
    await holdPayments(app, COUNT, { reference: "o" });
    const order = { merchant: "default", reference: "o", terms: STORED_TERMS, expiresAt: null };
    await (await app.getContext()).execute(importRows([{ order } as never]));
    await app.advanceClock(1000);
    expect([await getWalletBalances(app), await app.getReviewReasons()]).toEqual([
      {},
      Array(COUNT).fill("before_cutover"),
    ]);
  });
});

describeEachStore("configured offers", (open) => {
  const offer = { ...TERMS, source: "shop", providerKey: "42" };
  const getOffers = async (app: TestApp) =>
    Object.fromEntries((await app.paidonce.offers.list()).data.map(({ id, providerKey }) => [id, providerKey]));

  it("two offers can swap their keys", async () => {
    const before = await open({ offers: { a: offer, b: { ...offer, providerKey: "43" } } });
    const app = await before.restart({ offers: { a: { ...offer, providerKey: "43" }, b: offer } });
    expect(await getOffers(app)).toEqual({ a: "43", b: "42" });
  });

  it("a new price can be listed before the old one", async () => {
    const before = await open({ offers: { old: offer } });
    const change = new Date(START_TIME + HOUR_MS);
    const app = await before.restart({
      offers: { new: { ...offer, amount: "25", validFrom: change }, old: { ...offer, validUntil: change } },
    });
    await app.sendPayment({ providerKey: "42" });
    await app.sendPayment({ providerKey: "42", amount: "25", paidAt: change });
    expect(app.delivered.map(({ order }) => order.offer)).toEqual(["old", "new"]);
  });

  it("an overlap fails the start and changes no offer", async () => {
    const before = await open({ offers: { a: offer } });
    await expect(before.restart({ offers: { b: offer, c: offer } })).rejects.toMatchObject({
      code: "bad_config",
      message: expect.stringMatching(/offers\.b.*"c"/),
    });
    expect(await getOffers(await before.openReplica({ start: false, delivers: false }))).toEqual({ a: "42" });
  });
});
