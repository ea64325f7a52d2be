import HmacValidator from "@adyen/api-library/lib/src/utils/hmacValidator.js";
import { adyen } from "../../../../src/providers/adyen/index.js";
import { createAdapter as adaptAny } from "../adapter.js";

export const KEY = "A1".repeat(32);
export const ACCOUNT = "ExampleShopES";
export const PAYMENT = "ZX81QK55TT20AB01";

/** Adyen's own signer. */
export const sdkValidator = new (HmacValidator.default ?? HmacValidator)();

export const createAdyenAdapter = (options = {}) =>
  adaptAny(adyen, { secrets: [KEY], account: ACCOUNT, capture: "automatic", ...options });

export function createItem(changes: Record<string, unknown> = {}, key = KEY) {
  const fields = {
    pspReference: PAYMENT,
    merchantAccountCode: ACCOUNT,
    merchantReference: "shop:1042",
    amount: { value: 2599, currency: "EUR" },
    eventCode: "AUTHORISATION",
    success: "true",
    eventDate: "2026-03-14T10:30:00+01:00",
    paymentMethod: "visa",
    operations: ["CANCEL", "CAPTURE", "REFUND"],
    ...changes,
  };
  return { ...fields, additionalData: { hmacSignature: sdkValidator.calculateHmac(fields, key) } };
}

/** An item about `PAYMENT` with an id of its own, and a reference that is not the order's. */
export const createModification = (eventCode: string, pspReference: string, value = 2599, changes = {}) =>
  createItem({
    eventCode,
    pspReference,
    originalReference: PAYMENT,
    merchantReference: "back-office",
    amount: { value, currency: "EUR" },
    ...changes,
  });

export function createNotification(...items: unknown[]) {
  const notificationItems = items.map((NotificationRequestItem) => ({ NotificationRequestItem }));
  const body = Buffer.from(JSON.stringify({ live: "true", notificationItems }));
  return { headers: { "content-type": "application/json" }, query: "", body };
}

export const getItems = ({ body }: { body: Buffer }) =>
  JSON.parse(String(body)).notificationItems.map((entry) => entry.NotificationRequestItem);
