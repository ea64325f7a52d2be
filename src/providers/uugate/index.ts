import { z } from "zod";
import { adapterOptionsSchema, createAdapter } from "../custom/adapter.js";
import { amountUnitSchema, fieldPathSchema, fieldsSchema } from "../custom/format.js";
import { signatureOptionSchema, timestampUnitSchema } from "../custom/scheme.js";
import type { Provider } from "../provider.js";

// Only the signature is published. Every default here is unconfirmed, so each can be replaced.
const optionsSchema = adapterOptionsSchema.omit({ currency: true }).extend({
  fields: fieldsSchema
    .extend({
      id: fieldPathSchema.default("orderNo"),
      reference: fieldPathSchema.default("merchantOrderNo"),
      amount: fieldPathSchema.default("amount"),
      currency: fieldPathSchema.default("tokenSymbol"),
      network: fieldPathSchema.default("chainCode"),
      status: fieldPathSchema.default("status"),
      providerKey: fieldPathSchema.default("address"),
    })
    .prefault({}),
  amountUnit: amountUnitSchema.default("major"),
  timestampUnit: timestampUnitSchema.default("ms"),
  reply: z.string().default("success"),
});

/** The current generation only. The legacy MD5 envelope is never a fallback. */
export const uugate: Provider<typeof optionsSchema> = {
  name: "uugate",
  title: "UUGate",
  options: optionsSchema,
  secretHelp: "List UUGate's callbackSecret, and every API key that created an order which may still be paid.",
  account: "optional",
  starter: [
    'secrets: ["${UUGATE_CALLBACK_SECRET}"]',
    "paidStatuses: [completed]   # unconfirmed, as are the fields: check both against a first real callback",
    "fields: { id: orderNo, reference: merchantOrderNo, amount: amount, currency: tokenSymbol, network: chainCode, status: status, providerKey: address }",
  ],
  adapt(source, dependencies) {
    const signature = signatureOptionSchema.parse({
      header: "x-callback-signature",
      signed: "{timestamp}.{header.x-callback-nonce}.{body}",
      timestamp: { header: "x-callback-timestamp", unit: source.timestampUnit },
    });
    return createAdapter(signature, source, dependencies);
  },
};
