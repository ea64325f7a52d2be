import { z } from "zod";
import type { Fact, ReversalFact } from "../../domain/model/fact.js";
import { ZERO } from "../../domain/money/amount.js";
import { createStatusReader, getUnlistedTotal } from "../shared/facts.js";
import { findReference } from "../shared/metadata.js";
import { currencyCodeSchema, decimalSchema, idSchema, isoTimeSchema } from "../shared/payload.js";

const moneySchema = z.object({ currency: currencyCodeSchema, value: decimalSchema });
const modeSchema = z.enum(["live", "test"]);

export const refundSchema = z.object({
  id: idSchema,
  paymentId: idSchema,
  amount: moneySchema,
  status: z.enum(["queued", "pending", "processing", "refunded", "failed", "canceled"]),
  mode: modeSchema.optional(),
});

export const chargebackSchema = z.object({
  id: idSchema,
  paymentId: idSchema,
  amount: moneySchema,
  reversedAt: isoTimeSchema.nullish(),
});

export const paymentSchema = z.object({
  id: idSchema,
  mode: modeSchema,
  profileId: idSchema.nullish(),
  status: z.string(),
  amount: moneySchema,
  amountCaptured: moneySchema.nullish(),
  amountRefunded: moneySchema.nullish(),
  amountChargedBack: moneySchema.nullish(),
  metadata: z.unknown().optional(),
  subscriptionId: idSchema.nullish(),
  paidAt: isoTimeSchema.nullish(),
  _embedded: z
    .object({
      refunds: z.array(refundSchema.omit({ paymentId: true })).nullish(),
      chargebacks: z.array(chargebackSchema.omit({ paymentId: true })).nullish(),
    })
    .nullish(),
});

type Refund = Omit<z.output<typeof refundSchema>, "paymentId">;
type Chargeback = Omit<z.output<typeof chargebackSchema>, "paymentId">;

const readStatus = createStatusReader("Mollie", {
  paid: "succeeded",
  open: "pending",
  pending: "pending",
  authorized: "pending",
  failed: "failed",
  canceled: "failed",
  expired: "failed",
});

/** A queued refund already counts: the merchant has decided on it, and nothing more should be delivered. */
export function toRefundReversal(data: Refund, at: number): ReversalFact {
  const state = data.status === "failed" || data.status === "canceled" ? "undone" : "taken";
  return { kind: "refund", id: data.id, amount: data.amount.value, state, at };
}

export function toChargebackReversal({ id, amount, reversedAt }: Chargeback, at: number): ReversalFact {
  return { kind: "dispute", id, amount: amount.value, state: reversedAt ? "undone" : "taken", at: reversedAt ?? at };
}

/** `at` is the time of Mollie's event or response. */
export function toPaymentFact(data: z.output<typeof paymentSchema>, metadataKey: string | undefined, at: number): Fact {
  const { status, note } = readStatus(data.status);
  const captured = data.amountCaptured?.value ?? ZERO;
  const refunds = data._embedded?.refunds?.map((item) => toRefundReversal(item, at)) ?? [];
  const chargebacks = data._embedded?.chargebacks?.map((item) => toChargebackReversal(item, at)) ?? [];
  const subscription = data.subscriptionId ?? undefined;
  return {
    id: data.id,
    status,
    note,
    // A payment that is captured in part is `paid` too.
    amount: status === "succeeded" && captured !== ZERO ? captured : data.amount.value,
    currency: data.amount.currency,
    reference: metadataKey ? findReference(data.metadata, metadataKey) : idSchema.safeParse(data.metadata).data,
    paidAt: data.paidAt ?? undefined,
    // A subscription copies its own metadata to each payment that it makes.
    subscription,
    renewal: subscription ? true : undefined,
    providerKeys: subscription ? [subscription] : undefined,
    account: data.profileId ?? undefined,
    mode: data.mode,
    reversals: [
      ...refunds,
      ...getUnlistedTotal("refund", data.amountRefunded?.value ?? ZERO, refunds, at),
      ...chargebacks,
      ...getUnlistedTotal("dispute", data.amountChargedBack?.value ?? ZERO, chargebacks, at),
    ],
  };
}
