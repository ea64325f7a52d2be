import { z } from "zod";
import type { Fact } from "../../domain/model/fact.js";
import { PayloadParseError } from "../provider.js";
import { currencyCodeSchema, digitsSchema, lenientTextSchema } from "../shared/payload.js";
import { toAmount } from "./amount.js";
import {
  expandableIdSchema,
  getDistinctIds,
  getMetadataReference,
  type ReadSettings,
  stripeIdSchema,
  toCustomer,
} from "./fields.js";

export const intentSchema = z.object({
  id: stripeIdSchema,
  status: z.string(),
  amount: digitsSchema.optional(),
  amount_received: digitsSchema.optional(),
  currency: currencyCodeSchema,
  capture_method: lenientTextSchema,
  latest_charge: expandableIdSchema.nullish(),
  // Before API version 2025-03-31.basil.
  invoice: expandableIdSchema.nullish(),
  last_payment_error: z.unknown().optional(),
  receipt_email: lenientTextSchema,
  metadata: z.unknown().optional(),
});
export type Intent = z.output<typeof intentSchema>;

const PENDING_STATUSES = new Set([
  "processing",
  "requires_action",
  "requires_capture",
  "requires_confirmation",
  "requires_payment_method",
  "requires_reauthorization",
]);

export function toIntentFact(data: Intent, settings: ReadSettings, paidAt: number | undefined): Fact {
  const { id, currency } = data;
  const reference = getMetadataReference(data.metadata, settings);
  if (data.status !== "succeeded") {
    const amount = data.amount ? toAmount(data.amount, currency) : undefined;
    return { id, aliases: getDistinctIds(data.latest_charge), ...getUnpaidStatus(data), amount, currency, reference };
  }
  // `amount` is the requested amount. After a partial capture, `amount_received` is lower.
  if (!data.amount_received) throw new PayloadParseError("amount_received: expected on an intent that succeeded");
  return {
    id,
    aliases: getDistinctIds(data.latest_charge, data.invoice),
    status: "succeeded",
    amount: toAmount(data.amount_received, currency),
    currency,
    reference,
    paidAt,
    customer: toCustomer(data.receipt_email),
  };
}

function getUnpaidStatus({ status, last_payment_error }: Intent): Pick<Fact, "status" | "note"> {
  if (status === "canceled" || (status === "requires_payment_method" && last_payment_error))
    return { status: "failed" };
  if (PENDING_STATUSES.has(status)) return { status: "pending" };
  return { status: "unclear", note: "The PaymentIntent has a status that paidonce does not know." };
}
