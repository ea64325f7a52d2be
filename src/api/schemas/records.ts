// The records that the library and the HTTP API return. The OpenAPI document is generated from these schemas.
import { z } from "zod";
import type { PaymentAttributes, PaymentValues } from "../../domain/model/attributes.js";
import { MESSAGE_TYPES } from "../../domain/model/message.js";
import { ACTIONS, REVIEW_REASONS } from "../../domain/model/review.js";
import { decimalSchema, isoTimeSchema, nullableTextSchema, nullableTimeSchema, textSchema } from "./fields.js";

export const EVENT_STATUSES = ["received", "processing", "completed", "error"] as const;
export const PAYMENT_STATUSES = ["pending", "failed", "succeeded"] as const;
export const ORDER_STATUSES = ["open", "paid", "fulfilled", "cancelled", "refunded"] as const;
export const TASK_STATUSES = ["pending", "running", "done", "unknown", "failed", "cancelled"] as const;
export const REVIEW_STATUSES = ["open", "resolved"] as const;

/** A field that is added to the domain's types does not compile until it is in the schema and the serializer, or excluded. */
export type PaymentFieldName = Exclude<keyof PaymentValues | keyof PaymentAttributes, "renewal">;

export const paymentSchema = z.object({
  source: textSchema,
  id: textSchema,
  aliases: z.array(textSchema),
  status: z.enum(PAYMENT_STATUSES),
  amount: decimalSchema.nullable(),
  subtotal: decimalSchema.nullable(),
  currency: nullableTextSchema,
  network: nullableTextSchema,
  reference: nullableTextSchema,
  providerKeys: z.array(textSchema),
  refunded: decimalSchema,
  disputed: decimalSchema,
  dispute: z.enum(["inquiry", "open", "won"]).nullable().describe("`open` also covers a dispute that was lost"),
  order: nullableTextSchema.describe("The reference of the order that it pays"),
  setAside: z.enum(["dismissed", "served"]).nullable(),
  reviews: z.array(z.enum(REVIEW_REASONS)).describe("The reasons of its open reviews"),
  customer: z.object({ email: textSchema.optional(), name: textSchema.optional() }).nullable(),
  quantity: z.number().optional(),
  subscription: textSchema.optional(),
  period: z.object({ start: isoTimeSchema, end: isoTimeSchema }).optional(),
  txHash: nullableTextSchema,
  via: z.enum(["webhook", "sweep", "sync", "import", "operator"]),
  paidAt: nullableTimeSchema,
  createdAt: isoTimeSchema,
} satisfies z.ZodRawShape & Record<PaymentFieldName, z.ZodType>);

export const syncedPaymentSchema = paymentSchema.extend({
  orderStatus: z.enum(ORDER_STATUSES).nullable().describe("Of the order that it pays. Null if it is unpaid or held"),
});

export const taskSchema = z.object({
  key: textSchema,
  type: z.enum(MESSAGE_TYPES),
  destination: textSchema,
  status: z.enum(TASK_STATUSES),
  order: nullableTextSchema,
  attempts: z.number(),
  result: nullableTextSchema,
  everInDoubt: z.boolean(),
  nextAttemptAt: nullableTimeSchema,
  log: z.array(
    z.object({
      at: isoTimeSchema,
      ms: z.number(),
      outcome: z.enum(["done", "not_done", "refused", "in_doubt"]),
      detail: nullableTextSchema,
    }),
  ),
  createdAt: isoTimeSchema,
});

const termsSchema = z.object({
  currency: textSchema,
  amount: decimalSchema.nullable(),
  minAmount: decimalSchema.nullable(),
  maxAmount: decimalSchema.nullable(),
  network: nullableTextSchema,
  compare: z.enum(["total", "subtotal"]),
  allowFree: z.boolean(),
  data: z.unknown(),
  credit: z
    .object({ wallet: textSchema.optional(), amount: decimalSchema.optional(), unit: textSchema.optional() })
    .nullable(),
  destinations: z.array(textSchema),
});

export const orderSchema = z.object({
  merchant: textSchema,
  reference: textSchema,
  status: z.enum(ORDER_STATUSES),
  ...termsSchema.shape,
  offer: nullableTextSchema,
  received: decimalSchema.describe("The sum of its succeeded payments in its currency, held ones included"),
  payments: z.array(paymentSchema).describe("The payment that pays it, then any others with its reference"),
  tasks: z.array(taskSchema),
  expiresAt: nullableTimeSchema,
  createdAt: isoTimeSchema,
  paidAt: nullableTimeSchema,
  fulfilledAt: nullableTimeSchema,
});

export const offerSchema = z.object({
  merchant: textSchema,
  id: textSchema,
  source: textSchema,
  providerKey: textSchema,
  ...termsSchema.shape,
  validFrom: nullableTimeSchema,
  validUntil: nullableTimeSchema,
  origin: z.enum(["api", "config"]),
  createdAt: isoTimeSchema,
});

export const eventSchema = z.object({
  source: textSchema,
  key: textSchema,
  type: textSchema,
  status: z.enum(EVENT_STATUSES),
  payment: nullableTextSchema,
  note: nullableTextSchema,
  repeats: z.number(),
  body: nullableTextSchema.optional().describe("Only when a single event is requested. Null once erased"),
  receivedAt: isoTimeSchema,
});

export const reviewSchema = z.object({
  id: textSchema,
  reason: z.enum(REVIEW_REASONS),
  status: z.enum(REVIEW_STATUSES),
  detail: textSchema,
  actions: z.array(z.enum(ACTIONS)),
  source: nullableTextSchema,
  payment: z.object({ source: textSchema, id: textSchema }).nullable(),
  order: nullableTextSchema,
  offer: nullableTextSchema,
  task: nullableTextSchema,
  event: nullableTextSchema,
  resolution: z
    .object({ action: z.enum(ACTIONS).nullable(), by: textSchema, note: textSchema, at: isoTimeSchema })
    .nullable(),
  createdAt: isoTimeSchema,
});

export const walletSchema = z.object({ id: textSchema, balances: z.record(textSchema, decimalSchema) });

export const entrySchema = z.object({
  wallet: textSchema,
  unit: textSchema,
  amount: decimalSchema.describe("Negative for a deduction"),
  balance: decimalSchema,
  cause: z.enum(["payment", "reversal", "reversal_undone", "debit", "opening"]),
  order: nullableTextSchema,
  key: nullableTextSchema.describe("A debit's key"),
  createdAt: isoTimeSchema,
});

export const auditSchema = z.object({
  id: textSchema,
  actor: textSchema,
  action: textSchema,
  note: textSchema,
  review: nullableTextSchema,
  payment: z.object({ source: textSchema, id: textSchema }).nullable(),
  order: nullableTextSchema,
  changes: z.array(textSchema),
  createdAt: isoTimeSchema,
});

export const actionResultSchema = z.object({
  changes: z.array(textSchema).describe("What changes, in plain words"),
  token: textSchema.describe("With a preview's token, the action is rejected if its changes now differ"),
});

export type PaymentView = z.output<typeof paymentSchema>;
export type SyncedView = z.output<typeof syncedPaymentSchema>;
export type TaskView = z.output<typeof taskSchema>;
export type TermsView = z.output<typeof termsSchema>;
export type OrderView = z.output<typeof orderSchema>;
export type OfferView = z.output<typeof offerSchema>;
export type EventView = z.output<typeof eventSchema>;
export type ReviewView = z.output<typeof reviewSchema>;
export type WalletView = z.output<typeof walletSchema>;
export type EntryView = z.output<typeof entrySchema>;
export type AuditView = z.output<typeof auditSchema>;
