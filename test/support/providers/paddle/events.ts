import { createHash, createHmac } from "node:crypto";
import { paddle } from "../../../../src/providers/paddle/index.js";
import { createAdapter as adaptAny } from "../adapter.js";

export const SECRET = "pdl_ntfset_example_secret";
export const PAID_AT = "2026-03-14T09:30:00.123456Z";

export const createId = (prefix: string, n: number | string) => `${prefix}_${String(n).padStart(26, "0")}`;

export const createPaddleAdapter = (options = {}, tools = {}) =>
  adaptAny(paddle, { secrets: [SECRET], ...options }, tools);

/** 20.00 EUR and 4.20 of tax, paid at `at`. */
export const createTransaction = (changes: Record<string, unknown> = {}, at = PAID_AT) => ({
  id: createId("txn", 1),
  status: "completed",
  origin: "web",
  currency_code: "EUR",
  custom_data: { reference: "ord-1042" },
  subscription_id: null,
  items: [{ price: { id: "pri_pro" }, quantity: 1, proration: null }],
  details: { totals: { subtotal: "2000", discount: "0", tax: "420", total: "2420", grand_total: "2420" } },
  payments: [
    { status: "captured", captured_at: at },
    { status: "error", captured_at: null },
  ],
  created_at: at,
  updated_at: at,
  ...changes,
});

export const createAdjustment = (changes: Record<string, unknown> = {}, at = PAID_AT) => ({
  id: createId("adj", 1),
  action: "refund",
  status: "approved",
  transaction_id: createId("txn", 1),
  currency_code: "EUR",
  totals: { total: "605" },
  created_at: at,
  updated_at: at,
  ...changes,
});

export function signEvent(event_type: string, data: object, now = Date.parse(PAID_AT), secret = SECRET) {
  const id = createHash("sha256")
    .update(JSON.stringify([event_type, data]))
    .digest("hex")
    .slice(0, 26);
  const body = JSON.stringify({
    event_id: `evt_${id}`,
    event_type,
    occurred_at: PAID_AT,
    notification_id: `ntf_${id}`,
    data,
  });
  const ts = Math.floor(now / 1000);
  const h1 = createHmac("sha256", secret).update(`${ts}:${body}`).digest("hex");
  const headers = { "content-type": "application/json", "paddle-signature": `ts=${ts};h1=${h1}` };
  return { headers, query: "", body: Buffer.from(body) };
}
