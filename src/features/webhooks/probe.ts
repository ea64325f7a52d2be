// A probe never carries a provider's signature. If a proxy drops its header, or it is replayed, every adapter rejects
// it, so it cannot become a payment.
import { createHmac, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import type { Source } from "../../config/sources.js";
import type { WebhookRequest } from "../../providers/provider.js";
import { PaidOnceError } from "../../util/errors.js";
import { computeDigest } from "../../util/keys.js";

export const PROBE_HEADER = "paidonce-probe";
/** The placeholder value of each header that the provider would send. */
export const PROBE_VALUE = "probe";

/** The request as the server received it. */
export const probeReceiptSchema = z.object({
  nonce: z.string(),
  bodyDigest: z.string(),
  bodyBytes: z.number(),
  query: z.string(),
  headers: z.array(z.string()),
  now: z.number(),
});
export type ProbeReceipt = z.output<typeof probeReceiptSchema>;

/**
 * The key covers all of the source's secrets, which detects a server that missed a rotation. The body is not signed, so
 * that an altered body is reported as such and not as a wrong secret.
 */
function computeProbeMac({ name, fingerprints }: Source, nonce: string): string {
  return createHmac("sha256", `${name} ${fingerprints.toSorted()}`).update(nonce).digest("hex");
}

export const signProbe = (source: Source, nonce: string): string => `${nonce}.${computeProbeMac(source, nonce)}`;

/** Returns undefined if the request is not a probe. Stores and counts nothing. */
export function createProbeReceipt(source: Source, request: WebhookRequest, now: number): ProbeReceipt | undefined {
  const { headers, query, body } = request;
  const header = headers[PROBE_HEADER];
  if (header === undefined) return undefined;
  const [, nonce, signature] = /^([\da-f]{32})\.([\da-f]{64})$/.exec(header) ?? [];
  if (!nonce || !signature || !timingSafeEqual(Buffer.from(signature), Buffer.from(computeProbeMac(source, nonce))))
    throw new PaidOnceError("unauthorized", "The probe was not signed with this source's secrets.");
  const receivedHeaders = Object.keys(headers).filter((name) => headers[name] === PROBE_VALUE);
  return { nonce, bodyDigest: computeDigest(body), bodyBytes: body.length, query, headers: receivedHeaders, now };
}
