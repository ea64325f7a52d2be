import { describeEventOrders } from "../../../support/providers/event-order-scenarios.js";
import { createNotification, SECRET } from "../../../support/providers/redsys/events.js";

const source = { provider: "redsys", secrets: [SECRET], account: "999008881", terminal: 1 };
const terms = { amount: "25.99" };
const createEvent =
  (Ds_TransactionType: string, Ds_Response: string, changes = {}) =>
  ({ reference }) =>
    createNotification({ Ds_Order: reference, Ds_TransactionType, Ds_Response, ...changes });
const paid = createEvent("0", "0000");
const createRefundEvent = (Ds_Amount: string, Ds_Hour = "10%3A00") => createEvent("3", "0900", { Ds_Amount, Ds_Hour });

describeEventOrders("Redsys", source, terms, [
  { name: "a decline, a payment and its replay", events: [createEvent("0", "0190"), paid, paid], credit: "25.99" },
  { name: "a hold alone", events: [createEvent("1", "0000")], order: "open" },
  { name: "a hold and its capture", events: [createEvent("1", "0000"), createEvent("2", "0900")], credit: "25.99" },
  { name: "a hold voided", events: [createEvent("1", "0000"), createEvent("9", "0400")], order: "open" },
  {
    name: "two equal refunds",
    events: [paid, createRefundEvent("500"), createRefundEvent("500", "10%3A05")],
    credit: "15.99",
  },
  { name: "a payment voided", events: [paid, createEvent("45", "0400")], order: "unpaid" },
  {
    name: "a refund voided",
    events: [paid, createRefundEvent("500"), createEvent("46", "0400", { Ds_Amount: "500", Ds_Hour: "11%3A00" })],
    credit: "20.99",
    reviews: ["reversal_undone"],
    accepted: "25.99",
  },
  {
    name: "an approval that we do not know",
    events: [createEvent("6", "0000")],
    order: "open",
    reviews: ["unverified_payment"],
  },
  {
    name: "an approved payment link",
    events: [createEvent("F", "0000")],
    order: "open",
    reviews: ["unverified_payment"],
  },
  {
    name: "a void of unknown type, after a payment",
    events: [paid, createEvent("47", "0400")],
    credit: "25.99",
    reviews: ["unreadable_event"],
  },
  {
    name: "a signed copy from last week",
    events: [createEvent("0", "0000", { Ds_Date: "26%2F12%2F2026" })],
    order: "open",
    reviews: ["unverified_payment"],
    accepted: "25.99",
  },
  { name: "another merchant", events: [createEvent("0", "0000", { Ds_MerchantCode: "999008882" })], order: "open" },
  { name: "another terminal", events: [createEvent("0", "0000", { Ds_Terminal: "002" })], order: "open" },
]);
