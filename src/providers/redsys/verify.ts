import { createCipheriv, createHmac } from "node:crypto";
import { z } from "zod";
import { PayloadParseError, type VerificationResult, type WebhookRequest } from "../provider.js";
import { parsePayload, readJson } from "../shared/payload.js";
import { matchSecret, SIGNATURE_MALFORMED, SIGNATURE_MISSING } from "../shared/signature.js";

export const VERSIONS = ["HMAC_SHA256_V1", "HMAC_SHA512_V1", "HMAC_SHA512_V2"] as const;
export type Version = (typeof VERSIONS)[number];

// More lenient than Redsys's "four digits first", since a rejected notification is not retried. Never empty: under
// HMAC_SHA256_V1 an empty order number derives an empty key from any secret.
export const ORDER_NUMBER = /^[\w-]{4,12}$/;
export const SHA512_KEY_LENGTH = 16;

const SIGNATURE = /^(?:[\w+/-]{43}=?|[\w+/-]{86}(?:==)?)$/;

// The payment form is signed in the same way and the buyer sees it, but it names its order `DS_MERCHANT_ORDER`.
const orderNumberSchema = z.object({ Ds_Order: z.string().regex(ORDER_NUMBER) });

interface Form {
  version: string;
  /** Still in Base64, as it is signed. */
  parameters: string;
  signature: string;
}

export function readForm(body: Buffer): Form {
  const form = new URLSearchParams(body.toString());
  // Base64 has no spaces: each one was a "+" that the sender did not escape.
  const getField = (name: string): string => (form.get(name) ?? "").replaceAll(" ", "+");
  return {
    version: getField("Ds_SignatureVersion"),
    parameters: getField("Ds_MerchantParameters"),
    signature: getField("Ds_Signature"),
  };
}

export const decodeParameters = (parameters: string): unknown => readJson(Buffer.from(parameters, "base64").toString());

/** Each order has its own key: the order, encrypted with the terminal's secret. */
export function computeSignature(version: Version, secret: string, order: string, parameters: string): Buffer {
  if (version === "HMAC_SHA256_V1") {
    const cipher = createCipheriv("des-ede3-cbc", Buffer.from(secret, "base64"), Buffer.alloc(8)).setAutoPadding(false);
    const key = cipher.update(order.padEnd(Math.ceil(order.length / 8) * 8, "\0"));
    return createHmac("sha256", key).update(parameters).digest();
  }
  const cipher = createCipheriv("aes-128-cbc", secret.slice(0, SHA512_KEY_LENGTH), Buffer.alloc(16));
  const key = Buffer.concat([cipher.update(order), cipher.final()]).toString("base64");
  return createHmac("sha512", key).update(parameters).digest();
}

/** No timestamp is signed, and the buyer's browser may get the same fields. The payment's key deduplicates replays. */
export function verifyRequest({ body }: WebhookRequest, secrets: string[], versions: Version[]): VerificationResult {
  const { version, parameters, signature } = readForm(body);
  if (!signature) return SIGNATURE_MISSING;
  // The version is not signed, so only the source's own list may choose the algorithm.
  const allowedVersion = versions.find((candidate) => candidate === version);
  if (!allowedVersion || !SIGNATURE.test(signature)) return SIGNATURE_MALFORMED;
  const order = parseOrderNumber(parameters);
  if (!order) return SIGNATURE_MALFORMED;
  const signatures = [Buffer.from(signature, "base64")];
  return matchSecret(secrets, signatures, (secret) => computeSignature(allowedVersion, secret, order, parameters));
}

function parseOrderNumber(parameters: string): string | undefined {
  try {
    return parsePayload(orderNumberSchema, decodeParameters(parameters)).Ds_Order;
  } catch (error) {
    if (error instanceof PayloadParseError) return undefined;
    throw error;
  }
}
