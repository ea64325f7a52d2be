import { z } from "zod";
import type { Fact, ReversalFact } from "../../domain/model/fact.js";
import { ZERO } from "../../domain/money/amount.js";
import { createStatusReader, getUnlistedTotal } from "../shared/facts.js";
import { findReference } from "../shared/metadata.js";
import { currencyCodeSchema, decimalSchema, idSchema, isoTimeSchema, lenientTextSchema } from "../shared/payload.js";

export const paymentSchema = z.object({
  id: idSchema,
  status: z.string(),
  status_detail: lenientTextSchema,
  external_reference: idSchema.optional().catch(undefined),
  metadata: z.unknown().optional(),
  transaction_amount: decimalSchema,
  transaction_amount_refunded: decimalSchema.nullish(),
  currency_id: currencyCodeSchema,
  live_mode: z.boolean(),
  collector_id: idSchema.nullish(),
  date_approved: isoTimeSchema.nullish(),
  date_last_updated: isoTimeSchema.nullish(),
  payer: z.object({ email: lenientTextSchema }).nullish().catch(null),
  refunds: z.array(z.object({ id: idSchema, amount: decimalSchema, status: lenientTextSchema })).nullish(),
});

type Payment = z.output<typeof paymentSchema>;

const readStatus = createStatusReader("Mercado Pago", {
  approved: "succeeded",
  // Only an approved payment can reach these three statuses.
  refunded: "succeeded",
  in_mediation: "succeeded",
  charged_back: "succeeded",
  pending: "pending",
  in_process: "pending",
  authorized: "pending",
  rejected: "failed",
  cancelled: "failed",
});

export function toPaymentFact(data: Payment, metadataKey: string | undefined): Fact {
  return {
    id: data.id,
    ...readStatus(data.status),
    amount: data.transaction_amount,
    currency: data.currency_id,
    reference: metadataKey ? findReference(data.metadata, metadataKey) : data.external_reference,
    paidAt: data.date_approved ?? undefined,
    customer: data.payer?.email ? { email: data.payer.email } : undefined,
    account: data.collector_id ?? undefined,
    mode: data.live_mode ? "live" : "test",
    reversals: [...getRefunds(data), ...getDisputes(data)],
  };
}

function getRefunds(data: Payment): ReversalFact[] {
  const at = data.date_last_updated ?? undefined;
  const listed = (data.refunds ?? []).map(({ id, amount, status }): ReversalFact => {
    const state = status === "rejected" || status === "cancelled" ? "undone" : "taken";
    return { kind: "refund", id, amount, state, at };
  });
  const total = data.status === "refunded" ? data.transaction_amount : (data.transaction_amount_refunded ?? ZERO);
  const taken = listed.filter(({ state }) => state === "taken");
  return [...listed, ...getUnlistedTotal("refund", total, taken, at)];
}

/** A payment reports its dispute only as a status, so these ids are synthetic. */
function getDisputes({ status, status_detail: detail }: Payment): ReversalFact[] {
  // A claim that the buyer wins becomes a refund or chargeback. One that the seller wins is not reported, so it could
  // not be undone.
  if (status === "in_mediation") return [{ kind: "dispute", id: "mediation", state: "noted" }];
  if (status !== "charged_back") return [];
  if (detail !== "settled" && detail !== "reimbursed") return [{ kind: "dispute", id: "chargeback", state: "taken" }];
  // Published descriptions of these two disagree on who won, so both open a review.
  const note = `Mercado Pago closed the chargeback as "${detail}". Accept only if its dashboard shows that you kept the money.`;
  return [{ kind: "dispute", id: "chargeback", state: "undone", note }];
}
