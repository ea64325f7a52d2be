import type { VerificationResult, WebhookRequest } from "../provider.js";
import { computeHmacSha256, getHeaderItems, matchHexSignatures, SIGNATURE_MISSING } from "../shared/signature.js";

export const SIGNATURE_HEADER = "x-payrequest-signature";
export const SIGNATURE_PREFIX = "sha256=";

export function computeSignature(body: Buffer, secret: string): Buffer {
  return computeHmacSha256(secret, body);
}

/** No timestamp is signed, so a captured request stays valid. The payment's key deduplicates replays. */
export function verifyRequest({ headers, body }: WebhookRequest, secrets: readonly string[]): VerificationResult {
  const header = headers[SIGNATURE_HEADER];
  if (!header) return SIGNATURE_MISSING;
  return matchHexSignatures(getHeaderItems(header, SIGNATURE_PREFIX), secrets, (key) => computeSignature(body, key));
}
