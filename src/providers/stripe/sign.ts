import { hash } from "node:crypto";
import { LosslessNumber, stringify } from "lossless-json";
import { type Sample, type SignedRequest, type SourceSettings, UnsupportedSampleError } from "../provider.js";
import { createJsonRequest, writeMinorUnits } from "../shared/sample.js";
import { getExponent } from "./amount.js";
import type { ReadSettings } from "./fields.js";
import { computeSignature, SIGNATURE_HEADER } from "./verify.js";

/** A Checkout session's event. The sample's `providerKey` becomes its Payment Link. */
export function signSample(sample: Sample, source: SourceSettings, settings: ReadSettings, now: number): SignedRequest {
  const { currency, reference, status } = sample;
  const { metadataKey } = settings;
  const digits = writeMinorUnits(sample, getExponent(currency));
  if (sample.network) throw new UnsupportedSampleError("Stripe's payments name no network.");
  const livemode = source.mode === "live";
  const sessionId = `cs_${source.mode}_${sample.id}`;
  const intentId = digits === "0" ? null : `pi_${sample.id}`;
  const paidStatus = intentId ? "paid" : "no_payment_required";
  const object = {
    id: sessionId,
    object: "checkout.session",
    livemode,
    mode: "payment",
    status: "complete",
    payment_status: status === "succeeded" ? paidStatus : "unpaid",
    payment_intent: intentId,
    payment_link: sample.providerKey ?? null,
    client_reference_id: metadataKey ? null : (reference ?? null),
    metadata: metadataKey && reference ? { [metadataKey]: reference } : {},
    amount_subtotal: new LosslessNumber(digits),
    amount_total: new LosslessNumber(digits),
    currency: currency.toLowerCase(),
    customer_details: sample.email ? { email: sample.email, name: "Test Buyer" } : null,
  };
  const type = status === "failed" ? "checkout.session.async_payment_failed" : "checkout.session.completed";
  const event = {
    // Deterministic, so that repeating a sample repeats the event.
    id: `evt_${hash("sha256", type + stringify(object)).slice(0, 24)}`,
    object: "event",
    account: source.account,
    api_version: "2025-09-30.clover",
    created: Math.floor(sample.paidAt / 1000),
    livemode,
    type,
    data: { object },
  };
  const body = Buffer.from(stringify(event) as string);
  const time = String(Math.floor(now / 1000));
  const signature = `t=${time},v1=${computeSignature(time, body, source.secrets[0] as string).toString("hex")}`;
  return createJsonRequest(intentId ?? sessionId, body, { [SIGNATURE_HEADER]: signature });
}
