import { z } from "zod";
import type { Fact, Pointer } from "../../domain/model/fact.js";
import type { ParsedEvent, VerifiedEvent } from "../provider.js";
import { parsePayload, readJson } from "../shared/payload.js";

export const PAYPAL_ID = /^[A-Za-z0-9-]{1,128}$/;
const MAX_EVENT_BYTES = 16 * 1024;

const paypalIdSchema = z.string().regex(PAYPAL_ID, "expected a PayPal id");
const envelopeSchema = z.object({ event_type: z.string() });
const objectIdSchema = z.object({ id: paypalIdSchema });
const paymentEventSchema = z.object({ id: paypalIdSchema, resource: z.object({ id: paypalIdSchema }) });
const disputeEventSchema = z.object({ id: paypalIdSchema, resource: z.object({ dispute_id: paypalIdSchema }) });

export type ResourceKind = "capture" | "refund" | "reversal" | "dispute";

/**
 * The signature covers the body only through a CRC-32, for which collisions are easy to construct. The body therefore
 * gives only a pointer. It gives no key, so that an altered copy cannot deduplicate the real event.
 */
export function readEvent({ body }: VerifiedEvent): ParsedEvent {
  const json = readJson(body);
  const type = parsePayload(envelopeSchema, json).event_type;
  const sale = readSale(json);
  return sale ? { type, facts: [sale], forward: true } : { type, facts: [], pointer: getPointer(json) };
}

/** A completed sale is money that the adapter cannot read. The fact has no amount, so it can only open a review. */
export function readSale(event: unknown): Fact | undefined {
  if (parsePayload(envelopeSchema, event).event_type !== "PAYMENT.SALE.COMPLETED") return undefined;
  const note =
    "it is a PayPal sale, such as a subscription's payment, which is not supported. Check it in the dashboard.";
  return { id: parsePayload(paymentEventSchema, event).resource.id, status: "unclear", note };
}

/** Returns the event id of an unverified body. A large body gives none, so that it is not buffered during a poll. */
export function readEventId(body: Buffer): string | undefined {
  if (body.length > MAX_EVENT_BYTES) return undefined;
  try {
    return parsePayload(objectIdSchema, readJson(body)).id;
  } catch {
    return undefined;
  }
}

export function getPointer(event: unknown): (Pointer & { kind: ResourceKind }) | undefined {
  const kind = getResourceKind(parsePayload(envelopeSchema, event).event_type);
  if (!kind) return undefined;
  if (kind === "dispute") return { kind, id: parsePayload(disputeEventSchema, event).resource.dispute_id };
  const { id, resource } = parsePayload(paymentEventSchema, event);
  return kind === "reversal" ? { kind, id: resource.id, context: { event: id } } : { kind, id: resource.id };
}

/** An approved order is no payment until it is captured, and a subscription's PAYMENT.SALE.* has another shape. */
function getResourceKind(type: string): ResourceKind | undefined {
  if (type === "PAYMENT.CAPTURE.REFUNDED" || type.startsWith("PAYMENT.REFUND.")) return "refund";
  if (type === "PAYMENT.CAPTURE.REVERSED") return "reversal";
  if (type.startsWith("PAYMENT.CAPTURE.")) return "capture";
  return type.startsWith("CUSTOMER.DISPUTE.") ? "dispute" : undefined;
}
