import { expect, test } from "vitest";
import type { Fact } from "../../../../src/domain/model/fact.js";
import { markServed, recordFacts } from "../../../../src/domain/payments/record.js";
import { NotDone, Refused } from "../../../../src/features/delivery/errors.js";
import { DAY_MS, MINUTE_MS } from "../../../support/clock.js";
import { startHttpServer } from "../../../support/mock-server.js";
import { signEvent } from "../../../support/providers/payrequest/mock.js";
import { describeEachStore, SHOP, TERMS, type TestApp } from "../../../support/test-app.js";
import { postUsdtCallback, USDT_SOURCE } from "./fixtures.js";

const getVerdict = async ({ paidonce }: TestApp, id: string) => (await paidonce.why(id)).verdict;
const matchVerdict = (stage: string, summary: string | RegExp, nextStep: string | RegExp = "") => ({
  stage,
  summary: expect.stringMatching(summary),
  nextStep: expect.stringMatching(nextStep),
});
const createThrowingOptions = (error: Error, guarantee: "manual" | "idempotent" = "manual") => ({
  destinations: { default: { guarantee, handler: () => Promise.reject(error) } },
});
const recordFact = async (app: TestApp, fact: object) =>
  (await app.getContext()).execute(recordFacts("shop", [fact as Fact], "sync"));

describeEachStore("why", (open) => {
  async function openWithOrder(options = {}, terms = {}) {
    const app = await open(options);
    await app.paidonce.orders.put("ord-1", { ...TERMS, ...terms });
    return app;
  }

  test("never arrived", async () => {
    const app = await openWithOrder();
    expect(await getVerdict(app, "ord-1")).toEqual(
      matchVerdict("never_arrived", /is open.*No webhook has ever/, "dashboard"),
    );
    await app.sendPayment({ reference: "another" });
    expect(await getVerdict(app, "80417")).toEqual(
      matchVerdict("never_arrived", /"80417".*last webhook/, "Check the id"),
    );
  });

  test("rejected for its signature, if that was after the order was registered", async () => {
    const app = await openWithOrder();
    await app.postWebhook({ ...app.signWebhook({ reference: "ord-1" }), body: "{}" });
    expect(await getVerdict(app, "ord-1")).toEqual(matchVerdict("rejected", "matches none of its secrets", "secret"));
    expect((await app.paidonce.why("ord-1")).timeline.map(({ kind }) => kind)).toEqual(["order", "rejection"]);
    await app.advanceClock(MINUTE_MS);
    await app.paidonce.orders.put("ord-2", TERMS);
    expect((await getVerdict(app, "ord-2")).stage).toBe("never_arrived");
    await app.advanceClock(3 * DAY_MS);
    expect((await getVerdict(app, "80417")).stage).toBe("never_arrived");
  });

  test("rejected for clock skew, with its size", async () => {
    const app = await open({ sources: { usdt: USDT_SOURCE } });
    await postUsdtCallback(app, { orderNo: "7" }, app.clock.now() - 8 * MINUTE_MS);
    expect(await getVerdict(app, "7")).toEqual(matchVerdict("rejected", /off by 480 s \(ours is ahead\)/, "clock"));
  });

  test("an unsigned request is disregarded once a webhook has been accepted", async () => {
    const app = await openWithOrder();
    await app.postWebhook({ headers: {}, body: "hello" });
    expect(await getVerdict(app, "ord-1")).toEqual(matchVerdict("rejected", "no signature", "drops its header"));
    await app.sendPayment({ reference: "another" });
    expect((await getVerdict(app, "ord-1")).stage).toBe("never_arrived");
  });

  test("unreadable: certain if the body contains the id, otherwise possible", async () => {
    const app = await openWithOrder();
    const data = { id: 5, amount: "much", description: "ord-10" };
    await app.postWebhook(signEvent({ event: "payment.succeeded", data }, SHOP.secrets[0]));
    const [review] = await app.listOpenReviews();
    for (const id of ["ord-10", "5", review.id])
      expect(await getVerdict(app, id)).toEqual(
        matchVerdict("unreadable", "An event about it.*could not be read", review.id),
      );
    expect(await getVerdict(app, "ord-1")).toEqual(matchVerdict("unreadable", "may be its webhook"));
    await app.paidonce.reviews.resolve(review.id, { action: "dismiss" });
    expect((await getVerdict(app, review.id)).stage).toBe("set_aside");
  });

  test("ignored: a test event on a live source, found by its id or its reference", async () => {
    const cards = { provider: "stripe", secrets: ["whsec_fixture"] };
    const testModeApp = await open({ sources: { cards: { ...cards, mode: "test" } } });
    const app = await openWithOrder({ sources: { cards } });
    const webhook = testModeApp.signWebhook({ reference: "ord-1" });
    await app.postWebhook(webhook);
    for (const id of ["ord-1", webhook.paymentId])
      expect(await getVerdict(app, id)).toEqual(matchVerdict("ignored", "It is a test event", "mode"));
  });

  test("looking up, then held: a pointer event", async () => {
    const url = await startHttpServer((_, response) => response.writeHead(401).end("{}"));
    const app = await open({ sources: { mollie: { provider: "mollie", api: { key: "live_fixture", url } } } });
    await app.sendPayment({ id: "9" });
    expect(await getVerdict(app, "tr_9")).toEqual(matchVerdict("looking_up", "provider is being asked.*401"));
    await app.advanceClock(4 * DAY_MS);
    expect(await getVerdict(app, "tr_9")).toEqual(
      matchVerdict("held", "asking the provider about it failed", "reprocess"),
    );
  });

  test("looking up: findOrder is failing", async () => {
    const app = await open({ findOrder: () => Promise.reject(new Error("down")) });
    await app.sendPayment({ id: "9", reference: "ord-1" });
    expect(await getVerdict(app, "ord-1")).toEqual(matchVerdict("looking_up", "findOrder"));
  });

  test("unpaid: pending, then failed, then paid by a second attempt", async () => {
    const app = await openWithOrder(
      { sources: { usdt: USDT_SOURCE } },
      { amount: "25", currency: "USDT", network: "ETH" },
    );
    await postUsdtCallback(app, { orderNo: "1", merchantOrderNo: "ord-1", status: "confirming" });
    expect(await getVerdict(app, "ord-1")).toEqual(matchVerdict("unpaid", "Payment 1 is pending", "Wait"));
    await postUsdtCallback(app, { orderNo: "1", merchantOrderNo: "ord-1", status: "expired" });
    expect(await getVerdict(app, "ord-1")).toEqual(matchVerdict("unpaid", "Payment 1 is failed", "pay again"));
    await postUsdtCallback(app, { orderNo: "2", merchantOrderNo: "ord-1" });
    expect((await getVerdict(app, "ord-1")).stage).toBe("delivered");
    expect(await getVerdict(app, "1")).toEqual(
      matchVerdict("unpaid", /Payment 1 is failed.*paid by payment 2/, "Nothing"),
    );
  });

  test("held, with what was expected against what was received; then accepted", async () => {
    const app = await openWithOrder();
    await app.sendPayment({ id: "9", reference: "ord-1", amount: "9.90" });
    const [review] = await app.listOpenReviews();
    const held = matchVerdict("held", "Expected 19.90 EUR; received 9.90 EUR", `${review.id} allows: accept, assign`);
    for (const id of ["ord-1", "9", review.id]) expect(await getVerdict(app, id)).toEqual(held);
    await app.advanceClock(MINUTE_MS);
    await app.paidonce.reviews.resolve(review.id, { action: "accept", note: "goodwill" }, { actor: "noor" });
    await app.waitUntilIdle();
    const why = await app.paidonce.why("ord-1");
    expect(why.verdict.stage).toBe("delivered");
    expect(why.audit).toMatchObject([{ actor: "noor", action: "accept" }]);
    expect(why.timeline.map(({ kind }) => kind).join(" ")).toBe(
      "order payment event payment review audit order task task order",
    );
  });

  test("a second payment is held, and the delivered order names its review; once assigned, it reports its new order", async () => {
    const app = await openWithOrder();
    await app.sendPayment({ id: "1", reference: "ord-1" });
    await app.sendPayment({ id: "2", reference: "ord-1" });
    const [review] = await app.listOpenReviews();
    expect(await getVerdict(app, "ord-1")).toEqual(matchVerdict("delivered", "open as already_paid", review.id));
    expect(await getVerdict(app, "2")).toEqual(matchVerdict("held", "already_paid"));
    await app.paidonce.orders.put("ord-2", TERMS);
    await app.paidonce.reviews.resolve(review.id, { action: "assign", order: "ord-2" });
    await app.waitUntilIdle();
    expect(await getVerdict(app, "2")).toEqual(matchVerdict("delivered", 'Order "ord-2"'));
  });

  test("set aside: dismissed, or imported as served", async () => {
    const app = await open();
    await app.sendPayment({ id: "1", reference: "nobody" });
    await app.paidonce.reviews.resolve((await app.listOpenReviews())[0].id, { action: "dismiss" });
    await (await app.getContext()).execute(markServed("shop", "2"));
    expect(await getVerdict(app, "1")).toEqual(matchVerdict("set_aside", "dismissed"));
    expect(await getVerdict(app, "2")).toEqual(matchVerdict("set_aside", "already served"));
  });

  test("waiting: for a destination that is down, or for a worker", async () => {
    const failingApp = await openWithOrder(createThrowingOptions(new NotDone("licence server is down")));
    await failingApp.sendPayment({ reference: "ord-1" });
    expect(await getVerdict(failingApp, "ord-1")).toEqual(
      matchVerdict("waiting", "tried once.*licence server is down", "Fix destination"),
    );
    const appWithoutWorkers = await openWithOrder({ start: false, delivers: false });
    await appWithoutWorkers.sendPayment({ reference: "ord-1" });
    await appWithoutWorkers.advanceClock(5 * MINUTE_MS);
    expect(await getVerdict(appWithoutWorkers, "ord-1")).toEqual(matchVerdict("waiting", "is due at", "overdue"));
  });

  test("in doubt, and cancelled when an operator dismisses it", async () => {
    const app = await openWithOrder(createThrowingOptions(new Error("socket closed")));
    await app.sendPayment({ reference: "ord-1" });
    expect(await getVerdict(app, "ord-1")).toEqual(
      matchVerdict("in_doubt", "outcome is unknown", "twice.*retry, mark_done"),
    );
    await app.paidonce.reviews.resolve((await app.listOpenReviews())[0].id, { action: "dismiss" });
    expect(await getVerdict(app, "ord-1")).toEqual(matchVerdict("cancelled", "dismissed its delivery", "Refund"));
  });

  test("delivery failed", async () => {
    const app = await openWithOrder(createThrowingOptions(new Refused("no such product")));
    await app.sendPayment({ reference: "ord-1" });
    expect(await getVerdict(app, "ord-1")).toEqual(matchVerdict("delivery_failed", "no such product", "retry"));
  });

  test("cancelled before it was paid", async () => {
    const app = await openWithOrder();
    await app.paidonce.orders.cancel("ord-1");
    expect(await getVerdict(app, "ord-1")).toEqual(matchVerdict("cancelled", "not paid"));
  });

  test("delivered, with the count of repeated webhooks", async () => {
    const app = await openWithOrder({ destinations: { default: { handler: () => "LIC-123" } } });
    for (let sent = 0; sent < 4; sent++) {
      await app.sendPayment({ id: "9", reference: "ord-1", paidAt: "2027-01-02T10:00:00Z" });
      await app.advanceClock(MINUTE_MS);
    }
    const { body } = await app.callApi("GET", "/v1/why/ord-1");
    expect(body.verdict).toEqual(
      matchVerdict("delivered", /default \("LIC-123"\).*repeated its webhook 3 times/, "Nothing"),
    );
    expect(body.order.tasks).toMatchObject([{ status: "done", attempts: 1 }]);
  });

  test("reversed: only the order's own wallet entries are returned", async () => {
    const credit = { wallet: "w-1", amount: "100", unit: "credits" };
    const app = await openWithOrder({}, { amount: "50", credit });
    await app.paidonce.orders.put("ord-2", { ...TERMS, credit });
    await app.sendPayment({ id: "1", reference: "ord-1", amount: "50" });
    await app.sendPayment({ id: "2", reference: "ord-2" });
    await app.paidonce.wallets.debit("w-1", "spend", { amount: "5", unit: "credits" });
    await recordFact(app, { id: "1", reversals: [{ kind: "refund", id: "a", amount: "10", state: "taken" }] });
    expect(await getVerdict(app, "ord-1")).toEqual(
      matchVerdict("delivered", 'wallet "w-1" as 100 credits.*10.00 EUR has'),
    );
    await recordFact(app, { id: "1", reversals: [{ kind: "refund", id: "b", amount: "40", state: "taken" }] });
    const why = await app.paidonce.why("ord-1");
    expect(why.verdict).toEqual(matchVerdict("reversed", "was reversed in full"));
    expect(why.entries.map(({ amount }) => amount)).toEqual(["100", "-20", "-80"]);
    expect((await getVerdict(app, "w-1")).summary).toContain("ord-2");
  });

  test("an id that is both a reference and a payment's means the order, unless a source is named", async () => {
    const app = await open();
    await app.paidonce.orders.put("1042", TERMS);
    await app.sendPayment({ id: "1042", reference: "nobody" });
    expect(await app.paidonce.why("1042")).toMatchObject({
      verdict: { stage: "never_arrived" },
      others: [{ id: "1042" }],
    });
    expect((await app.paidonce.why("1042", { source: "shop" })).verdict.stage).toBe("held");
  });

  test("by e-mail, a payment in review is preferred; an alias and an offer's order give the same result", async () => {
    const app = await open({ offers: { pro: { source: "shop", providerKey: "42", ...TERMS } } });
    await app.sendPayment({ id: "1", email: "ana@example.org", providerKey: "42", amount: "1" });
    await app.advanceClock(MINUTE_MS);
    await app.sendPayment({ id: "2", email: "ana@example.org", providerKey: "42" });
    expect(await app.paidonce.why("Ana@example.org")).toMatchObject({
      payments: [{ id: "1" }],
      others: [{ id: "2" }],
    });
    const byId = await app.paidonce.why("2");
    expect(byId.verdict.stage).toBe("delivered");
    for (const id of ["tr_2", "~shop:2"]) expect(await app.paidonce.why(id)).toEqual(byId);
  });
});
