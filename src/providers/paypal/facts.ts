import { z } from "zod";
import type { Fact, ReversalFact } from "../../domain/model/fact.js";
import { PayloadParseError } from "../provider.js";
import { createStatusReader } from "../shared/facts.js";
import {
  currencyCodeSchema,
  decimalSchema,
  idSchema,
  isoTimeSchema,
  lenientTextSchema,
  parsePayload,
} from "../shared/payload.js";

export type ReferenceField = "custom_id" | "invoice_id";

// A reversal is reported with either sign.
const absoluteAmountSchema = z.preprocess(
  (value) => (typeof value === "string" ? value.replace(/^-/, "") : value),
  decimalSchema,
);
const reversedMoneySchema = z.object({ currency_code: currencyCodeSchema, value: absoluteAmountSchema });

const captureSchema = z.object({
  id: idSchema,
  status: z.string(),
  amount: z.object({ currency_code: currencyCodeSchema, value: decimalSchema }),
  custom_id: lenientTextSchema,
  invoice_id: lenientTextSchema,
  payee: z.object({ merchant_id: idSchema.nullish() }).nullish(),
  create_time: isoTimeSchema.nullish(),
});

const refundSchema = z.object({
  id: idSchema,
  status: z.enum(["COMPLETED", "PENDING", "FAILED", "CANCELLED"]),
  amount: reversedMoneySchema,
  create_time: isoTimeSchema.nullish(),
  update_time: isoTimeSchema.nullish(),
  links: z.array(z.object({ rel: z.string(), href: z.string() })),
});

const disputeSchema = z.object({
  dispute_id: idSchema,
  status: z.string(),
  dispute_life_cycle_stage: lenientTextSchema,
  dispute_amount: reversedMoneySchema,
  dispute_outcome: z
    .object({ outcome_code: lenientTextSchema, amount_refunded: reversedMoneySchema.nullish() })
    .nullish(),
  disputed_transactions: z.array(z.object({ seller_transaction_id: idSchema })).min(1),
  update_time: isoTimeSchema.nullish(),
});

const readStatus = createStatusReader("PayPal", {
  COMPLETED: "succeeded",
  PARTIALLY_REFUNDED: "succeeded",
  REFUNDED: "succeeded",
  PENDING: "pending",
  DECLINED: "failed",
  DENIED: "failed",
  FAILED: "failed",
});
const APPEAL_STAGES = ["PRE_ARBITRATION", "ARBITRATION"];
const LOST_OUTCOMES = ["RESOLVED_BUYER_FAVOUR", "ACCEPTED"];
const WON_OUTCOMES = ["RESOLVED_SELLER_FAVOUR", "CANCELED_BY_BUYER", "DENIED"];

/** A reversal, and the captures that it applies to. */
export interface CaptureReversal {
  captureIds: string[];
  currency: string;
  fact: ReversalFact;
}

export function readCapture(resource: unknown, reference: ReferenceField): Fact {
  const data = parsePayload(captureSchema, resource);
  const { status, note } = readStatus(data.status);
  return {
    id: data.id,
    status,
    note,
    amount: data.amount.value,
    currency: data.amount.currency_code,
    reference: data[reference],
    // Not `update_time`, which a refund changes.
    paidAt: status === "succeeded" ? (data.create_time ?? undefined) : undefined,
    account: data.payee?.merchant_id ?? undefined,
    reversals: data.status === "REFUNDED" ? [{ kind: "refund", state: "taken" }] : [],
  };
}

/** `total_refunded_amount` is not read: it includes reversals, which are recorded as disputes. */
export function readRefund(resource: unknown): CaptureReversal {
  const data = parsePayload(refundSchema, resource);
  const captureId = data.links.find(({ rel }) => rel === "up")?.href.match(/\/([A-Za-z0-9-]+)$/)?.[1];
  if (!captureId) throw new PayloadParseError('links: no "up" link names the capture');
  const state = data.status === "FAILED" || data.status === "CANCELLED" ? "undone" : "taken";
  const at = data.update_time ?? data.create_time ?? undefined;
  const fact: ReversalFact = { kind: "refund", id: data.id, amount: data.amount.value, state, at };
  return { captureIds: [captureId], currency: data.amount.currency_code, fact };
}

/** A reversal is often the debit for a dispute that it does not name. As an increment, it is not counted twice. */
export function readReversal(resource: unknown): CaptureReversal {
  const reversal = readRefund(resource);
  const { id, amount, state, at } = reversal.fact;
  const identity = state === "taken" ? { incrementId: id } : { id };
  return { ...reversal, fact: { kind: "dispute", ...identity, amount, state, at } };
}

export function readDispute(resource: unknown): CaptureReversal {
  const data = parsePayload(disputeSchema, resource);
  const stage = data.dispute_life_cycle_stage ?? "";
  const outcome = data.status === "RESOLVED" ? (data.dispute_outcome?.outcome_code ?? "NONE") : undefined;
  const isLost = outcome !== undefined && LOST_OUTCOMES.includes(outcome);
  const { value, currency_code } = (isLost && data.dispute_outcome?.amount_refunded) || data.dispute_amount;
  const captureIds = data.disputed_transactions.map((transaction) => transaction.seller_transaction_id);
  const fact: ReversalFact = {
    kind: "dispute",
    id: data.dispute_id,
    // One amount cannot be split across several captures, so each is disputed in full.
    amount: captureIds.length === 1 ? value : undefined,
    state: outcome === undefined || isLost ? "taken" : "undone",
    // Three steps (open, lost, won) per stage, since each appeal can overturn the outcome.
    step: 3 * (APPEAL_STAGES.indexOf(stage) + 1) + (outcome === undefined ? 1 : isLost ? 2 : 3),
    at: data.update_time ?? undefined,
    mayBeRefunded: isLost || undefined,
  };
  // An inquiry moves no money. A settlement of one is reported as a refund.
  if (stage === "INQUIRY") Object.assign(fact, { state: "noted", step: 0 });
  else if (outcome && !isLost && !WON_OUTCOMES.includes(outcome))
    fact.note = `PayPal closed the dispute as ${outcome}. Accept only if its dashboard shows that you kept the money.`;
  return { captureIds, currency: currency_code, fact };
}
