import * as fc from "fast-check";
import { expect, test } from "vitest";
import { getDisputeState, getReversedAtProvider } from "../../../../src/domain/payments/reversal.js";
import { applyDecisions } from "../../../../src/domain/reviews/decision.js";
import { createInMemoryDomain, NOW, PAID } from "../in-memory-domain.js";

const reversalArbitrary = fc.record({
  kind: fc.constantFrom("refund", "dispute"),
  amount: fc.integer({ min: 1, max: 50 }),
  undone: fc.boolean(),
  inquiry: fc.boolean(),
  names: fc.constantFrom("pay", "charge"),
});
const scenarioArbitrary = fc.record({
  earlier: fc.subarray(["pending", "failed", "unclear"]),
  refundsBy: fc.constantFrom("id", "total", "both"),
  reversals: fc.array(reversalArbitrary, { maxLength: 4 }),
});

/** Returns the facts of a payment of 50, and the totals that remain reversed. */
function createFacts({ earlier, refundsBy, reversals }) {
  const facts: object[] = [
    ...earlier.map((status) => ({ id: "session", status, amount: "50", currency: "EUR", txHash: "0x1" })),
    { ...PAID, reference: undefined, aliases: ["charge"] },
    { ...PAID, paidAt: NOW + 1000, aliases: ["session"], customer: { email: "ann@example.org" } },
  ];
  const reversedTotals = { refund: 0, dispute: 0 };
  for (const [index, { kind, amount: requestedAmount, undone, inquiry, names }] of reversals.entries()) {
    const amount = Math.min(requestedAmount, 50 - reversedTotals.refund - reversedTotals.dispute);
    if (amount === 0) break;
    const addReversal = (fields: object) =>
      facts.push({ id: names, reversals: [{ kind, at: NOW + facts.length, ...fields }] });
    const byId = kind === "dispute" || refundsBy !== "total";
    const named = { id: `${kind}${index}`, amount: `${amount}` };
    if (byId && inquiry) addReversal({ ...named, state: "noted" });
    if (byId) addReversal({ ...named, state: "taken" });
    if (kind === "refund" && refundsBy !== "id")
      addReversal({ amount: `${reversedTotals.refund + amount}`, state: "taken" });
    if (byId && undone) addReversal({ ...named, state: "undone" });
    else reversedTotals[kind] += amount;
  }
  return { facts, reversedTotals };
}

/** Returns the state after recording `facts`, and again after accepting every undone reversal. */
function getFinalStates(facts: object[]) {
  const domain = createInMemoryDomain();
  domain.registerOrder({ credit: { wallet: "ann", amount: "500", unit: "credits" }, destinations: [] });
  domain.recordFacts(...facts);
  const getState = () => ({
    // Whether a payment that is reversed in full paid its order first does depend on the order of arrival.
    payments: domain.getRows("payments").map(({ order: _order, ...payment }) => ({
      ...payment,
      aliases: payment.aliases.toSorted(),
      refunded: getReversedAtProvider(payment, "refund"),
      disputed: getReversedAtProvider(payment, "dispute"),
      dispute: getDisputeState(payment),
    })),
    balance: domain.getRows("balances")[0]?.amount ?? "0",
    reviews: domain.getOpenReviews().map(({ reason, detail }) => ({ reason, detail })),
  });
  const recorded = getState();
  for (const { id } of domain.getOpenReviews())
    domain.executeCommand(applyDecisions("default", [{ id, action: "accept", actor: "ann", note: "" }]));
  return { recorded, accepted: getState() };
}

test("repeating and reordering one payment's facts never changes the final payment or balance", () => {
  const arrivalArbitrary = scenarioArbitrary.map(createFacts).chain((scenario) => {
    const all = fc.subarray(scenario.facts).map((repeats) => [...scenario.facts, ...repeats]);
    return fc.tuple(
      fc.constant(scenario),
      all.chain((facts) => fc.shuffledSubarray(facts, { minLength: facts.length })),
    );
  });
  const property = fc.property(arrivalArbitrary, ([{ facts, reversedTotals }, shuffled]) => {
    const result = getFinalStates(shuffled);
    expect(result).toEqual(getFinalStates(facts));
    expect(result.accepted).toMatchObject({
      payments: [
        { id: "pay", status: "succeeded", refunded: `${reversedTotals.refund}`, disputed: `${reversedTotals.dispute}` },
      ],
      balance: `${500 - 10 * (reversedTotals.refund + reversedTotals.dispute)}`,
      reviews: [],
    });
  });
  fc.assert(property, { seed: 2027, numRuns: 300 });
});
