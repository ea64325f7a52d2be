import { z } from "zod";

const MIN_KEY_BYTES = 16;
const KEY_HELP = "must be whsec_ followed by base64. Make one: echo whsec_$(openssl rand -base64 32)";

export const httpUrlSchema = z
  .url({ protocol: /^https?$/, error: "must be an http:// or https:// URL" })
  .transform((text) => new URL(text))
  .refine((url) => !url.username && !url.password, "must not contain a user name or password");

/** A Standard Webhooks secret, parsed to its key bytes. */
export const signingKeySchema = z
  .string()
  .regex(/^whsec_[A-Za-z0-9+/]+={0,2}$/, KEY_HELP)
  .transform((secret): Buffer => Buffer.from(secret.slice("whsec_".length), "base64"))
  .refine((key) => key.length >= MIN_KEY_BYTES, `must encode at least ${MIN_KEY_BYTES} bytes after whsec_`);

/** A user's URL that receives signed POSTs. */
export const endpointSchema = z.strictObject({ url: httpUrlSchema, secret: signingKeySchema });
