import { formatAmount } from "../../domain/money/amount.js";
import type { Sample, SignedRequest, SourceSettings } from "../provider.js";
import { createJsonRequest } from "../shared/sample.js";
import { computeHmacSha256 } from "../shared/signature.js";
import { SIGNATURE_HEADER } from "./verify.js";

const STATUSES = { succeeded: "paid", pending: "pending", failed: "failed" } as const;

export function signEvent(sample: Sample, source: SourceSettings, now: number, metadataKey?: string): SignedRequest {
  const { currency, reference = null } = sample;
  const id = `tr_${sample.id}`;
  const status = STATUSES[sample.status];
  const time = new Date(sample.paidAt).toISOString();
  const entity = {
    resource: "payment",
    id,
    mode: source.mode,
    profileId: source.account ?? "pfl_sample",
    status,
    amount: { currency, value: formatAmount(sample.amount, currency) },
    metadata: metadataKey === undefined ? reference : { [metadataKey]: reference },
    createdAt: time,
    paidAt: status === "paid" ? time : undefined,
  };
  const event = {
    resource: "event",
    id: `event_${sample.id}${status}`,
    type: `payment.${status}`,
    entityId: id,
    createdAt: new Date(now).toISOString(),
    _embedded: { entity },
  };
  const body = Buffer.from(JSON.stringify(event));
  const signature = `sha256=${computeHmacSha256(source.secrets[0] as string, body).toString("hex")}`;
  return createJsonRequest(id, body, { [SIGNATURE_HEADER]: signature });
}

export function signClassic(sample: Sample): SignedRequest {
  const id = `tr_${sample.id}`;
  return {
    headers: { "content-type": "application/x-www-form-urlencoded" },
    query: "",
    body: Buffer.from(`id=${id}`),
    paymentId: id,
    caveat: `Mollie's classic webhook only names a payment. Unless the source's API knows ${id}, the call is dropped.`,
  };
}
