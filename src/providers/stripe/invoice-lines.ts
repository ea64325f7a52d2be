import { LosslessNumber } from "lossless-json";
import { z } from "zod";
import type { Fact } from "../../domain/model/fact.js";
import { countSchema } from "../shared/payload.js";
import { expandableIdSchema, getDistinctIds, unixTimeSchema } from "./fields.js";

const prorationSchema = z.object({ proration: z.boolean().nullish() }).nullish();
const isoTimestampSchema = unixTimeSchema
  .pipe(z.number().max(8.64e15))
  .transform((time) => new Date(time).toISOString());

const lineSchema = z
  .object({
    amount: z.instanceof(LosslessNumber).optional(),
    quantity: countSchema.nullish().catch(null),
    period: z.object({ start: isoTimestampSchema, end: isoTimestampSchema }).nullish().catch(null),
    // Since API version 2025-03-31.basil.
    pricing: z.object({ price_details: z.object({ price: expandableIdSchema }).nullish() }).nullish(),
    parent: z.object({ subscription_item_details: prorationSchema, invoice_item_details: prorationSchema }).nullish(),
    // Before it.
    price: expandableIdSchema.nullish(),
    proration: z.boolean().nullish(),
  })
  .transform(({ amount, quantity, period, pricing, parent, price, proration }) => ({
    price: pricing?.price_details?.price ?? price,
    isCredit: amount?.value.startsWith("-") ?? false,
    isProration: Boolean(proration ?? (parent?.subscription_item_details ?? parent?.invoice_item_details)?.proration),
    quantity,
    period,
  }));

export const invoiceLinesSchema = z.object({ data: z.array(lineSchema) }).nullish();
type InvoiceLines = z.output<typeof invoiceLinesSchema>;

/** Uses the line's period, because the invoice's `period_start` and `period_end` describe the previous one. */
export function getLineDetails(lines: InvoiceLines): Pick<Fact, "providerKeys" | "quantity" | "period"> {
  // An upgrade credits the old price, and its total can equal that price: 20 less 10 must not match the offer for 10.
  const charged = (lines?.data ?? []).filter(({ isCredit }) => !isCredit);
  const regular = charged.filter(({ isProration }) => !isProration);
  const sold = regular.length > 0 ? regular : charged;
  const lineWithPeriod = sold.find(({ period }) => period && period.start !== period.end);
  return {
    providerKeys: getDistinctIds(...sold.map(({ price }) => price)),
    quantity: sold.length === 1 ? (sold[0]?.quantity ?? undefined) : undefined,
    period: lineWithPeriod?.period ?? undefined,
  };
}
