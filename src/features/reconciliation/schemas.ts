import { z } from "zod";
import type { Category } from "../../domain/payments/breakdown.js";

const amountSchema = z.string().describe("An exact decimal in major units");

const createTotalFields = <Value extends z.ZodType>(value: Value): Record<"received" | Category, Value> => ({
  received: value,
  delivered: value.describe("Delivered or credited, here or before the cut-over") as Value,
  onItsWay: value,
  held: value,
  dismissed: value,
  reversed: value,
});

const createSampleSchema = <Row extends z.ZodType>(
  row: Row,
): z.ZodObject<{ count: z.ZodNumber; rows: z.ZodArray<Row> }> =>
  z.object({ count: z.number(), rows: z.array(row).describe("The first `limit` of them") });

export const reconciledPaymentSchema = z.object({
  merchant: z.string(),
  source: z.string(),
  id: z.string(),
  reference: z.string().nullable(),
  order: z.string().nullable(),
  paidAt: z.iso.datetime(),
  currency: z.string(),
  ...createTotalFields(amountSchema),
  reason: z
    .string()
    .describe("A review's reason, or fulfilled, served, delivering, finding_order, dismissed or reversed"),
});

const statementRowSchema = z.object({ line: z.number(), id: z.string(), amount: amountSchema, currency: z.string() });

const statementSchema = z.object({
  source: z.string(),
  columns: z.record(z.string(), z.string()).describe("The header that each field was read from"),
  rows: z.number(),
  matched: z.number(),
  skipped: z.object({
    negative: z.number(),
    unpaid: z.number(),
    outsidePeriod: z.number(),
    served: z.number(),
    otherSite: z.number(),
    otherCurrency: z.number(),
  }),
  onlyInStatement: createSampleSchema(statementRowSchema),
  onlyInPaidonce: createSampleSchema(reconciledPaymentSchema),
  different: createSampleSchema(statementRowSchema.extend({ detail: z.string() })),
});

export const reconciliationSchema = z.object({
  merchant: z.string().describe("`*` if the report covers several merchants"),
  from: z.iso.datetime().nullable().describe("The period that the figures cover: from inclusive, to exclusive"),
  to: z.iso.datetime().nullable(),
  complete: z.boolean().describe("False if `maxPayments` was reached. `from` is then later than was asked"),
  ok: z.boolean().describe("Complete, and without a finding"),
  totals: z.array(
    z.object({
      source: z.string(),
      currency: z.string(),
      ...createTotalFields(z.object({ amount: amountSchema, payments: z.number() })),
    }),
  ),
  paidNotDelivered: createSampleSchema(reconciledPaymentSchema),
  deliveredThenReversed: createSampleSchema(reconciledPaymentSchema),
  statement: statementSchema.nullable(),
});

export type ReconciledPayment = z.output<typeof reconciledPaymentSchema>;
export type StatementView = z.output<typeof statementSchema>;
export type Reconciliation = z.output<typeof reconciliationSchema>;
