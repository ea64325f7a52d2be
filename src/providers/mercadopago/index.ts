import { z } from "zod";
import { type Adapter, InvalidOptionError, type Provider } from "../provider.js";
import { apiOptionSchema, createRequiredApiSchema } from "../shared/api-client.js";
import { getMetadataKey } from "../shared/metadata.js";
import { createApi } from "./api.js";
import { readEvent } from "./read.js";
import { signSample } from "./sign.js";
import { verifyRequest } from "./verify.js";

const optionsSchema = z.object({
  api: createRequiredApiSchema(
    apiOptionSchema.shape,
    "a notification only names a payment. Add api: { key: … } with the application's access token",
  ),
  reference: z
    .string()
    .regex(/^(external_reference|metadata\..+)$/, 'must be "external_reference" or "metadata.NAME"')
    .default("external_reference"),
});

export const mercadopago: Provider<typeof optionsSchema> = {
  name: "mercadopago",
  title: "Mercado Pago",
  options: optionsSchema,
  secretHelp:
    "Copy the secret signature (not the access token) from the Webhooks page of your Mercado Pago application.",
  account: "required",
  trialValue: (variable) => (variable === "MERCADOPAGO_USER_ID" ? "1" : undefined),
  starter: [
    'secrets: ["${MERCADOPAGO_WEBHOOK_SECRET}"]',
    'api: { key: "${MERCADOPAGO_ACCESS_TOKEN}" }',
    'account: "${MERCADOPAGO_USER_ID}"   # the collector_id of your payments',
  ],
  adapt(source, dependencies): Adapter {
    const { secrets, account, reference } = source;
    if (account !== undefined && !/^\d+$/.test(account))
      throw new InvalidOptionError(["account"], "must be your numeric user id, the collector_id of your payments.");
    return {
      verify: (request) => verifyRequest(request, secrets),
      read: readEvent,
      sign: (sample, now) => signSample(sample, source, now),
      api: createApi(source.api, getMetadataKey(reference), dependencies),
    };
  },
};
