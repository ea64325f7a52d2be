import { z } from "zod";
import type { Fact } from "../../domain/model/fact.js";
import { type ParsedEvent, PayloadParseError, type VerifiedEvent } from "../provider.js";
import { quoteStatus } from "../shared/facts.js";
import { idSchema, isoTimeSchema, parsePayload, readJson } from "../shared/payload.js";
import {
  chargebackSchema,
  paymentSchema,
  refundSchema,
  toChargebackReversal,
  toPaymentFact,
  toRefundReversal,
} from "./facts.js";
import { parseClassicId } from "./verify.js";

const envelopeSchema = z.object({ id: idSchema, type: z.string() });
const eventSchema = z.object({
  entityId: idSchema,
  createdAt: isoTimeSchema,
  _embedded: z.object({ entity: z.unknown().optional() }).nullish(),
});

type EntityKind = "payment" | "refund" | "chargeback";

export function readClassic({ body }: VerifiedEvent): ParsedEvent {
  const id = parseClassicId(body);
  if (!id) throw new PayloadParseError("the body is not a form with a Mollie id");
  return { key: id, type: "classic", facts: [], pointer: { kind: "payment", id, unsigned: true } };
}

export function readSigned({ body }: VerifiedEvent, metadataKey: string | undefined, canFetch: boolean): ParsedEvent {
  const json = readJson(body);
  const { id: key, type } = parsePayload(envelopeSchema, json);
  const kind = /^(payment|refund|chargeback)\./.exec(type)?.[1] as EntityKind | undefined;
  // With an API key, a sweep finds the payment behind a paid link or invoice. Without one, nothing else may report it.
  if (!kind && type.endsWith(".paid") && !canFetch) {
    const note = `Mollie sent ${quoteStatus(type)}, which does not name its payment. Set the source's \`api\`, so that a sweep finds it.`;
    const id = parsePayload(eventSchema, json).entityId;
    return { key, type, facts: [{ id, status: "unclear", note }], forward: true };
  }
  if (!kind) return { key, type, facts: [] };
  const { entityId, createdAt, _embedded } = parsePayload(eventSchema, json);
  if (_embedded?.entity) return { key, type, facts: [readEntity(kind, _embedded.entity, metadataKey, createdAt)] };
  if (canFetch) return { key, type, facts: [], pointer: { kind, id: entityId } };
  throw new PayloadParseError(
    "the event contains only entityId. Give the source an `api` key, or have Mollie send full payloads",
  );
}

function readEntity(kind: EntityKind, entity: unknown, metadataKey: string | undefined, at: number): Fact {
  if (kind === "payment") return toPaymentFact(parsePayload(paymentSchema, entity), metadataKey, at);
  if (kind === "refund") {
    const data = parsePayload(refundSchema, entity);
    return { id: data.paymentId, mode: data.mode, reversals: [toRefundReversal(data, at)] };
  }
  const data = parsePayload(chargebackSchema, entity);
  return { id: data.paymentId, reversals: [toChargebackReversal(data, at)] };
}
