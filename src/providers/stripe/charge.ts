import { z } from "zod";
import type { Fact, ReversalFact } from "../../domain/model/fact.js";
import { contactSchema, currencyCodeSchema, digitsSchema, lenientTextSchema } from "../shared/payload.js";
import { toAmount } from "./amount.js";
import {
  expandableIdSchema,
  getDistinctIds,
  getMetadataReference,
  type ReadSettings,
  stripeIdSchema,
  toCustomer,
  unixTimeSchema,
} from "./fields.js";

/** From this API version, the release of a hold is not a refund. */
export const BASIL = "2025-03-31";

export const chargeSchema = z.object({
  id: stripeIdSchema,
  status: z.string().optional(),
  captured: z.boolean().optional(),
  refunded: z.boolean().optional(),
  disputed: z.boolean().optional(),
  amount: digitsSchema,
  amount_captured: digitsSchema.nullish(),
  amount_refunded: digitsSchema.optional(),
  currency: currencyCodeSchema,
  created: unixTimeSchema.optional(),
  payment_intent: expandableIdSchema.nullish(),
  // Before API version 2025-03-31.basil.
  invoice: expandableIdSchema.nullish(),
  billing_details: contactSchema,
  payment_method_details: z.object({ type: lenientTextSchema }).nullish(),
  metadata: z.unknown().optional(),
});
export type Charge = z.output<typeof chargeSchema>;

export function toChargeFact(data: Charge, settings: ReadSettings, paidAt: number | undefined): Fact {
  const fact = getChargeDetails(data, settings);
  // An uncaptured hold is also `paid` and `succeeded`.
  if (data.status !== "succeeded" || !data.captured)
    return { ...fact, status: data.status === "failed" || (data.refunded && !data.captured) ? "failed" : "pending" };
  return {
    ...fact,
    aliases: getDistinctIds(data.payment_intent && data.id, data.invoice),
    status: "succeeded",
    amount: toAmount(data.amount_captured ?? data.amount, data.currency),
    paidAt,
    customer: toCustomer(data.billing_details?.email, data.billing_details?.name),
  };
}

/** Identifies the payment without a status, for events that do not give the time of payment. */
export function getChargeDetails(data: Charge, settings: ReadSettings): Fact {
  return {
    id: data.payment_intent ?? data.id,
    aliases: data.payment_intent ? [data.id] : undefined,
    currency: data.currency,
    reference: getMetadataReference(data.metadata, settings),
  };
}

/** The minor units of a hold that were not captured. */
export const getReleasedUnits = (data: Charge): bigint =>
  BigInt(data.amount) - BigInt(data.captured === false ? 0 : (data.amount_captured ?? data.amount));

/**
 * Returns the charge's refunds as a running total. Before basil, `amount_refunded` includes the uncaptured part of a
 * hold, which was never received. It is subtracted if `mayCountRelease` is true.
 */
export function getRefundedTotal(data: Charge, at: number, mayCountRelease: boolean): ReversalFact[] {
  if (data.captured === false) return [];
  const releasedUnits = getReleasedUnits(data);
  const reportedUnits = BigInt(data.amount_refunded ?? 0);
  const partial = mayCountRelease && reportedUnits >= releasedUnits ? reportedUnits - releasedUnits : reportedUnits;
  const total = data.refunded ? BigInt(data.amount) - releasedUnits : partial;
  return total > 0n ? [{ kind: "refund", amount: toAmount(String(total), data.currency), state: "taken", at }] : [];
}
