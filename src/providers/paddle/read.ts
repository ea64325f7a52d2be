import { z } from "zod";
import type { ParsedEvent, VerifiedEvent } from "../provider.js";
import { idSchema, isoTimeSchema, parsePayload, readJson } from "../shared/payload.js";
import { adjustmentSchema, toAdjustmentFacts, toTransactionFacts, transactionSchema } from "./facts.js";

const envelopeSchema = z.object({ event_id: idSchema, event_type: z.string() });
const transactionEventSchema = z.object({ data: transactionSchema });
const adjustmentEventSchema = z.object({ occurred_at: isoTimeSchema, data: adjustmentSchema });

export function readEvent({ body }: VerifiedEvent, metadataKey: string): ParsedEvent {
  const json = readJson(body);
  const { event_id: key, event_type: type } = parsePayload(envelopeSchema, json);
  if (type.startsWith("transaction."))
    return { key, type, facts: toTransactionFacts(parsePayload(transactionEventSchema, json).data, metadataKey) };
  if (!type.startsWith("adjustment.")) return { key, type, facts: [] };
  const { data, occurred_at } = parsePayload(adjustmentEventSchema, json);
  return { key, type, facts: toAdjustmentFacts({ created_at: occurred_at, updated_at: occurred_at, ...data }) };
}
