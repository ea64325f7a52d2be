import type { VerificationResult, WebhookRequest } from "../provider.js";
import {
  computeHmacSha256,
  getHeaderItems,
  matchHexSignatures,
  SIGNATURE_MALFORMED,
  SIGNATURE_MISSING,
} from "../shared/signature.js";

/** The signed fields. A field that was not sent is an empty string. */
type Manifest = { id: string; requestId: string; ts: string };

export function computeSignature({ id, requestId, ts }: Manifest, secret: string): Buffer {
  return computeHmacSha256(secret, `${id && `id:${id};`}${requestId && `request-id:${requestId};`}ts:${ts};`);
}

/** The age of `ts` is not checked: its unit is uncertain, and a retry may reuse it. A replay only repeats a fetch. */
export function verifyRequest({ headers, query }: WebhookRequest, secrets: readonly string[]): VerificationResult {
  const header = headers["x-signature"];
  if (!header) return SIGNATURE_MISSING;
  const items = header.replaceAll(" ", "");
  const ts = getHeaderItems(items, "ts=", ",").find((item) => /^\d{1,20}$/.test(item));
  const signatures = getHeaderItems(items, "v1=", ",");
  const received = new URLSearchParams(query).get("data.id")?.trim() ?? "";
  // An id containing ";" could reproduce the prefix of another manifest.
  if (!ts || received.includes(";")) return SIGNATURE_MALFORMED;
  const requestId = headers["x-request-id"]?.trim() ?? "";
  const verifyManifest = (id: string): VerificationResult => {
    const signed = { id, requestId, ts };
    const result = matchHexSignatures(signatures, secrets, (secret) => computeSignature(signed, secret));
    return result.ok ? { ...result, signed } : result;
  };
  const result = verifyManifest(received);
  // Mercado Pago's SDKs differ on whether an id with letters is signed in lower case.
  return result.ok || received === received.toLowerCase() ? result : verifyManifest(received.toLowerCase());
}
