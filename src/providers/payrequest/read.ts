import { z } from "zod";
import type { Fact } from "../../domain/model/fact.js";
import type { ParsedEvent, VerifiedEvent } from "../provider.js";
import {
  currencyCodeSchema,
  decimalSchema,
  idSchema,
  isoTimeSchema,
  lenientTextSchema,
  parsePayload,
  readJson,
} from "../shared/payload.js";

export const transactionSchema = z.object({
  id: idSchema,
  amount: decimalSchema,
  currency: currencyCodeSchema,
  description: z.string().nullish(),
  payment_link_id: idSchema.nullish(),
  reference: lenientTextSchema,
  paid_at: isoTimeSchema.nullish(),
  customer: z.object({ name: lenientTextSchema, email: lenientTextSchema }).nullish().catch(null),
});

const envelopeSchema = z.object({ event: z.string() });
const succeededEventSchema = z.object({ data: transactionSchema });

export function readEvent({ body }: VerifiedEvent): ParsedEvent {
  const json = readJson(body);
  const type = parsePayload(envelopeSchema, json).event;
  // Deposits are holds, not money received, and their payloads are not published.
  if (type !== "payment.succeeded") return { type, facts: [] };
  return { type, facts: [toFact(parsePayload(succeededEventSchema, json).data, "succeeded")] };
}

export function toFact(data: z.output<typeof transactionSchema>, status: Fact["status"]): Fact {
  return {
    id: data.id,
    // `reference` is the underlying processor's id. The merchant's reference is `description`.
    aliases: data.reference ? [data.reference] : undefined,
    status,
    amount: data.amount,
    currency: data.currency,
    reference: data.description || undefined,
    providerKeys: data.payment_link_id ? [data.payment_link_id] : undefined,
    paidAt: data.paid_at ?? undefined,
    customer: data.customer ?? undefined,
  };
}
