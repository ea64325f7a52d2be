import * as fc from "fast-check";
import { expect, it } from "vitest";
import { guessReferences, suggestOrders } from "../../../../src/domain/reviews/suggest.js";
import { DAY_MS, MINUTE_MS, START_TIME } from "../../../support/clock.js";

const createPayment = (reference, overrides = {}) =>
  ({
    reference,
    amount: "19.9",
    subtotal: null,
    currency: "EUR",
    network: null,
    email: null,
    occurredAt: START_TIME,
    ...overrides,
  }) as never;
const createOrder = (reference, { ageMs = DAY_MS, status = "open", ...terms } = {} as Record<string, unknown>) =>
  ({
    reference,
    status,
    createdAt: START_TIME - (ageMs as number),
    terms: { amount: "19.9", currency: "EUR", ...terms },
  }) as never;
const getSuggestions = (payment, orders, matchedReference = null) =>
  suggestOrders(payment, orders, matchedReference).map(({ order, signals }) => [order.reference, ...signals].join(" "));

it.each([
  ["ORD 7k2m9q", "same_reference"],
  ["Payment for ord-7K2M9Q, thanks", "within_reference"],
  ["ord-7K2N9Q", "near_reference"],
  ["ord-7K29MQ", "near_reference"],
  ["ord-7K2M9", "near_reference"],
  ["ord-7K2M99Q", "near_reference"],
])("suggests the order for the mistyped reference %j", (reference, signal) => {
  expect(getSuggestions(createPayment(reference), [createOrder("ord-AAAAAA"), createOrder("ord-7K2M9Q")])).toEqual([
    `ord-7K2M9Q ${signal} fits`,
  ]);
});

it("suggests nothing for a matching amount alone, a short reference within one edit, or an order that is not open", () => {
  expect(
    getSuggestions(createPayment("1042"), [
      createOrder("1043"),
      createOrder("10420000"),
      createOrder("#1042", { status: "paid" }),
    ]),
  ).toEqual([]);
});

it("does not treat the reference of an existing order as a typo", () => {
  expect(
    getSuggestions(createPayment("ord-1042"), [createOrder("ord-1042"), createOrder("ord-1043")], "ord-1042"),
  ).toEqual([]);
});

it("ranks the buyer's own order above one that was only registered just before, and returns three", () => {
  const recentOrders = [3, 1, 2].map((minutes) => createOrder(`r${minutes}`, { ageMs: minutes * MINUTE_MS }));
  const buyerOrder = createOrder("own", { data: '{"email":"Noor@example.org"}' });
  const otherOrder = createOrder("other", { data: '{"email":"eleanoor@example.org"}' });
  expect(
    getSuggestions(createPayment(null, { email: "noor@example.org" }), [
      ...recentOrders,
      otherOrder,
      buyerOrder,
      buyerOrder,
    ]),
  ).toEqual(["own same_email fits", "r1 fits just_before", "r2 fits just_before"]);
});

it("returns at most 60 candidates, including any reference that is a word of the text", () => {
  const reference = fc.stringMatching(/^[A-Z]{1,4}-[A-Z0-9]{1,10}$/);
  const property = fc.property(reference, fc.string({ unit: "binary", maxLength: 200 }), (expected, suffix) => {
    const guesses = guessReferences(`order ${expected.toLowerCase()} ${suffix}`);
    return guesses.includes(expected) && guesses.length <= 60;
  });
  fc.assert(property, { seed: 5 });
});
