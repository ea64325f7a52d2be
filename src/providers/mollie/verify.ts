import type { VerificationResult, WebhookRequest } from "../provider.js";
import { computeHmacSha256, matchHexSignatures, SIGNATURE_MALFORMED, SIGNATURE_MISSING } from "../shared/signature.js";

export const SIGNATURE_HEADER = "x-mollie-signature";
const CLASSIC_ID = /^([a-z]{2,8}_|ord_\d{1,3}\.)[A-Za-z0-9]{1,64}$/;
const MAX_CLASSIC_BYTES = 256;

/** No time is signed. While a secret rotates, Mollie sends the header twice, once for each secret. */
export function verifySigned({ headers, body }: WebhookRequest, secrets: readonly string[]): VerificationResult {
  const header = headers[SIGNATURE_HEADER];
  if (!header) return SIGNATURE_MISSING;
  const items = header.split(",").map((item) => item.trim().replace(/^sha256=/, ""));
  return matchHexSignatures(items, secrets, (secret) => computeHmacSha256(secret, body));
}

/** Returns the `id` form field of a classic webhook, if it has the format of a Mollie id. */
export function parseClassicId(body: Buffer): string | undefined {
  if (body.length > MAX_CLASSIC_BYTES) return undefined;
  const id = new URLSearchParams(body.toString().trim()).get("id") ?? "";
  return CLASSIC_ID.test(id) ? id : undefined;
}

/** Classic webhooks are unauthenticated, so only a short form with a well-formed id is accepted and stored. */
export function verifyClassic({ body }: WebhookRequest): VerificationResult {
  return parseClassicId(body) ? { ok: true } : SIGNATURE_MALFORMED;
}
