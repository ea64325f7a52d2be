import { randomUUID } from "node:crypto";
import type { Sample, SignedRequest, SourceSettings } from "../provider.js";
import { computeSignature } from "./verify.js";

export function signSample({ id }: Sample, { secrets, mode }: SourceSettings, now: number): SignedRequest {
  const manifest = { id, requestId: randomUUID(), ts: String(Math.floor(now / 1000)) };
  const notification = {
    type: "payment",
    action: "payment.updated",
    api_version: "v1",
    live_mode: mode === "live",
    date_created: new Date(now).toISOString(),
    data: { id },
  };
  return {
    headers: {
      "content-type": "application/json",
      "x-request-id": manifest.requestId,
      "x-signature": `ts=${manifest.ts},v1=${computeSignature(manifest, secrets[0] as string).toString("hex")}`,
    },
    query: String(new URLSearchParams({ "data.id": id, type: "payment" })),
    body: Buffer.from(JSON.stringify(notification)),
    paymentId: id,
    caveat: `A Mercado Pago notification only names a payment. Unless the source's API knows ${id}, it ends in a lookup_failed review.`,
  };
}
