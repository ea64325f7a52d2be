import { expect, test } from "vitest";
import { describeEachStore, SHOP, TERMS } from "../../../support/test-app.js";

const getPaymentIds = ({ payments }) => payments.map(({ id }) => id);

describeEachStore("search", (open) => {
  test("finds by reference, id, e-mail in any case, wallet and review, and only exactly", async () => {
    const { paidonce, sendPayment, advanceClock, listOpenReviews } = await open();
    await paidonce.orders.put("ord-1", { ...TERMS, credit: { wallet: "w-ana" } });
    await sendPayment({ id: "11", reference: "ord-1", email: "Ana@Example.org" });
    await advanceClock(1000);
    await sendPayment({ id: "12", reference: "nobody", email: "ana@example.org" });
    const [review] = await listOpenReviews();

    expect((await paidonce.search("ord-1")).orders).toMatchObject([{ payments: [{ id: "11" }] }]);
    expect(getPaymentIds(await paidonce.search("11"))).toEqual(["11"]);
    expect(getPaymentIds(await paidonce.search("nobody"))).toEqual(["12"]);
    expect(getPaymentIds(await paidonce.search(" ANA@example.ORG\n"))).toEqual(["12", "11"]);
    expect((await paidonce.search("w-ana")).wallets).toEqual([{ id: "w-ana", balances: { EUR: "19.90" } }]);
    expect((await paidonce.search(review.id)).reviews).toEqual([review]);
    const emptyResult = { orders: [], payments: [], reviews: [], wallets: [], events: [], more: false };
    for (const text of ["ord", "1", "%", "ORD-1", "\u0000", "' OR 1=1 --"])
      expect(await paidonce.search(text)).toEqual(emptyResult);
    expect((await paidonce.why("w-ana")).verdict.stage).toBe("delivered");
    expect((await paidonce.why("nope")).verdict.stage).toBe("never_arrived");
    expect((await paidonce.why(review.id)).verdict.stage).toBe("held");
  });

  test("returns a buyer's latest 50 payments, and sets `more`", async () => {
    const { paidonce, postWebhook, signWebhook, clock } = await open();
    const createWebhook = (index: number) =>
      signWebhook({ id: `${index}`, email: "ana@example.org", paidAt: new Date(clock.now() + index) });
    await Promise.all(Array.from({ length: 55 }, (_, index) => postWebhook(createWebhook(index + 1))));
    const result = await paidonce.search("ana@example.org");
    expect([result.payments.length, result.payments[0].id, result.more]).toEqual([50, "55", true]);
  });

  test("a merchant's key finds no records of another merchant", async () => {
    const sources = { shop: SHOP, south: { ...SHOP, secrets: ["south-secret"], merchant: "south" } };
    const { paidonce, sendPayment, callApi, listOpenReviews } = await open({
      sources,
      apiKeys: { s: { key: "south-key-for-tests", role: "viewer", merchant: "south" } },
    });
    await paidonce.orders.put("ord-1", { ...TERMS, credit: { wallet: "w-ana" } });
    await sendPayment({ id: "11", reference: "ord-1", email: "ana@example.org" });
    await sendPayment({ id: "12", reference: "ord-1" });
    for (const text of ["ord-1", "11", "ana@example.org", "w-ana", (await listOpenReviews())[0].id]) {
      const result = await callApi("GET", `/v1/search?text=${text}`, undefined, "south-key-for-tests");
      expect(result.body).toEqual({ orders: [], payments: [], reviews: [], wallets: [], events: [], more: false });
      const why = await callApi("GET", `/v1/why/${text}`, undefined, "south-key-for-tests");
      expect(why.body).toMatchObject({ verdict: { stage: "never_arrived" }, timeline: [], payments: [], others: [] });
    }
    expect((await callApi("GET", "/v1/why/11?source=shop", undefined, "south-key-for-tests")).status).toBe(404);
  });

  test("rejects empty or overlong text, and an invalid timeout or ask", async () => {
    const { callApi } = await open();
    for (const path of ["search", "search?text=%20", `why/${"x".repeat(600)}`, "why/1?timeout=1h", "why/1?ask=maybe"])
      expect((await callApi("GET", `/v1/${path}`)).status, path).toBe(400);
  });
});
