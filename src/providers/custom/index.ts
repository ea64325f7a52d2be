import { z } from "zod";
import { InvalidOptionError, type Provider } from "../provider.js";
import { adapterOptionsSchema, createAdapter } from "./adapter.js";
import { STANDARD_WEBHOOKS, signatureOptionSchema } from "./scheme.js";

const optionsSchema = adapterOptionsSchema.extend({
  preset: z.literal("standard-webhooks").optional(),
  signature: signatureOptionSchema.optional(),
});

export const custom: Provider<typeof optionsSchema> = {
  name: "custom",
  title: "Custom provider",
  options: optionsSchema,
  secretHelp: "Copy the webhook signing secret from the provider's dashboard.",
  account: "optional",
  starter: [
    'secrets: ["${CUSTOM_WEBHOOK_SECRET}"]',
    'signature: { header: x-signature, signed: "{body}" }   # or preset: standard-webhooks',
    "fields: { id: id, status: status, amount: amount, currency: currency, reference: reference }",
    "amountUnit: major   # minor, if 19.90 is sent as 1990",
    "paidStatuses: [paid]",
  ],
  adapt(source, dependencies) {
    const { preset, signature, fields } = source;
    if (!preset === !signature)
      throw new InvalidOptionError(["signature"], "or `preset: standard-webhooks` must be set, and not both");
    if (signature) return createAdapter(signature, source, dependencies);
    const fieldsWithType = { ...fields, type: fields.type ?? "type" };
    return createAdapter(STANDARD_WEBHOOKS, { ...source, fields: fieldsWithType }, dependencies);
  },
};
