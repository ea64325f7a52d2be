import { hash } from "node:crypto";
import { type Sample, type SignedRequest, UnsupportedSampleError } from "../provider.js";
import { createJsonRequest, writeMinorUnits } from "../shared/sample.js";
import { computeSignature, SIGNATURE_HEADER } from "./verify.js";

const ID_LENGTH = 26;
const STATUSES = { succeeded: "completed", pending: "ready", failed: "canceled" };

export function signSample(sample: Sample, metadataKey: string, secret: string, now: number): SignedRequest {
  const { currency: currency_code, providerKey, reference } = sample;
  const total = writeMinorUnits(sample);
  if (sample.id.length > ID_LENGTH)
    throw new UnsupportedSampleError(`id has ${sample.id.length} digits, but a Paddle id has at most ${ID_LENGTH}.`);
  const time = new Date(sample.paidAt).toISOString();
  const isPaid = sample.status === "succeeded";
  const balance = isPaid ? "0" : total;
  const price = { id: providerKey, unit_price: { amount: total, currency_code }, quantity: { minimum: 1, maximum: 1 } };
  const totals = { subtotal: total, discount: "0", tax: "0", total, credit: "0", grand_total: total, balance };
  const data = {
    id: `txn_${sample.id.padStart(ID_LENGTH, "0")}`,
    status: STATUSES[sample.status],
    origin: "web",
    collection_mode: "automatic",
    currency_code,
    custom_data: reference === undefined ? null : { [metadataKey]: reference },
    subscription_id: null,
    items: providerKey ? [{ price, quantity: 1 }] : [],
    details: { totals: { ...totals, currency_code }, tax_rates_used: [], line_items: [] },
    payments: isPaid ? [{ amount: total, status: "captured", created_at: time, captured_at: time }] : [],
    created_at: time,
    updated_at: time,
  };
  const eventId = hash("sha256", JSON.stringify(data)).slice(0, ID_LENGTH);
  const event = {
    event_id: `evt_${eventId}`,
    event_type: `transaction.${data.status}`,
    occurred_at: time,
    notification_id: `ntf_${eventId}`,
    data,
  };
  const body = Buffer.from(JSON.stringify(event));
  const timestamp = String(Math.floor(now / 1000));
  const signature = `ts=${timestamp};h1=${computeSignature(timestamp, body, secret).toString("hex")}`;
  return createJsonRequest(data.id, body, { [SIGNATURE_HEADER]: signature });
}
