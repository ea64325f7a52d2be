import { createPrivateKey, createPublicKey, type KeyObject } from "node:crypto";
import { z } from "zod";
import { type Adapter, InvalidOptionError, type Provider, type SourceSettings } from "../provider.js";
import { apiOptionSchema, createRequiredApiSchema } from "../shared/api-client.js";
import { createApi, createEventCheck } from "./api.js";
import { createKeyFinder, downloadCertificate, type KeyFinder } from "./certificates.js";
import { createClient } from "./client.js";
import { readEvent, readEventId } from "./read.js";
import { signSample, TEST_CERTIFICATE_URL } from "./sign.js";
import { verifyRequest } from "./verify.js";

const optionsSchema = z.object({
  api: createRequiredApiSchema(
    { ...apiOptionSchema.shape, clientId: z.string().regex(/^[\w-]+$/, "must be the client id of your PayPal app") },
    "PayPal signs only a checksum. Add api: { clientId: …, key: … } with your app's client id and secret",
  ),
  reference: z.enum(["custom_id", "invoice_id"]).default("custom_id"),
  /** The user's own RSA private key, in PEM. A test source signs samples with it, and accepts them. */
  testKey: z.string().optional(),
});

export const paypal: Provider<typeof optionsSchema> = {
  name: "paypal",
  title: "PayPal",
  options: optionsSchema,
  secretHelp: "Use the webhook's id, which PayPal's developer dashboard shows beside its URL on your app's page.",
  account: "required",
  starter: [
    'secrets: ["${PAYPAL_WEBHOOK_ID}"]',
    'api: { clientId: "${PAYPAL_CLIENT_ID}", key: "${PAYPAL_CLIENT_SECRET}" }',
    'account: "${PAYPAL_MERCHANT_ID}"',
    "# reference: custom_id   # or invoice_id",
  ],
  adapt(source, dependencies): Adapter {
    const { secrets, mode, api, reference } = source;
    checkIds(source);
    const testKey = source.testKey === undefined ? undefined : readTestKey(source.testKey, source);
    const findPayPalKey = createKeyFinder(mode, (url) => downloadCertificate(url, api.url, dependencies.http));
    const findKey: KeyFinder = async (url, now, isListedEvent) =>
      testKey && url === TEST_CERTIFICATE_URL ? createPublicKey(testKey) : findPayPalKey(url, now, isListedEvent);
    const client = createClient(api, mode, dependencies);
    const checkEvent = createEventCheck(client, dependencies.clock);

    return {
      verify: (request, now) =>
        verifyRequest(request, secrets, (url) => findKey(url, now, () => checkEvent(readEventId(request.body)))),
      read: readEvent,
      sign: (sample, now) => signSample(sample, { ...source, testKey }, now),
      api: createApi(client, reference),
    };
  },
};

function checkIds({ secrets, account }: SourceSettings): void {
  const simulatorIndex = secrets.indexOf("WEBHOOK_ID");
  if (simulatorIndex >= 0) {
    const message = "is the id under which PayPal's simulator signs events for anyone. Use your own webhook's id.";
    throw new InvalidOptionError(["secrets", simulatorIndex], message);
  }
  if (account?.includes("@")) {
    const message = "must be your PayPal merchant id (payee.merchant_id), not an e-mail address.";
    throw new InvalidOptionError(["account"], message);
  }
}

function readTestKey(pem: string, { mode }: SourceSettings): KeyObject {
  if (mode !== "test") throw new InvalidOptionError(["testKey"], "is only for a source with mode: test.");
  try {
    const key = createPrivateKey(pem);
    if (key.asymmetricKeyType === "rsa") return key;
  } catch {
    // Reported below, like a key of another type.
  }
  throw new InvalidOptionError(["testKey"], "must be an RSA private key in PEM. Make one: openssl genrsa 2048");
}
