import { hash } from "node:crypto";

/** The longest id, reference, wallet id or debit key, in characters. */
export const MAX_ID_LENGTH = 255;

/** References that start with "~" are reserved for offers' orders, so a buyer who types one matches no order. */
export const isRegistrableReference = (reference: string): boolean => !reference.startsWith("~");

/** 128 bits of SHA-256, in hex. */
export function computeDigest(content: string | Uint8Array): string {
  return hash("sha256", content).slice(0, 32);
}

/** Joins `parts` unambiguously. A long key is hashed, so that it fits a database index. */
export function createCompoundKey(...parts: string[]): string {
  const key = JSON.stringify(parts);
  return key.length <= MAX_ID_LENGTH ? key : computeDigest(key);
}
