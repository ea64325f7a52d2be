import type { VerificationResult, WebhookRequest } from "../provider.js";
import { isoTimeSchema } from "../shared/payload.js";
import {
  checkTimestamp,
  getHeaderItems,
  matchSecret,
  SIGNATURE_MALFORMED,
  SIGNATURE_MISSING,
} from "../shared/signature.js";
import { computeSignature, type Scheme } from "./scheme.js";

const DIGEST_BYTES = { sha1: 20, sha256: 32, sha384: 48, sha512: 64 };

/** Nonces are not stored: a retry after a failed commit may reuse one, and the payment's key deduplicates replays. */
export function verifyRequest(
  scheme: Scheme,
  { headers, body }: WebhookRequest,
  now: number,
  toleranceMs: number,
): VerificationResult {
  const header = headers[scheme.header];
  const timeHeader = scheme.timestamp && headers[scheme.timestamp.header];
  if (!header || (scheme.timestamp && !timeHeader) || scheme.signedHeaders.some((name) => !headers[name]))
    return SIGNATURE_MISSING;
  // In "nonce.body", a prefix of a captured body could be moved into the nonce without invalidating the signature. Any
  // such prefix contains a quotation mark.
  if (scheme.signedHeaders.some((name) => headers[name]?.includes('"'))) return SIGNATURE_MALFORMED;

  const items = getHeaderItems(header, scheme.prefix, scheme.separator);
  const signatures = items.flatMap((text) => decodeSignature(text, scheme) ?? []);
  if (signatures.length === 0) return SIGNATURE_MALFORMED;
  const matchSignature = (timestamp: string): VerificationResult =>
    matchSecret(scheme.keys, signatures, (key) => computeSignature(scheme, key, { headers, timestamp, body }));
  if (!scheme.timestamp) return matchSignature("");

  const separator = scheme.timestamp.header === scheme.header ? scheme.separator : undefined;
  const [timestamp = "", duplicate] = getHeaderItems(timeHeader as string, scheme.timestamp.prefix, separator);
  const signedAt = parseTimestamp(timestamp, scheme.timestamp.unit);
  if (signedAt === undefined || duplicate !== undefined) return SIGNATURE_MALFORMED;
  return checkTimestamp(matchSignature(timestamp), signedAt, now, toleranceMs);
}

/** `Buffer.from` skips invalid characters, so `text` must survive a round trip. */
function decodeSignature(text: string, { encoding, hash }: Scheme): Buffer | undefined {
  const bytes = Buffer.from(text, encoding);
  const normalizeText = (encoded: string): string =>
    encoding === "hex" ? encoded.toLowerCase() : encoded.replace(/={1,2}$/, "");
  if (bytes.length !== DIGEST_BYTES[hash]) return undefined;
  return normalizeText(bytes.toString(encoding)) === normalizeText(text) ? bytes : undefined;
}

function parseTimestamp(text: string, unit: "s" | "ms" | "iso"): number | undefined {
  if (unit === "iso") return isoTimeSchema.safeParse(text).data;
  return /^\d{1,15}$/.test(text) ? Number(text) * (unit === "s" ? 1000 : 1) : undefined;
}
