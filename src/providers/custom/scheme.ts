import { createHmac } from "node:crypto";
import { z } from "zod";
import { InvalidOptionError, type WebhookRequest } from "../provider.js";

const headerNameSchema = z
  .string()
  .regex(/^[\w-]+$/, "must be the name of a header")
  .toLowerCase();

export const timestampUnitSchema = z.enum(["s", "ms", "iso"]);

/** How a provider signs its webhooks. */
export const signatureOptionSchema = z.strictObject({
  header: headerNameSchema,
  /** The text before each signature, such as "sha256=". */
  prefix: z.string().default(""),
  /** The delimiter, if the header contains several signatures or also the timestamp. */
  separator: z.string().min(1).optional(),
  /** The signed string: text with `{body}`, `{timestamp}` and `{header.NAME}`. */
  signed: z.string().default("{body}"),
  hash: z.enum(["sha1", "sha256", "sha384", "sha512"]).default("sha256"),
  encoding: z.enum(["hex", "base64", "base64url"]).default("hex"),
  /** The encoding of the HMAC key in each secret. */
  key: z.enum(["text", "base64", "hex"]).default("text"),
  timestamp: z
    .strictObject({ header: headerNameSchema, prefix: z.string().default(""), unit: timestampUnitSchema })
    .optional(),
});
export type SignatureOption = z.output<typeof signatureOptionSchema>;

export const STANDARD_WEBHOOKS: SignatureOption = {
  header: "webhook-signature",
  prefix: "v1,",
  separator: " ",
  signed: "{header.webhook-id}.{timestamp}.{body}",
  hash: "sha256",
  encoding: "base64",
  key: "base64",
  timestamp: { header: "webhook-timestamp", prefix: "", unit: "s" },
};

type Part = Buffer | "body" | "timestamp" | { header: string };

export interface Scheme extends SignatureOption {
  parts: Part[];
  /** The headers that the signed string names. */
  signedHeaders: string[];
  keys: Buffer[];
}

export interface SignedMessage extends Pick<WebhookRequest, "headers" | "body"> {
  timestamp: string;
}

export function compileScheme(option: SignatureOption, secrets: readonly string[]): Scheme {
  const parts = option.signed.split(/(\{[^{}]*\})/).map(readPart);
  if (!parts.includes("body"))
    throw createTemplateError("must hold {body}, or the signature does not authenticate the payment");
  if (option.timestamp && !parts.includes("timestamp"))
    throw createTemplateError("must hold {timestamp}, since signature.timestamp is set and must be signed");
  if (!option.timestamp && parts.includes("timestamp"))
    throw createTemplateError("holds {timestamp}, so signature.timestamp must say where it is and in which unit");
  if (option.timestamp?.header === option.header && !(option.separator && option.timestamp.prefix))
    throw new InvalidOptionError(
      ["signature", "timestamp"],
      "shares a header with the signature: set its prefix and a separator",
    );
  const signedHeaders = parts.flatMap((part) => (typeof part === "object" && "header" in part ? [part.header] : []));
  if (signedHeaders.includes(option.header))
    throw createTemplateError("cannot hold the header of the signature itself");
  return { ...option, parts, signedHeaders, keys: secrets.map((secret, index) => readKey(secret, option.key, index)) };
}

export function computeSignature({ hash, parts }: Scheme, key: Buffer, message: SignedMessage): Buffer {
  const hmac = createHmac(hash, key);
  for (const part of parts) {
    if (Buffer.isBuffer(part)) hmac.update(part);
    else if (part === "body") hmac.update(message.body);
    // Headers are decoded as Latin-1, so this restores the bytes that were sent.
    else hmac.update(part === "timestamp" ? message.timestamp : (message.headers[part.header] as string), "latin1");
  }
  return hmac.digest();
}

function readPart(text: string): Part {
  if (!/^\{[^{}]*\}$/.test(text)) return Buffer.from(text);
  const name = text.slice(1, -1);
  if (name === "body" || name === "timestamp") return name;
  const header = /^header\.([\w-]+)$/.exec(name)?.[1];
  if (!header)
    throw createTemplateError(`holds ${text}, but only {body}, {timestamp} and {header.NAME} can be filled in`);
  return { header: header.toLowerCase() };
}

function readKey(secret: string, encoding: SignatureOption["key"], index: number): Buffer {
  if (encoding === "text") return Buffer.from(secret);
  const text = secret.replace(/^whsec_/, "");
  // `Buffer.from` skips what it cannot decode, which could leave an empty key that anyone can sign with.
  const format = encoding === "hex" ? /^([0-9a-fA-F]{2}){12,}$/ : /^[A-Za-z0-9+/]{16,}={0,2}$/;
  if (format.test(text)) return Buffer.from(text, encoding);
  throw new InvalidOptionError(
    ["secrets", index],
    `must be at least 12 bytes in ${encoding}, with or without whsec_ before it. Copy the whole secret from the provider`,
  );
}

function createTemplateError(message: string): InvalidOptionError {
  return new InvalidOptionError(["signature", "signed"], message);
}
