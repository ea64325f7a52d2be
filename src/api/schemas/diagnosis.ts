import { z } from "zod";
import { MAX_MATCHES } from "../../features/diagnostics/search.js";
import { TIMELINE_KINDS } from "../../features/diagnostics/why/timeline.js";
import { STAGES } from "../../features/diagnostics/why/verdict.js";
import { isoTimeSchema, nullableTextSchema, textSchema } from "./fields.js";
import {
  auditSchema,
  entrySchema,
  eventSchema,
  orderSchema,
  paymentSchema,
  reviewSchema,
  walletSchema,
} from "./records.js";

const differencesSchema = z
  .array(textSchema)
  .describe("Differences from the recorded payment, and fields that could not be compared");

export const searchViewSchema = z.object({
  orders: z.array(orderSchema),
  payments: z.array(paymentSchema).describe("Those with this id, then those with this reference, e-mail or hash"),
  reviews: z.array(reviewSchema),
  wallets: z.array(walletSchema),
  events: z.array(eventSchema).describe("Events with this payment id, from sources that have no such payment"),
  more: z.boolean().describe(`Whether more than ${MAX_MATCHES} payments match`),
});

const providerViewSchema = z.object({
  source: textSchema,
  status: z.enum(["found", "not_found", "failed", "cannot_ask"]),
  detail: nullableTextSchema,
  payments: z.array(
    paymentSchema.pick({
      id: true,
      status: true,
      amount: true,
      currency: true,
      network: true,
      reference: true,
      refunded: true,
      disputed: true,
      paidAt: true,
    }),
  ),
  differences: differencesSchema,
});

const chainViewSchema = z.object({
  network: textSchema,
  txHash: textSchema,
  status: z.enum(["found", "reverted", "unmined", "not_found", "failed"]),
  detail: nullableTextSchema,
  confirmations: z.number().nullable(),
  transfers: z.array(
    z.object({
      contract: textSchema,
      token: nullableTextSchema.describe("The configured name of the contract. Null for any other"),
      recipient: textSchema,
      units: textSchema.describe("In the contract's smallest unit"),
      amount: nullableTextSchema,
    }),
  ),
  differences: differencesSchema,
});

const timelineItemSchema = z.object({ at: isoTimeSchema, kind: z.enum(TIMELINE_KINDS), text: textSchema });

export const whyViewSchema = z.object({
  verdict: z.object({ stage: z.enum(STAGES), summary: textSchema, nextStep: textSchema }),
  timeline: z.array(timelineItemSchema).describe("Oldest first"),
  order: orderSchema.nullable().describe("With its tasks"),
  payments: z.array(paymentSchema).describe("The payment that the verdict concerns, then the order's other payments"),
  events: z.array(eventSchema),
  entries: z.array(entrySchema),
  reviews: z.array(reviewSchema),
  audit: z.array(auditSchema),
  others: z.array(paymentSchema).describe("Payments of other purchases that the id also matches"),
  providers: z.array(providerViewSchema).describe("Empty unless `ask` is true"),
  chains: z.array(chainViewSchema).describe("Empty unless `ask` is true. Evidence only"),
});

export type SearchView = z.output<typeof searchViewSchema>;
export type WhyView = z.output<typeof whyViewSchema>;
export type { DoctorReport as DoctorView } from "../../features/diagnostics/doctor/check.js";
