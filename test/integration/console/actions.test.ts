import { expect, it, onTestFinished } from "vitest";
import { signInToConsole } from "../../support/console-client.js";
import { createShopOptions, KEYS, seedShop } from "../../support/console-fixtures.js";
import { startPayRequestMock } from "../../support/providers/payrequest/mock.js";
import { describeEachStore, SHOP, TERMS } from "../../support/test-app.js";

describeEachStore("console actions", (open) => {
  async function openShop() {
    const effects: string[] = [];
    const app = await open(createShopOptions(effects));
    await seedShop(app);
    effects.length = 0;
    const ids = Object.fromEntries((await app.listOpenReviews()).map(({ reason, id }) => [reason, id]));
    return { app, effects, ids, admin: await signInToConsole(app, KEYS.admin) };
  }

  it("writes nothing for a preview, and delivers once for two concurrent confirmations", async () => {
    const { app, effects, ids, admin } = await openShop();
    const otherAdmin = await signInToConsole(await app.openReplica(), KEYS.admin);
    const initialState = await app.countRows();
    const params = { id: ids.amount_mismatch, action: "accept" };
    const [firstPreview, secondPreview] = [await admin.get("resolve", params), await otherAdmin.get("resolve", params)];
    expect(firstPreview.text).toContain(
      "Order ord-8QF4YE becomes paid (it expected 49.00 EUR) One delivery to default",
    );
    expect(await app.countRows()).toEqual(initialState);

    const responses = await Promise.all([
      admin.confirm(firstPreview, { note: "Coupon" }),
      otherAdmin.confirm(secondPreview, { note: "Coupon" }),
    ]);
    const [accepted, rejected] = responses.sort((a, b) => a.status - b.status);
    expect([accepted.status, rejected.status]).toEqual([200, 409]);
    expect(accepted.text).toContain("Resolved by ops: Accept");
    expect(rejected.text).toContain("already resolved, by ops");
    await expect.poll(() => effects).toEqual(["ord-8QF4YE"]);
    expect((await app.countRows()).tasks).toBe(initialState.tasks + 1);
    expect((await admin.get("audit")).text).toMatch(/Accept by ops ord-8QF4YE .* Coupon/);
  });

  it("shows the preview again if the state has changed or the token is missing", async () => {
    const { app, effects, admin } = await openShop();
    const params = {
      step: "preview",
      source: "shop",
      id: "7",
      ...TERMS,
      paidAt: "2027-01-02T10:10",
      reference: "late",
    };
    const preview = await admin.get("enter", params);
    expect(preview.text).toContain("A review opens, unknown_reference");
    await app.paidonce.orders.put("late", TERMS);
    const newPreview = await admin.confirm(preview, { note: "Seen there" });
    expect([newPreview.status, newPreview.getField("note")]).toEqual([409, "Seen there"]);
    expect(newPreview.text).toMatch(/Nothing was done Something changed .* Order late becomes paid/);
    expect((await admin.post(newPreview.path, { csrf: newPreview.getField("csrf") })).status).toBe(409);
    await app.waitUntilIdle();
    expect(effects).toEqual([]);
    expect((await admin.confirm(newPreview)).status).toBe(200);
    await app.waitUntilIdle();
    expect(effects).toEqual(["late"]);
  });

  it("rejects a resolution whose preview is stale", async () => {
    const { app, ids, admin } = await openShop();
    const preview = await admin.get("resolve", { id: ids.unknown_reference, action: "assign", order: "ord-5JD1LS" });
    expect((await admin.confirm(preview, { token: "" })).text).toContain("Something changed after your preview");
    await app.paidonce.orders.cancel("ord-5JD1LS");
    expect((await admin.confirm(preview)).text).toContain('Order "ord-5JD1LS" is cancelled');
    expect(await app.getReviewReasons()).toContain("unknown_reference");
  });

  it("suggests the order for a mistyped reference, and assigns the payment to it", async () => {
    const { app, effects, ids, admin } = await openShop();
    const review = await admin.get("review", { id: ids.unknown_reference });
    expect(review.text).toMatch(/Likely orders .* ord-5JD1LS .* Same reference, spelt differently Amount matches/);
    await admin.confirm(await admin.send(review.links.find((link) => link.includes("action=assign"))));
    await app.waitUntilIdle();
    expect(effects).toEqual(["ord-5JD1LS"]);
  });

  it("warns that retrying a task in doubt may repeat it, and stores the result of `mark_done`", async () => {
    const { app, effects, ids, admin } = await openShop();
    const getPreview = (id: string, action: string) => admin.get("resolve", { id, action });
    expect((await getPreview(ids.outcome_unknown, "retry")).text).toContain("This may deliver twice");
    expect((await getPreview(ids.delivery_failed, "retry")).text).not.toContain("This may deliver twice");
    await admin.confirm(await getPreview(ids.outcome_unknown, "mark_done"), { result: "LIC-BY-HAND" });
    await app.waitUntilIdle();
    expect((await admin.get("purchase", { id: "ord-2ZC6VN" })).text).toMatch(/Delivered .* Result LIC-BY-HAND/);
    expect(effects).toEqual([]);
  });

  it("resolves in bulk atomically", async () => {
    const { app, ids, admin } = await openShop();
    const previewBulk = (action: string, ...selectedIds: string[]) =>
      admin.get("resolve", [["action", action], ...selectedIds.map((id) => ["id", id])]);
    expect((await previewBulk("dismiss")).text).toContain("Select at least one review");
    expect((await previewBulk("accept", ids.amount_mismatch, ids.already_paid)).text).toContain("not accept");
    const done = await admin.confirm(await previewBulk("dismiss", ids.amount_mismatch, ids.already_paid));
    expect(done.text).toContain("2 reviews resolved");
    expect(await app.getReviewReasons()).toEqual(["delivery_failed", "outcome_unknown", "unknown_reference"]);
  });

  it("enters a payment under its provider's id, so that its late webhook is a repeat", async () => {
    const { app, effects, admin } = await openShop();
    const paymentFields = { reference: "ord-5JD1LS", paidAt: "2027-01-02T10:12" };
    const params = { step: "preview", source: "shop", id: " 90001 ", ...TERMS, ...paymentFields, network: "" };
    const errorPage = await admin.get("enter", { ...params, amount: "19,90" });
    expect([errorPage.status, errorPage.text]).toEqual([400, expect.stringContaining("Amount must be a decimal")]);
    expect(errorPage.markup).toContain('value="ord-5JD1LS"');
    expect((await admin.confirm(await admin.get("enter", params))).text).toContain("Recorded via Manual entry");
    await app.sendPayment({ id: "90001", reference: "ord-5JD1LS" });
    expect(effects).toEqual(["ord-5JD1LS"]);
    expect((await app.paidonce.payments.get("shop", "90001")).reviews).toEqual([]);
    expect((await admin.get("enter", params)).text).toContain("already recorded");
  });

  it("rejects a form from another origin or session, an insufficient role, or another merchant's key", async () => {
    const { app, ids, admin } = await openShop();
    const entry = { step: "preview", source: "shop", id: "9", ...TERMS, paidAt: "2027-01-02T10:12" };
    const initialState = [await app.countRows(), await app.getReviewReasons()];
    for (const preview of [
      await admin.get("resolve", { id: ids.amount_mismatch, action: "accept" }),
      await admin.get("enter", entry),
    ]) {
      const form = { csrf: preview.getField("csrf"), token: preview.getField("token") };
      expect((await admin.post(preview.path, form, { headers: { "sec-fetch-site": "cross-site" } })).status).toBe(403);
      expect((await admin.confirm(preview, { csrf: "" })).status).toBe(403);
      expect((await (await signInToConsole(app, KEYS.admin)).confirm(preview)).status).toBe(403);
      for (const [key, status] of [
        [KEYS.viewer, 403],
        [KEYS.app, 403],
        [KEYS.south, 404],
      ] as const) {
        const client = await signInToConsole(app, key);
        expect((await client.send(preview.path)).status).toBe(status);
        expect((await client.confirm(preview, { csrf: (await client.get("audit")).getField("csrf") })).status).toBe(
          status,
        );
      }
    }
    expect([await app.countRows(), await app.getReviewReasons()]).toEqual(initialState);
  });

  it("looks up a payment whose webhook was lost, and records it once", async () => {
    const mock = await startPayRequestMock();
    onTestFinished(() => mock.close());
    const { apiKeys } = createShopOptions();
    const keys = { ops: apiKeys.ops, support: apiKeys.support };
    const app = await open({ start: false, apiKeys: keys, sources: { shop: { ...SHOP, api: mock.api } } });
    await app.paidonce.orders.put("ord-1", TERMS);
    mock.add({ id: "77", amount: "19.90", paidAt: app.clock.now(), reference: "ord-1" });
    const [admin, viewer] = [await signInToConsole(app, KEYS.admin), await signInToConsole(app, KEYS.viewer)];
    const purchase = await admin.get("purchase", { id: "ord-1" });
    expect(purchase.text).toContain("Ask the provider");
    expect(mock.queries).toEqual([]);

    const csrf = purchase.getField("csrf");
    const lookupPage = await admin.post(purchase.path, { csrf });
    expect(lookupPage.text).toMatch(/shop has payment 77 .* Record it/);
    expect(app.delivered).toEqual([]);
    const syncPath = /action="(sync[^"]+)"/.exec(lookupPage.markup)[1].replaceAll("&amp;", "&");
    expect((await viewer.post(syncPath, { csrf: (await viewer.get("audit")).getField("csrf") })).status).toBe(403);
    await admin.post(syncPath, { csrf });
    expect((await admin.post(syncPath, { csrf })).text).toContain("Delivered");
    expect(app.delivered).toHaveLength(1);
  });
});
