import { z } from "zod";
import type { Fact } from "../../domain/model/fact.js";
import { PayloadParseError } from "../provider.js";
import { contactSchema, countSchema, currencyCodeSchema, digitsSchema } from "../shared/payload.js";
import { toAmount } from "./amount.js";
import {
  expandableIdSchema,
  getDistinctIds,
  getMetadataReference,
  type ObjectFacts,
  type ReadSettings,
  stripeIdSchema,
  toCustomer,
} from "./fields.js";
import { getUnlinkedInvoiceStatus } from "./invoice.js";

export const sessionSchema = z.object({
  id: stripeIdSchema,
  mode: z.string().nullish(),
  status: z.string().nullish(),
  payment_status: z.string(),
  payment_intent: expandableIdSchema.nullish(),
  invoice: expandableIdSchema.nullish(),
  subscription: expandableIdSchema.nullish(),
  payment_link: expandableIdSchema.nullish(),
  client_reference_id: z.string().nullish(),
  metadata: z.unknown().optional(),
  // Under Adaptive Pricing before 2025-03-31 these are in the payer's currency. `currency_conversion` has the
  // merchant's amounts, but the intent, charge and refunds do not, and all facts of a purchase must use one currency.
  currency: currencyCodeSchema.nullish(),
  amount_total: digitsSchema.nullish(),
  amount_subtotal: digitsSchema.nullish(),
  customer_details: contactSchema,
  // Only in API replies that expand it.
  line_items: z
    .object({ data: z.array(z.object({ price: expandableIdSchema.nullish(), quantity: countSchema.nullish() })) })
    .nullish(),
});
export type Session = z.output<typeof sessionSchema>;

/** Returns the fields that do not depend on the session's payment status. */
export function getSessionDetails(data: Session, settings: ReadSettings): Fact {
  const id = data.payment_intent ?? data.invoice ?? data.id;
  // A cart with several lines matches no price's offer.
  const item = data.line_items?.data.length === 1 ? data.line_items.data[0] : undefined;
  return {
    id,
    // The subscription's id names its first payment: see `readInvoice`.
    aliases: getDistinctIds(...[data.id, data.invoice, data.subscription].filter((alias) => alias !== id)),
    reference: settings.metadataKey
      ? getMetadataReference(data.metadata, settings)
      : data.client_reference_id || undefined,
    providerKeys: getDistinctIds(data.payment_link, item?.price),
    quantity: item?.quantity ?? undefined,
    subscription: data.subscription ?? undefined,
    customer: toCustomer(data.customer_details?.email, data.customer_details?.name),
  };
}

export function readSession(data: Session, settings: ReadSettings, at: number, hasFailed = false): ObjectFacts {
  if (data.mode === "setup") return { facts: [] };
  const { currency, amount_total: total, amount_subtotal: subtotal } = data;
  const fact = getSessionDetails(data, settings);
  if (currency && total) {
    fact.amount = toAmount(total, currency);
    fact.currency = currency;
  }
  if (hasFailed || data.status === "expired") return { facts: [{ ...fact, status: "failed" }] };

  // No event carries a session's line items.
  const pointer = settings.canFetch && !data.subscription ? { kind: "line_items", id: data.id } : undefined;
  // The subtotal is omitted until payment, so that a partially captured hold does not match the full price.
  if (data.payment_status === "unpaid" || data.status === "open")
    return { facts: [{ ...fact, status: "pending" }], pointer };

  if (!currency || !total) throw new PayloadParseError("amount_total and currency: expected on a completed session");
  const isFree = total === "0";
  if (data.payment_status !== "paid" && !(isFree && data.payment_status === "no_payment_required")) {
    const note = "The Checkout session is complete, but its payment_status says neither paid nor unpaid.";
    return { facts: [{ ...fact, status: "unclear", note }] };
  }
  fact.subtotal = subtotal ? toAmount(subtotal, currency) : undefined;
  fact.paidAt = at;
  if (data.invoice && !data.payment_intent) {
    const facts: Fact[] = [{ ...fact, ...(isFree ? { status: "succeeded" } : getUnlinkedInvoiceStatus(settings)) }];
    return { facts, pointer: settings.canFetch ? { kind: "invoices", id: data.invoice } : undefined };
  }
  if (!data.payment_intent && !isFree) {
    const note = "The Checkout session is paid, but names neither a PaymentIntent nor an invoice.";
    return { facts: [{ ...fact, status: "unclear", note }] };
  }
  fact.status = "succeeded";
  return { facts: [fact], pointer };
}
