import { expect, test } from "vitest";
import { receiveEvent } from "../../../src/domain/events/receive.js";
import { claimFindOrder, finishFindOrder } from "../../../src/domain/jobs/find-order.js";
import type { PaymentAttributes } from "../../../src/domain/model/attributes.js";
import { putOffer } from "../../../src/domain/orders/offer.js";
import { markServed, recordFacts } from "../../../src/domain/payments/record.js";
import { applyDecisions } from "../../../src/domain/reviews/decision.js";
import { claimTask, finishAttempt } from "../../../src/domain/tasks/attempt.js";
import { toMessagePayment } from "../../../src/domain/tasks/message.js";
import { createInMemoryDomain, NOW, PAID } from "./in-memory-domain.js";

const REFUND = { id: "pay", reversals: [{ kind: "refund", state: "taken" }] };
const BUYER = { customer: { email: "ann@example.org" } };
const createDecision = (domain, action) =>
  applyDecisions("default", [{ id: domain.getOpenReviews()[0].id, action, actor: "ann", note: "" }]);

function createPaidDomain() {
  const domain = createInMemoryDomain();
  domain.registerOrder();
  domain.recordFacts(PAID);
  return domain;
}

/** The task's lease has expired, so it has an `outcome_unknown` review. */
function createDomainInDoubt() {
  const domain = createPaidDomain();
  const claimed = domain.executeCommand(claimTask(domain.getRows("tasks")[0]));
  domain.now += 60_000;
  domain.executeCommand(claimTask(claimed));
  return { domain, claimed };
}

test("sends order.refunded after a restore, since the lost database may have delivered the order", () => {
  const domain = createPaidDomain();
  domain.config.restore = { reason: "declared", restoredAt: NOW + 1, lostSince: 0, finishedAt: Infinity };
  domain.recordFacts(REFUND);
  expect(domain.getRows("tasks").map(({ type, status }) => `${type} ${status}`)).toEqual([
    "order.paid cancelled",
    "order.refunded pending",
  ]);
});

test("a late success cancels the retry that an operator requested", () => {
  const { domain, claimed } = createDomainInDoubt();
  domain.executeCommand(createDecision(domain, "retry"));
  expect(domain.executeCommand(finishAttempt(claimed, { outcome: "done" }))).toBe(true);
  expect(domain.getRows("orders")).toMatchObject([{ status: "fulfilled" }]);
});

test("loads an order no later than its tasks", () => {
  const { domain, claimed } = createDomainInDoubt();
  for (const command of [claimTask(claimed), createDecision(domain, "mark_done")]) {
    expect(domain.planCommand(command).loads.find((round) => round.includes("tasks"))).toContain("order");
  }
});

test("a payment and a dispute or import under its alias insert the same row, so concurrent commits conflict", () => {
  const domain = createInMemoryDomain();
  const createFactCommand = (fact) => recordFacts("shop", [fact], "webhook");
  for (const command of [
    createFactCommand({ ...PAID, aliases: ["charge"] }),
    createFactCommand({ ...REFUND, id: "charge" }),
    markServed("shop", "charge"),
  ]) {
    const inserted = domain
      .planCommand(command)
      .uow.getChanges()
      .filter(({ table, before }) => table === "aliases" && !before);
    expect(inserted).toMatchObject([{ after: { id: "charge" } }]);
  }
});

test("delivers a payment that was set aside once referencePrefix is corrected", () => {
  const domain = createInMemoryDomain();
  domain.registerOrder();
  domain.config.sources.get("shop").referencePrefix = "typo-";
  domain.recordFacts({ ...PAID, ...BUYER });
  expect(domain.getRows("payments")).toMatchObject([{ setAside: "elsewhere", email: null }]);
  domain.config.sources.get("shop").referencePrefix = "or";
  domain.recordFacts({ ...PAID, ...BUYER });
  expect(domain.getRows("payments")).toMatchObject([{ order: "ord", email: "ann@example.org" }]);
});

test("removes the buyer when a payment is merged with another site's session", () => {
  const domain = createInMemoryDomain();
  domain.config.sources.get("shop").referencePrefix = "north-";
  domain.recordFacts(
    { id: "session", reference: "south-1" },
    { ...PAID, ...BUYER, reference: undefined, aliases: ["session"] },
  );
  expect(domain.getRows("payments")).toMatchObject([{ id: "pay", setAside: "elsewhere", email: null }]);
});

test("a later fact does not restore an erased buyer", () => {
  const domain = createInMemoryDomain();
  domain.recordFacts({ id: "session", status: "pending" });
  domain.getRows("payments")[0].details = { erased: true };
  domain.recordFacts({ ...PAID, ...BUYER, aliases: ["session"] });
  expect(domain.getRows("payments")).toMatchObject([{ id: "pay", email: null }]);
});

test("an empty reference does not conflict with a later one", () => {
  const domain = createInMemoryDomain();
  domain.registerOrder();
  domain.recordFacts({ ...PAID, reference: "" }, PAID);
  expect(domain.getRows("payments")).toMatchObject([{ order: "ord", reviews: [] }]);
});

test.each([
  [{ order: null }, { providerKeys: ["price"] }],
  [{ failure: "down", final: true }, { reference: "ord" }],
])("calls findOrder again after %j when a fact adds %j", (result, added) => {
  const domain = createInMemoryDomain({ findsOrders: true });
  domain.recordFacts({ ...PAID, reference: undefined });
  domain.executeCommand(finishFindOrder(domain.executeCommand(claimFindOrder("shop", "pay")), result));
  domain.recordFacts({ id: "pay", ...added });
  expect(domain.getRows("payments")).toMatchObject([{ dueAt: NOW, reviews: [] }]);
});

test("an offer registered while findOrder is failing does not wait for it", () => {
  const domain = createInMemoryDomain({ findsOrders: true });
  domain.recordFacts({ ...PAID, providerKeys: ["link"] });
  const terms = { amount: "50", currency: "EUR", destinations: ["default"] } as never;
  const offer = { merchant: "default", id: "pro", source: "shop", providerKey: "link", terms };
  domain.executeCommand(putOffer({ ...offer, validFrom: null, validUntil: null, origin: "api" }));
  domain.executeCommand(finishFindOrder(domain.executeCommand(claimFindOrder("shop", "pay")), { failure: "down" }));
  expect(domain.getRows("payments")).toMatchObject([{ order: "~shop:pay", dueAt: null }]);
});

test("holding an undated payment commits exclusively, so a concurrent order registration finds it", () => {
  const domain = createInMemoryDomain({ findsOrders: true });
  expect(
    domain.planCommand(recordFacts("shop", [{ ...PAID, paidAt: undefined } as never], "sweep")).uow.exclusive,
  ).toBe(true);
});

test("a resent event that can now be parsed closes the review of its first copy", () => {
  const domain = createInMemoryDomain();
  domain.registerOrder();
  for (const parseResult of [{ unreadable: "no status" }, { type: "paid", facts: [PAID as never] }]) {
    domain.executeCommand(
      receiveEvent({ source: "shop", body: Buffer.from("{}"), secretFingerprint: "s", parseResult }),
    );
  }
  expect(domain.getRows("events")).toMatchObject([{ status: "completed", paymentId: "pay" }]);
  expect(domain.getOpenReviews()).toEqual([]);
});

test("a refund that failed before delivery does not hide a smaller one after it", () => {
  const domain = createPaidDomain();
  const createRefundFact = (id, amount, state) => ({ id: "pay", reversals: [{ kind: "refund", id, amount, state }] });
  domain.recordFacts(createRefundFact("first", "30", "taken"), createRefundFact("first", "30", "undone"));
  domain.executeCommand(claimTask(domain.getRows("tasks")[0]));
  domain.recordFacts(createRefundFact("second", "10", "taken"));
  expect(domain.getRows("tasks")[1]).toMatchObject({
    type: "order.refunded",
    message: { reversal: { amount: "10.00" } },
  });
});

test("a payment for a registered order takes one round trip and writes no fingerprint", () => {
  const domain = createInMemoryDomain();
  domain.registerOrder();
  const { uow, loads } = domain.planCommand(
    recordFacts("shop", [{ ...PAID, providerKeys: ["link"] } as never], "webhook"),
  );
  expect(loads.filter((lookups) => lookups.some((name) => name !== "destination"))).toHaveLength(1);
  expect(uow.getChanges().map(({ table }) => table)).toEqual(["orders", "tasks", "payments"]);
});

test("every attribute of a placeholder reaches the message, in a fixed key order", () => {
  const attributes: Required<PaymentAttributes> = {
    customer: { email: "ann@example.org", name: "Ann" },
    quantity: 2,
    subscription: "sub_1",
    period: { start: "2027-01-01T00:00:00.000Z", end: "2027-02-01T00:00:00.000Z" },
    renewal: true,
  };
  const domain = createInMemoryDomain();
  domain.recordFacts({ id: "invoice", ...attributes }, { ...PAID, aliases: ["invoice"], renewal: false });
  const message = toMessagePayment(domain.getRows("payments")[0]);
  expect(Object.entries(message).slice(-5)).toEqual(Object.entries(attributes));
});
