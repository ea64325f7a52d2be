import { createHmac, timingSafeEqual } from "node:crypto";
import type { Rejected, VerificationResult } from "../provider.js";

export const SIGNATURE_MISSING: Rejected = { ok: false, reason: "signature_missing" };
export const SIGNATURE_MALFORMED: Rejected = { ok: false, reason: "signature_malformed" };
export const SIGNATURE_WRONG: Rejected = { ok: false, reason: "signature_wrong" };

export function computeHmacSha256(secret: string | Buffer, content: string | Buffer, prefix = ""): Buffer {
  const hmac = createHmac("sha256", secret);
  return (prefix ? hmac.update(prefix) : hmac).update(content).digest();
}

/** Splits `header` at `separator`, and returns the values of the items that start with `prefix`. */
export function getHeaderItems(header: string, prefix: string, separator?: string): string[] {
  return (separator ? header.split(separator) : [header])
    .map((item) => item.trim())
    .filter((item) => item.startsWith(prefix))
    .map((item) => item.slice(prefix.length));
}

/** Accepts if any of `signatures` equals the signature computed with any of `secrets`. */
export function matchSecret<Secret>(
  secrets: readonly Secret[],
  signatures: readonly Buffer[],
  computeSignature: (secret: Secret) => Buffer,
): VerificationResult {
  const secretIndex = secrets.findIndex((candidate) => {
    const expected = computeSignature(candidate);
    // `timingSafeEqual` throws on unequal lengths.
    return signatures.some((signature) => signature.length === expected.length && timingSafeEqual(signature, expected));
  });
  return secretIndex < 0 ? SIGNATURE_WRONG : { ok: true, secret: secretIndex };
}

/** Like `matchSecret`, for the `items` that are hex SHA-256 digests. The signature is malformed if none is. */
export function matchHexSignatures(
  items: string[],
  secrets: readonly string[],
  computeSignature: (secret: string) => Buffer,
): VerificationResult {
  const signatures = items.filter((item) => /^[0-9a-fA-F]{64}$/.test(item)).map((item) => Buffer.from(item, "hex"));
  return signatures.length === 0 ? SIGNATURE_MALFORMED : matchSecret(secrets, signatures, computeSignature);
}

/** Rejects a `signedAt` further than `toleranceMs` from `now`. Skew is reported only for a valid signature. */
export function checkTimestamp(
  result: VerificationResult,
  signedAt: number,
  now: number,
  toleranceMs: number,
): VerificationResult {
  if (!result.ok || Math.abs(now - signedAt) <= toleranceMs) return result;
  return { ok: false, reason: "clock_skew", skewSeconds: Math.round((now - signedAt) / 1000) };
}
