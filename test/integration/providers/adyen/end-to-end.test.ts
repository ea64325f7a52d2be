import {
  ACCOUNT,
  createItem,
  createModification,
  createNotification,
  KEY,
} from "../../../support/providers/adyen/events.js";
import { describeEventOrders } from "../../../support/providers/event-order-scenarios.js";

const source = { provider: "adyen", secrets: [KEY], account: ACCOUNT };
const terms = { amount: "25.99" };
const createAuthorisation =
  (changes = {}, id = "P") =>
  ({ reference }) =>
    createNotification(createItem({ pspReference: id + reference, merchantReference: reference, ...changes }));
const createModificationEvent =
  (code: string, id: string, value = 2599, changes = {}) =>
  ({ reference }) =>
    createNotification(
      createModification(code, id + reference, value, { originalReference: `P${reference}`, ...changes }),
    );
const authorised = createAuthorisation();
const chargeback = createModificationEvent("CHARGEBACK", "D");
const reversed = createModificationEvent("CHARGEBACK_REVERSED", "D", 2599, { originalReference: undefined });
const IDEAL = { paymentMethod: "ideal", operations: ["REFUND"] };
const unverified = { order: "open" as const, reviews: ["unverified_payment"] };
const undone = { reviews: ["reversal_undone"], accepted: "25.99" };

describeEventOrders("Adyen with automatic capture", { ...source, capture: "automatic" }, terms, [
  {
    name: "a refusal and a success",
    events: [createAuthorisation({ success: "false" }, "X"), authorised],
    credit: "25.99",
  },
  { name: "another account", events: [createAuthorisation({ merchantAccountCode: "Other" })], order: "open" },
  {
    name: "two refunds",
    events: [authorised, createModificationEvent("REFUND", "R", 500), createModificationEvent("REFUND", "S", 500)],
    credit: "15.99",
  },
  {
    name: "a refund that failed",
    events: [
      authorised,
      createModificationEvent("REFUND", "R", 500),
      createModificationEvent("REFUND_FAILED", "R", 500),
    ],
    credit: "20.99",
    ...undone,
  },
  {
    name: "cancelled before a delayed capture",
    events: [authorised, createModificationEvent("CANCELLATION", "C")],
    order: "unpaid",
  },
  {
    name: "an inquiry",
    events: [authorised, createModificationEvent("REQUEST_FOR_INFORMATION", "D")],
    credit: "25.99",
  },
  { name: "a win that names only the dispute", events: [authorised, chargeback, reversed], order: "unpaid", ...undone },
  {
    name: "a second chargeback after a win",
    events: [
      authorised,
      chargeback,
      reversed,
      createModificationEvent("SECOND_CHARGEBACK", "D", 2599, { originalReference: undefined }),
    ],
    order: "unpaid",
  },
]);

describeEventOrders("Adyen with manual capture", { ...source, capture: "manual" }, terms, [
  { name: "authorised alone", events: [authorised], order: "open" },
  { name: "a method with no capture", events: [createAuthorisation(IDEAL)], ...unverified, accepted: "25.99" },
  {
    name: "an authorisation without operations",
    events: [createAuthorisation({ operations: undefined })],
    ...unverified,
    accepted: "25.99",
  },
  {
    name: "captured although none was offered",
    events: [createAuthorisation(IDEAL), createModificationEvent("CAPTURE", "C")],
    credit: "25.99",
  },
  { name: "captured", events: [authorised, createModificationEvent("CAPTURE", "C")], credit: "25.99" },
  {
    name: "a capture refused",
    events: [authorised, createModificationEvent("CAPTURE", "C", 2599, { success: "false" })],
    order: "open",
  },
  {
    name: "a capture that failed",
    events: [authorised, createModificationEvent("CAPTURE", "C"), createModificationEvent("CAPTURE_FAILED", "C")],
    order: "unpaid",
  },
  {
    name: "two captures and a refund of one",
    terms: { amount: "90.00" },
    events: [
      createModificationEvent("CAPTURE", "C", 4500),
      createModificationEvent("CAPTURE", "D", 4500),
      createModificationEvent("REFUND", "R", 4500),
    ],
    order: "open",
    reviews: ["conflicting_facts"],
  },
  {
    name: "captured in part",
    events: [authorised, createModificationEvent("CAPTURE", "C", 2000), createModificationEvent("EXPIRE", "E", 599)],
    order: "open",
    reviews: ["amount_mismatch"],
  },
]);
