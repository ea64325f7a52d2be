import type { VerificationResult, WebhookRequest } from "../provider.js";
import {
  checkTimestamp,
  computeHmacSha256,
  matchSecret,
  SIGNATURE_MALFORMED,
  SIGNATURE_MISSING,
} from "../shared/signature.js";

export const SIGNATURE_HEADER = "stripe-signature";
const TOLERANCE_MS = 300_000;
const TIMESTAMP_ITEM = /^t=\d{1,12}$/;
const SIGNATURE_ITEM = /^v1=[0-9a-f]{64}$/;

/** The key is the whole secret as text: `whsec_` is not stripped and nothing is decoded. */
export function computeSignature(time: string, body: Buffer, secret: string): Buffer {
  return computeHmacSha256(secret, body, `${time}.`);
}

/** While a secret is rolled there is one `v1` for each. Other items (`v0`, diagnostics) are skipped. */
export function verifyRequest({ headers, body }: WebhookRequest, secrets: string[], now: number): VerificationResult {
  const header = headers[SIGNATURE_HEADER];
  if (!header) return SIGNATURE_MISSING;
  const items = header.split(",");
  const time = items.find((item) => TIMESTAMP_ITEM.test(item))?.slice(2);
  const signatures = items.filter((item) => SIGNATURE_ITEM.test(item)).map((item) => Buffer.from(item.slice(3), "hex"));
  if (time === undefined || signatures.length === 0) return SIGNATURE_MALFORMED;
  const result = matchSecret(secrets, signatures, (secret) => computeSignature(time, body, secret));
  // Each retry has a new signature, so the tolerance applies to `t`. The event's `created` may be days old.
  return checkTimestamp(result, Number(time) * 1000, now, TOLERANCE_MS);
}
