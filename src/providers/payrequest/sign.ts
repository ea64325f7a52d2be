import { isInteger, LosslessNumber, stringify } from "lossless-json";
import { formatAmount } from "../../domain/money/amount.js";
import { type Sample, type SignedRequest, UnsupportedSampleError } from "../provider.js";
import { createJsonRequest } from "../shared/sample.js";
import { computeSignature, SIGNATURE_HEADER, SIGNATURE_PREFIX } from "./verify.js";

const toJsonId = (id: string): LosslessNumber | string =>
  isInteger(id) && !id.startsWith("0") ? new LosslessNumber(id) : id;

export function signSample(sample: Sample, secret: string, now: number): SignedRequest {
  if (sample.status !== "succeeded")
    throw new UnsupportedSampleError("PayRequest sends webhooks only for payments that succeeded.");
  const event = {
    event: "payment.succeeded",
    timestamp: new Date(now).toISOString(),
    data: {
      id: toJsonId(sample.id),
      amount: new LosslessNumber(formatAmount(sample.amount, sample.currency)),
      currency: sample.currency,
      description: sample.reference ?? "",
      payment_link_id: sample.providerKey ? toJsonId(sample.providerKey) : null,
      payment_method: "ideal",
      reference: `tr_${sample.id}`,
      paid_at: new Date(sample.paidAt).toISOString(),
      customer: sample.email ? { id: 1, name: "Test Buyer", email: sample.email } : null,
    },
  };
  const body = Buffer.from(stringify(event) as string);
  const signature = SIGNATURE_PREFIX + computeSignature(body, secret).toString("hex");
  return createJsonRequest(sample.id, body, { [SIGNATURE_HEADER]: signature });
}
