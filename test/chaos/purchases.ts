// The workload. Payment ids are consecutive integers from 1, and the id determines the kind of purchase.
import { createHmac } from "node:crypto";
import { buildRequest } from "../../bench/harness/raw-http.ts";

export const PROVIDER_SECRET = "a made-up secret for the chaos run";
export const API_KEY = "a-made-up-key-for-the-chaos-run";
export const TERMS = { amount: "1.00", currency: "EUR" };
export const WALLET = "shared";
export const DESTINATION_TIMEOUT_MS = 2000;

/** The payment links, numbered from 1. Each except `credit` has a destination with that name and guarantee. */
export const OFFERS = ["idempotent", "verify", "manual", "transactional", "credit"];

/** A `registered` purchase pays an order that is registered concurrently with its webhook. */
export function getPurchaseKind(id) {
  if (id % 50 === 0) return "transactional";
  if (id % 50 === 1) return "registered";
  return ["idempotent", "verify", "manual", "credit"][id % 4];
}

export const getReference = (id) => (getPurchaseKind(id) === "registered" ? `ord-${id}` : `~shop:${id}`);

/** Builds a PayRequest webhook. Each copy has its own timestamp, so only the payment id identifies a duplicate. */
export function buildWebhookRequest(id, secret = PROVIDER_SECRET) {
  const linkId = OFFERS.indexOf(getPurchaseKind(id)) + 1;
  const data = { id, ...TERMS, description: linkId ? "" : getReference(id), payment_link_id: linkId || null };
  const body = JSON.stringify({ event: "payment.succeeded", timestamp: new Date().toISOString(), data });
  const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  return buildRequest("POST", "/webhooks/shop", { "x-payrequest-signature": signature }, body);
}

export function buildOrderRequest(id) {
  const body = JSON.stringify({ ...TERMS, destinations: ["idempotent"] });
  return buildRequest("PUT", `/v1/orders/${getReference(id)}`, { authorization: `Bearer ${API_KEY}` }, body);
}
