import type { VerificationResult, WebhookRequest } from "../provider.js";
import {
  checkTimestamp,
  computeHmacSha256,
  getHeaderItems,
  matchHexSignatures,
  SIGNATURE_MALFORMED,
  SIGNATURE_MISSING,
} from "../shared/signature.js";

export const SIGNATURE_HEADER = "paddle-signature";

export function computeSignature(timestamp: string, body: Buffer, secret: string): Buffer {
  return computeHmacSha256(secret, body, `${timestamp}:`);
}

/** The header is `ts=…;h1=…`, with one `h1` for each secret while Paddle rotates them. */
export function verifyRequest(
  request: WebhookRequest,
  secrets: readonly string[],
  now: number,
  toleranceMs: number,
): VerificationResult {
  const header = request.headers[SIGNATURE_HEADER];
  if (!header) return SIGNATURE_MISSING;
  const [timestamp, ...others] = getHeaderItems(header, "ts=", ";");
  const signatures = getHeaderItems(header, "h1=", ";");
  if (!timestamp || !/^\d{1,12}$/.test(timestamp) || others.length > 0) return SIGNATURE_MALFORMED;
  const result = matchHexSignatures(signatures, secrets, (secret) => computeSignature(timestamp, request.body, secret));
  return checkTimestamp(result, Number(timestamp) * 1000, now, toleranceMs);
}
