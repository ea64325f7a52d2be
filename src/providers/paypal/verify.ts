import { type KeyObject, verify as verifyRsa } from "node:crypto";
import { crc32 } from "node:zlib";
import type { VerificationResult, WebhookRequest } from "../provider.js";
import { SIGNATURE_MALFORMED, SIGNATURE_MISSING, SIGNATURE_WRONG } from "../shared/signature.js";

export const ALGORITHM = "SHA256withRSA";
// RSA signatures of 2048 to 4096 bits.
const SIGNATURE = /^[A-Za-z0-9+/]{342,683}={0,2}$/;

export function getSignedText(transmissionId: string, time: string, webhookId: string, body: Buffer): Buffer {
  return Buffer.from(`${transmissionId}|${time}|${webhookId}|${crc32(body)}`);
}

/** The age of the signed time is not checked: PayPal retries for three days, and may reuse the first timestamp. */
export async function verifyRequest(
  { headers, body }: WebhookRequest,
  webhookIds: readonly string[],
  findKey: (certificateUrl: string) => Promise<KeyObject | undefined>,
): Promise<VerificationResult> {
  const signature = headers["paypal-transmission-sig"];
  const id = headers["paypal-transmission-id"];
  const time = headers["paypal-transmission-time"];
  const url = headers["paypal-cert-url"];
  if (!signature) return SIGNATURE_MISSING;
  if (!id || !time || !url || headers["paypal-auth-algo"] !== ALGORITHM || !SIGNATURE.test(signature))
    return SIGNATURE_MALFORMED;
  const key = await findKey(url);
  if (!key) return SIGNATURE_WRONG;
  const bytes = Buffer.from(signature, "base64");
  const secretIndex = webhookIds.findIndex((webhookId) =>
    verifyRsa("sha256", getSignedText(id, time, webhookId, body), key, bytes),
  );
  return secretIndex < 0 ? SIGNATURE_WRONG : { ok: true, secret: secretIndex };
}
