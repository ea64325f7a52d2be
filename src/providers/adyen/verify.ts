import { z } from "zod";
import { PayloadParseError, type VerificationResult, type WebhookRequest } from "../provider.js";
import { idSchema, parsePayload, readJson } from "../shared/payload.js";
import { computeHmacSha256, matchSecret, SIGNATURE_MALFORMED, SIGNATURE_MISSING } from "../shared/signature.js";

const SIGNATURE = /^[A-Za-z0-9+/]{43}=$/;

// Fields are joined with ":" and not escaped. If two could contain a colon, text could be moved between them.
const signedFieldSchema = z
  .string()
  .regex(/^[^:]*$/)
  .nullish();

/** The eight signed fields, the signature, and the unsigned `operations`. Other unsigned fields are never parsed. */
const itemSchema = z.object({
  pspReference: signedFieldSchema,
  originalReference: signedFieldSchema,
  merchantAccountCode: signedFieldSchema,
  merchantReference: z.string().nullish(),
  amount: z
    .object({ value: idSchema.pipe(z.string().regex(/^-?\d+$/)).nullish(), currency: signedFieldSchema })
    .nullish(),
  eventCode: signedFieldSchema,
  success: signedFieldSchema,
  additionalData: z.object({ hmacSignature: z.string().nullish() }).nullish(),
  operations: z.array(z.unknown()).optional().catch(undefined),
});
export type NotificationItem = z.output<typeof itemSchema>;

const notificationSchema = z.object({
  notificationItems: z.array(z.object({ NotificationRequestItem: z.unknown() })).min(1),
});

export function readItems(body: Buffer): NotificationItem[] {
  const { notificationItems } = parsePayload(notificationSchema, readJson(body));
  return notificationItems.map(({ NotificationRequestItem }) => parsePayload(itemSchema, NotificationRequestItem));
}

/** `join` writes an absent or null field as empty text, as Adyen does. */
export function getSignedText(item: NotificationItem): string {
  const { pspReference, originalReference, merchantAccountCode, merchantReference, amount, eventCode, success } = item;
  const ids = [pspReference, originalReference, merchantAccountCode, merchantReference];
  return [...ids, amount?.value, amount?.currency, eventCode, success].join(":");
}

export function computeSignature(item: NotificationItem, key: Buffer): Buffer {
  return computeHmacSha256(key, getSignedText(item));
}

/** Each item has its own signature, and all must be valid. No timestamp is signed. */
export function verifyRequest({ body }: WebhookRequest, keys: readonly Buffer[]): VerificationResult {
  let result: VerificationResult = SIGNATURE_MALFORMED;
  try {
    for (const item of readItems(body)) {
      result = verifyItem(item, keys);
      if (!result.ok) break;
    }
  } catch (error) {
    if (!(error instanceof PayloadParseError)) throw error;
  }
  return result;
}

function verifyItem(item: NotificationItem, keys: readonly Buffer[]): VerificationResult {
  const signature = item.additionalData?.hmacSignature;
  if (!signature) return SIGNATURE_MISSING;
  if (!SIGNATURE.test(signature)) return SIGNATURE_MALFORMED;
  return matchSecret(keys, [Buffer.from(signature, "base64")], (key) => computeSignature(item, key));
}
