import { z } from "zod";
import type { Fact } from "../../domain/model/fact.js";
import { currencyCodeSchema, digitsSchema, lenientTextSchema } from "../shared/payload.js";
import { toAmount } from "./amount.js";
import {
  expandableIdSchema,
  getDistinctIds,
  getMetadataReference,
  type ObjectFacts,
  type ReadSettings,
  stripeIdSchema,
  toCustomer,
  unixTimeSchema,
} from "./fields.js";
import { getLineDetails, invoiceLinesSchema } from "./invoice-lines.js";

const transitionsSchema = z.object({ paid_at: unixTimeSchema.nullish() }).nullish();
const subscriptionDetailsSchema = z
  .object({ subscription: expandableIdSchema.nullish(), metadata: z.unknown().optional() })
  .nullish();

export const invoiceSchema = z.object({
  id: stripeIdSchema,
  status: z.string().nullish(),
  billing_reason: z.string().nullish(),
  currency: currencyCodeSchema,
  amount_due: digitsSchema.optional(),
  amount_paid: digitsSchema,
  // Negative when a downgrade credits more than it charges.
  subtotal: digitsSchema.nullish().catch(null),
  status_transitions: transitionsSchema,
  customer_email: lenientTextSchema,
  customer_name: lenientTextSchema,
  lines: invoiceLinesSchema,
  metadata: z.unknown().optional(),
  // Since API version 2025-03-31.basil.
  parent: z.object({ subscription_details: subscriptionDetailsSchema }).nullish(),
  // Before it.
  payment_intent: expandableIdSchema.nullish(),
  charge: expandableIdSchema.nullish(),
  paid_out_of_band: z.boolean().nullish(),
  subscription: expandableIdSchema.nullish(),
  subscription_details: subscriptionDetailsSchema,
});
export type Invoice = z.output<typeof invoiceSchema>;

export const invoicePaymentSchema = z.object({
  invoice: expandableIdSchema,
  status: z.string(),
  is_default: z.boolean().optional(),
  amount_paid: digitsSchema.nullish(),
  currency: currencyCodeSchema,
  payment: z.object({
    payment_intent: expandableIdSchema.nullish(),
    charge: expandableIdSchema.nullish(),
    payment_record: expandableIdSchema.nullish(),
  }),
  status_transitions: transitionsSchema,
});
export type InvoicePayment = z.output<typeof invoicePaymentSchema>;

export const PAID_OUT_OF_BAND: Pick<Fact, "status" | "note"> = {
  status: "unclear",
  note: "The invoice was marked as paid outside Stripe, so Stripe has not seen the money.",
};

const FIRST_INVOICE_REASONS = new Set(["subscription_create", "quote_accept"]);

/**
 * A paid invoice that does not name its PaymentIntent must not succeed under its own id, or the intent's events would
 * count the same money again. Its details are stored under that id until a fact links the two.
 */
export function getUnlinkedInvoiceStatus({ canFetch }: ReadSettings): Pick<Fact, "status" | "note"> {
  if (canFetch) return { status: "pending" };
  const note =
    "Stripe says that this invoice is paid, but no event has named its payment. " +
    "Give the source an API key (api.key), or subscribe the endpoint to invoice.paid and invoice_payment.paid.";
  return { status: "unclear", note };
}

/** Returns the fields that do not depend on the invoice's payment status. */
export function getInvoiceDetails(data: Invoice, settings: ReadSettings): Fact {
  const parent = data.parent?.subscription_details ?? data.subscription_details;
  const subscription = parent?.subscription ?? data.subscription ?? undefined;
  const reason = data.billing_reason ?? "";
  return {
    id: data.id,
    currency: data.currency,
    subtotal: data.subtotal ? toAmount(data.subtotal, data.currency) : undefined,
    reference: getMetadataReference(parent?.metadata, settings) ?? getMetadataReference(data.metadata, settings),
    renewal: ((subscription || reason.startsWith("subscription")) && !FIRST_INVOICE_REASONS.has(reason)) || undefined,
    subscription,
    customer: toCustomer(data.customer_email, data.customer_name),
    ...getLineDetails(data.lines),
  };
}

/** Returns the payment of a paid invoice, or undefined if the invoice does not identify it. */
export function getSettlement(data: Invoice): Fact | undefined {
  const paidAt = data.status_transitions?.paid_at ?? undefined;
  const paidFields = { amount: toAmount(data.amount_paid, data.currency), paidAt };
  const due = data.amount_due ?? data.amount_paid;
  if (data.paid_out_of_band || (data.amount_paid === "0" && due !== "0"))
    return { id: data.id, amount: toAmount(due, data.currency), paidAt, ...PAID_OUT_OF_BAND };
  // A trial, a full discount or customer credit: no money moved, and there will be no intent.
  if (data.amount_paid === "0") return { id: data.id, status: "succeeded", ...paidFields };
  const id = data.payment_intent ?? data.charge;
  if (!id) return undefined;
  const aliases = getDistinctIds(data.id, data.payment_intent && data.charge);
  return { id, aliases, status: "succeeded", ...paidFields };
}

export function readInvoice(data: Invoice, settings: ReadSettings, at: number): ObjectFacts {
  // A partial payment of an invoice is recorded from that payment's own events.
  if (data.status && data.status !== "paid") return { facts: [] };
  const settlement = getSettlement(data);
  const { providerKeys, ...details } = getInvoiceDetails(data, settings);
  const fact: Fact = {
    ...details,
    ...(settlement ?? { amount: toAmount(data.amount_paid, data.currency), ...getUnlinkedInvoiceStatus(settings) }),
    paidAt: data.status_transitions?.paid_at ?? at,
  };
  const pointer = settings.canFetch && !(settlement && fact.reference) ? { kind: "invoices", id: data.id } : undefined;
  if (fact.reference || (fact.renewal && !pointer)) return { facts: [{ ...fact, providerKeys }], pointer };

  // A Checkout session may still supply a reference. With the price alone, an offer would take the order's payment.
  if (pointer || !fact.subscription || !providerKeys) return { facts: [fact], pointer };
  // Without an API key, the price is stored under the subscription's id, which only the session links to this payment.
  return { facts: [fact, { id: fact.subscription, providerKeys }] };
}

export function toInvoicePaymentFacts(data: InvoicePayment, at: number): Fact[] {
  const { payment, currency } = data;
  const id = payment.payment_intent ?? payment.charge;
  if (data.status !== "paid" || !data.amount_paid) return [];
  const paidAt = data.status_transitions?.paid_at ?? at;
  const paidFields = { amount: toAmount(data.amount_paid, currency), currency, paidAt };
  if (!id) return [{ id: payment.payment_record ?? data.invoice, ...paidFields, ...PAID_OUT_OF_BAND }];
  // Only the invoice's default intent is aliased to it. A manually attached one may pay a part, or several invoices.
  if (data.is_default === false) return [{ id, currency }];
  return [{ id, aliases: [data.invoice], status: "succeeded", ...paidFields }];
}
