import { z } from "zod";
import { InvalidOptionError, type Provider } from "../provider.js";
import { readEvent } from "./read.js";
import { signSample } from "./sign.js";
import { verifyRequest } from "./verify.js";

const optionsSchema = z.object({
  capture: z.enum(
    ["automatic", "manual"],
    'must be "automatic" or "manual", as the merchant account\'s capture delay is set. ' +
      "Adyen's webhooks do not say whether an authorisation is already the payment.",
  ),
});

export const adyen: Provider<typeof optionsSchema> = {
  name: "adyen",
  title: "Adyen",
  options: optionsSchema,
  secretHelp: "Generate an HMAC key for the Standard webhook in Adyen's Customer Area (Developers → Webhooks).",
  globalIds: true,
  account: "required",
  starter: [
    'secrets: ["${ADYEN_HMAC_KEY}"]',
    'account: "${ADYEN_MERCHANT_ACCOUNT}"',
    "capture: automatic   # manual, if you capture payments yourself",
  ],
  adapt(source) {
    const keys = source.secrets.map(readKey);
    return {
      verify: (request) => verifyRequest(request, keys),
      read: (event) => readEvent(event, source.capture),
      // Adyen now checks only the status code, but older endpoint configurations also require this body.
      reply: { type: "text/plain", body: "[accepted]" },
      sign: (sample) => signSample(sample, source, source.capture, keys[0] as Buffer),
    };
  },
};

/** `Buffer.from` stops at the first non-hex character, which would leave a short or empty key. */
function readKey(secret: string, index: number): Buffer {
  if (/^[0-9a-f]{64}$/i.test(secret)) return Buffer.from(secret, "hex");
  throw new InvalidOptionError(["secrets", index], "must be the webhook's HMAC key: 64 hexadecimal characters.");
}
