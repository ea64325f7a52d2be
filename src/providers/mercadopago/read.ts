import { z } from "zod";
import { type ParsedEvent, PayloadParseError, type VerifiedEvent } from "../provider.js";
import { parsePayload, readJson } from "../shared/payload.js";

export const NUMERIC_ID = /^\d{1,32}$/;

const KIND_BY_TOPIC = new Map([
  ["payment", "payment"],
  ["topic_chargebacks_wh", "chargeback"],
  ["chargebacks", "chargeback"],
]);

const notificationSchema = z.object({ type: z.string().max(100) });

/** The body is unsigned. Only its `type` is read, to select the resource that the signed id is fetched from. */
export function readEvent({ body, signed = {} }: VerifiedEvent): ParsedEvent {
  const { id = "", requestId, ts } = signed;
  const { type } = parsePayload(notificationSchema, readJson(body));
  const kind = KIND_BY_TOPIC.get(type);
  // The key includes `kind`, so that a copy with an altered `type` cannot deduplicate the real notification.
  const key = [kind ?? "other", id, requestId, ts].join(":");
  if (type === "order" && /^ord/i.test(id)) {
    const note = "it is an order of Mercado Pago's Orders API, which is not supported. Check it in the dashboard.";
    return { key: `order:${key}`, type, facts: [{ id, status: "unclear", note }], forward: true };
  }
  if (!kind) return { key, type, facts: [] };
  if (!id)
    throw new PayloadParseError(
      "the URL has no data.id, so the signature names no payment. Does a proxy drop the query?",
    );
  if (!NUMERIC_ID.test(id))
    throw new PayloadParseError("data.id is not a number. Ids of the Orders API are not supported");
  return { key, type, facts: [], pointer: { kind, id } };
}
