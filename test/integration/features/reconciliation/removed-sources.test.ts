import { text } from "node:stream/consumers";
import { expect, it } from "vitest";
import { createInProcessCli } from "../../../support/cli-runner.js";
import { MINUTE_MS } from "../../../support/clock.js";
import { signInToConsole } from "../../../support/console-client.js";
import { recordPayment } from "../../../support/csv.js";
import { ADMIN_KEY, describeEachStore, SHOP, TERMS } from "../../../support/test-app.js";

const EMAIL = "ana@example.org";
const TEST_SHOP = { ...SHOP, mode: "test" };

function findOrder({ reference }) {
  if (reference === "waiting") throw new Error("The shop's database is down.");
  return null;
}

describeEachStore("a source that was removed from the configuration", (open) => {
  /** The source `old` has the payment `p-held` in review, and `p-waiting` waiting for `findOrder`. */
  async function openAfterRemoval(merchant: string) {
    const old = { ...TEST_SHOP, secrets: ["old-fixture-secret"], merchant };
    const before = await open({ sources: { shop: TEST_SHOP, old }, findOrder });
    await before.paidonce.orders.put("ord-1", { ...TERMS, amount: "50.00" }, { merchant });
    await recordPayment(before, { id: "p-held", reference: "ord-1", customer: { email: EMAIL } }, "old");
    await recordPayment(before, { id: "p-waiting", reference: "waiting" }, "old");
    const app = await before.restart({ sources: { shop: TEST_SHOP } });
    await app.advanceClock(11 * MINUTE_MS);
    return app;
  }

  for (const merchant of ["default", "north"]) {
    const scope = { merchant };

    it(`of the merchant ${merchant} is listed, searched, exported and shown in the console`, async () => {
      const app = await openAfterRemoval(merchant);
      const { paidonce } = app;
      expect((await paidonce.payments.list(scope)).data.map(({ id }) => id)).toEqual(["p-waiting", "p-held"]);
      expect(await paidonce.payments.get("old", "p-held")).toMatchObject({ reviews: ["amount_mismatch"] });
      expect((await paidonce.search("p-held", scope)).payments).toMatchObject([{ source: "old" }]);
      expect((await paidonce.why("p-held", { source: "old", ask: true })).verdict.stage).toBe("held");
      expect((await paidonce.why("p-waiting", scope)).verdict.stage).toBe("looking_up");
      expect(await text(paidonce.export("payments", { source: "old" }))).toMatch(/p-held.*p-waiting/s);
      expect((await app.callApi("GET", "/metrics")).body).toContain(`paidonce_open_reviews{merchant="${merchant}"} 1`);
      const pages = [...(await (await signInToConsole(app, ADMIN_KEY)).crawlPages()).values()];
      expect(pages.filter(({ status }) => status !== 200).map(({ path }) => path)).toEqual([]);
      expect(pages.some(({ path }) => /^purchase\?.*p-waiting/.test(path))).toBe(true);
    });

    it(`of the merchant ${merchant} is reported by reconcile, doctor and status`, async () => {
      const app = await openAfterRemoval(merchant);
      const report = await app.paidonce.reconcile({});
      expect(report.ok).toBe(false);
      expect(report.paidNotDelivered.rows).toMatchObject([
        { merchant, id: "p-waiting", reason: "finding_order" },
        { merchant, id: "p-held", reason: "amount_mismatch" },
      ]);
      expect((await app.paidonce.doctor()).checks).toContainEqual({
        name: "sources.old",
        status: "finding",
        detail: expect.stringContaining("Open reviews: 1. Payments waiting for findOrder: 1."),
      });
      expect((await app.paidonce.status(scope)).removedSources).toEqual([
        { name: "old", openReviews: 1, waitingPayments: 1, unfinishedEvents: 0 },
      ]);
      const runCommand = createInProcessCli(app);
      expect((await runCommand("status")).out).toContain("old is no longer configured. Open reviews: 1.");
      expect((await runCommand("reconcile")).out).toContain("p-held");
      expect(process.exitCode).toBe(1);
      process.exitCode = undefined;
    });

    it(`of the merchant ${merchant} can be resolved and erased, but takes no new payment`, async () => {
      const app = await openAfterRemoval(merchant);
      const { paidonce } = app;
      const [review] = await app.listOpenReviews(merchant);
      await paidonce.reviews.resolve(review.id, { action: "reprocess" }, scope);
      await paidonce.reviews.resolve((await app.listOpenReviews(merchant))[0].id, { action: "accept" }, scope);
      await app.waitUntilIdle();
      expect(app.delivered).toHaveLength(1);
      for (const buyer of [{ email: EMAIL }, { source: "old", id: "p-held" }])
        expect((await paidonce.payments.erase(buyer, { ...scope, preview: true })).payments).toHaveLength(1);
      await paidonce.payments.erase({ email: EMAIL }, scope);
      expect((await paidonce.payments.get("old", "p-held")).customer).toBeNull();
      await expect(paidonce.payments.enter("old", "p-new", { ...TERMS, paidAt: new Date(0) })).rejects.toMatchObject({
        code: "not_found",
      });
    });
  }

  it("cannot move to another merchant if that would leave records without a source", async () => {
    const withMerchant = (merchant: string) => ({ sources: { shop: { ...SHOP, merchant } } });
    const misspelt = await open(withMerchant("nroth"));
    const app = await misspelt.restart(withMerchant("north"));
    await app.paidonce.orders.put("ord-1", TERMS, { merchant: "north" });
    await expect(app.restart(withMerchant("south"))).rejects.toMatchObject({ field: "sources.shop.merchant" });
  });

  it("is only a note in doctor if nothing is unresolved", async () => {
    const before = await open({ sources: { shop: SHOP, old: { ...SHOP, secrets: ["old-fixture-secret"] } } });
    const app = await before.restart({ sources: { shop: SHOP } });
    expect((await app.paidonce.doctor()).checks.find(({ name }) => name === "sources.old").status).toBe("note");
  });
});
