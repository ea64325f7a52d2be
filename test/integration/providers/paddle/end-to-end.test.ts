import { describeEventOrders } from "../../../support/providers/event-order-scenarios.js";
import {
  createAdjustment,
  createId,
  createTransaction,
  SECRET,
  signEvent,
} from "../../../support/providers/paddle/events.js";

const source = { provider: "paddle", secrets: [SECRET] };
const toIsoTime = (time: number) => new Date(time).toISOString();
const createTransactionEvent =
  (type: string, changes = {}, id = "") =>
  ({ reference, now }) => {
    const items = [{ price: { id: `pri_${reference}` }, quantity: 1 }];
    const data = { id: createId("txn", id + reference), custom_data: { reference }, items, ...changes };
    return signEvent(`transaction.${type}`, createTransaction(data, toIsoTime(now)), now);
  };
const createAdjustmentEvent =
  (id: string, changes = {}, afterMs = 0) =>
  ({ reference, now }) => {
    const data = { id: createId("adj", id + reference), transaction_id: createId("txn", reference), ...changes };
    return signEvent("adjustment.updated", createAdjustment(data, toIsoTime(now + afterMs)), now);
  };
const completed = createTransactionEvent("completed");
const whole = { totals: { total: "2420" } };
const chargeback = createAdjustmentEvent("c", { action: "chargeback", ...whole });
const won = createAdjustmentEvent("w", { action: "chargeback_reverse", ...whole }, 2000);
const createReversedEvent = (afterMs: number) =>
  createAdjustmentEvent("c", { action: "chargeback", status: "reversed", ...whole }, afterMs);
const createRenewalEvent = (id: string) =>
  createTransactionEvent("completed", { origin: "subscription_recurring" }, id);
const cheap = { details: { totals: { subtotal: "100", total: "121" } } };

describeEventOrders("Paddle", source, { amount: "20.00", compare: "subtotal" }, [
  {
    name: "a failed attempt, paid and completed",
    events: [
      createTransactionEvent("payment_failed", { status: "ready" }),
      createTransactionEvent("paid", { status: "paid" }),
      completed,
    ],
    credit: "24.20",
  },
  {
    name: "tax on exact terms",
    terms: { amount: "20.00" },
    events: [completed],
    order: "open",
    reviews: ["amount_mismatch"],
  },
  {
    name: "a cheap item with the order's reference",
    events: [createTransactionEvent("completed", cheap)],
    order: "open",
    reviews: ["amount_mismatch"],
  },
  {
    name: "a refund approved",
    events: [completed, createAdjustmentEvent("r", { status: "pending_approval" }), createAdjustmentEvent("r")],
    credit: "18.15",
  },
  {
    name: "a refund rejected",
    events: [
      completed,
      createAdjustmentEvent("r", { status: "pending_approval" }),
      createAdjustmentEvent("r", { status: "rejected" }),
    ],
    credit: "24.20",
  },
  { name: "a chargeback", events: [completed, chargeback], order: "unpaid" },
  {
    name: "a chargeback won, reported twice",
    events: [completed, chargeback, won],
    order: "unpaid",
    reviews: ["reversal_undone"],
    accepted: "24.20",
    afterwards: createReversedEvent(3000),
  },
  {
    name: "a second chargeback after a win",
    events: [completed, won, createAdjustmentEvent("d", { action: "chargeback", ...whole }, 9000)],
    order: "unpaid",
  },
  {
    name: "two renewals",
    offer: true,
    events: [completed, createRenewalEvent("a"), createRenewalEvent("b")],
    credit: "72.60",
  },
  {
    name: "a renewal does not pay the first order",
    events: [createRenewalEvent("a")],
    order: "open",
    reviews: ["unknown_reference"],
  },
]);
