import { z } from "zod";
import type { Fact, ReversalFact } from "../../domain/model/fact.js";
import { PayloadParseError } from "../provider.js";
import { createStatusReader } from "../shared/facts.js";
import { findReference } from "../shared/metadata.js";
import {
  countSchema,
  currencyCodeSchema,
  digitsSchema,
  idSchema,
  isoTimeSchema,
  parsePayload,
  readMinorUnits,
} from "../shared/payload.js";

const lineItemSchema = z.object({
  price: z.object({ id: idSchema }).nullish(),
  price_id: idSchema.nullish(),
  quantity: countSchema.nullish().catch(null),
  proration: z.unknown().optional(),
});

const totalsSchema = z.object({ subtotal: digitsSchema.nullish().catch(null), total: digitsSchema });

export const transactionSchema = z.object({
  id: idSchema,
  status: z.string(),
  origin: z.string().nullish(),
  currency_code: currencyCodeSchema,
  custom_data: z.unknown().optional(),
  subscription_id: idSchema.nullish(),
  billing_period: z.object({ starts_at: isoTimeSchema, ends_at: isoTimeSchema }).nullish().catch(null),
  billed_at: isoTimeSchema.nullish(),
  items: z.array(lineItemSchema).nullish(),
  // A downgrade's totals can be negative, so they are validated only for a paid transaction.
  details: z.object({ totals: z.looseObject({ total: idSchema }).nullish() }).nullish(),
  payments: z.array(z.object({ captured_at: isoTimeSchema.nullish() })).nullish(),
});
type Transaction = z.output<typeof transactionSchema>;

export const adjustmentSchema = z.object({
  id: idSchema,
  transaction_id: idSchema,
  action: z.string(),
  status: z.enum(["pending_approval", "approved", "rejected", "reversed"]),
  currency_code: currencyCodeSchema,
  totals: z.object({ total: idSchema }),
  created_at: isoTimeSchema.optional(),
  updated_at: isoTimeSchema.optional(),
});
type Adjustment = z.output<typeof adjustmentSchema>;

const paidTotalsSchema = z.object({ details: z.object({ totals: totalsSchema }) });

const readStatus = createStatusReader("Paddle", {
  draft: "pending",
  ready: "pending",
  billed: "pending",
  past_due: "pending",
  canceled: "failed",
  paid: "succeeded",
  completed: "succeeded",
});

/** Uses `status`, not the event type: `payment_failed` reports one attempt, and another may follow. */
export function toTransactionFacts(data: Transaction, metadataKey: string): Fact[] {
  const total = data.details?.totals?.total;
  // Neither a change of card nor a downgrade that leaves the buyer in credit is a purchase.
  if (total?.startsWith("-") || (total === "0" && data.origin === "subscription_payment_method_change")) return [];
  const { status, note } = readStatus(data.status);
  const fact: Fact = {
    id: data.id,
    status,
    note,
    amount: total === undefined ? undefined : readMinorUnits(total, data.currency_code),
    currency: data.currency_code,
    reference: findReference(data.custom_data, metadataKey),
    // Paddle copies the checkout's `custom_data` to every later transaction of the subscription.
    renewal: data.origin?.startsWith("subscription_") || undefined,
  };
  // The buyer can change a checkout's items until it is paid, so the items of an unpaid one are ignored.
  return [status === "pending" || status === "failed" ? fact : { ...fact, ...readPurchase(data) }];
}

function readPurchase(data: Transaction): Partial<Fact> {
  const { subtotal, total } = parsePayload(paidTotalsSchema, data).details.totals;
  // A proration covers part of a period, and must not match the offer for its price.
  const items = (data.items ?? []).filter((item) => !item.proration);
  const prices = items.flatMap((item) => item.price?.id ?? item.price_id ?? []);
  const captureTimes = (data.payments ?? []).flatMap((attempt) => attempt.captured_at ?? []);
  const freeBilledAt = total === "0" ? data.billed_at : undefined;
  const period = data.billing_period;
  return {
    subtotal: subtotal ? readMinorUnits(subtotal, data.currency_code) : undefined,
    providerKeys: prices.length > 0 ? prices : undefined,
    quantity: items.length === 1 ? (items[0]?.quantity ?? undefined) : undefined,
    paidAt: captureTimes.length > 0 ? captureTimes.reduce((a, b) => Math.max(a, b)) : (freeBilledAt ?? undefined),
    subscription: data.subscription_id ?? undefined,
    period: period
      ? { start: new Date(period.starts_at).toISOString(), end: new Date(period.ends_at).toISOString() }
      : undefined,
  };
}

export function toAdjustmentFacts(data: Adjustment): Fact[] {
  const reversal = toReversal(data);
  return reversal ? [{ id: data.transaction_id, reversals: [reversal] }] : [];
}

function toReversal(data: Adjustment): ReversalFact | undefined {
  const { action, status } = data;
  // A credit reduces an invoice or adds to the buyer's balance. It refunds no money.
  if (action === "credit" || action === "credit_reverse") return undefined;
  const amount = readMinorUnits(data.totals.total.replace(/^-/, ""), data.currency_code);
  const state = status === "approved" ? "taken" : status === "reversed" ? "undone" : "noted";
  if (action === "refund") return { kind: "refund", id: data.id, amount, state };

  const [, id, reverseSuffix] = /^(chargeback|chargeback_warning)(_reverse)?$/.exec(action) ?? [];
  if (!id) throw new PayloadParseError("action: expected a refund, a credit or a chargeback");
  if (reverseSuffix && status !== "approved") return undefined;
  if (state === "noted") return { kind: "dispute", id, amount, state };
  // A won chargeback is reported as "reversed", as a new unlinked adjustment, or as both. They therefore share one id
  // and are ordered by time: a later chargeback supersedes a win, and a win supersedes a simultaneous chargeback.
  const isWon = reverseSuffix !== undefined || state === "undone";
  const at = (status === "reversed" ? data.updated_at : data.created_at) ?? 0;
  return { kind: "dispute", id, amount, state: isWon ? "undone" : "taken", step: at * 2 + (isWon ? 2 : 1) };
}
