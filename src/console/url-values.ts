import { createCipheriv, createDecipheriv, createHmac } from "node:crypto";
import type { ApiKey } from "../api/index.js";
import { fromStoredText, toStoredText } from "../util/stored-text.js";
import { createFieldError } from "../validation/parse-input.js";

const ENCRYPTED_PREFIX = "~~enc.";
const IV_BYTES = 12;
const TAG_BYTES = 16;

const deriveBytes = (key: ApiKey, purpose: string): Buffer =>
  createHmac("sha256", key.digest).update(`paidonce console ${purpose}`).digest();

/**
 * Encodes a query value of a console link. A URL cannot hold a lone surrogate, and replacing one could open another
 * buyer's order, so they are escaped as in storage. A value with "@" is encrypted under the API key, so that no e-mail
 * address reaches an access log or the browser's history. The IV derives from the value, so links are deterministic.
 */
export function encodeUrlValue(key: ApiKey, value: string): string {
  const text = toStoredText(value);
  if (!text.includes("@") && !text.startsWith(ENCRYPTED_PREFIX)) return text;
  const iv = deriveBytes(key, `url iv ${text}`).subarray(0, IV_BYTES);
  const cipher = createCipheriv("aes-256-gcm", deriveBytes(key, "url key"), iv);
  const bytes = Buffer.concat([iv, cipher.update(text), cipher.final(), cipher.getAuthTag()]);
  return ENCRYPTED_PREFIX + bytes.toString("base64url");
}

export function decodeUrlValue(key: ApiKey, text: string): string {
  if (!text.startsWith(ENCRYPTED_PREFIX)) return fromStoredText(text);
  const bytes = Buffer.from(text.slice(ENCRYPTED_PREFIX.length), "base64url");
  try {
    const iv = bytes.subarray(0, IV_BYTES);
    const decipher = createDecipheriv("aes-256-gcm", deriveBytes(key, "url key"), iv, { authTagLength: TAG_BYTES });
    const plaintext = decipher.setAuthTag(bytes.subarray(-TAG_BYTES)).update(bytes.subarray(IV_BYTES, -TAG_BYTES));
    return fromStoredText(Buffer.concat([plaintext, decipher.final()]).toString());
  } catch {
    throw createFieldError("invalid", [], "This link is incomplete, or was created for another API key. Search again.");
  }
}
