import { z } from "zod";
import type { Fact, ReversalFact } from "../../domain/model/fact.js";
import { currencyCodeSchema, digitsSchema, parsePayload } from "../shared/payload.js";
import { toAmount } from "./amount.js";
import { BASIL, chargeSchema, getRefundedTotal, getReleasedUnits } from "./charge.js";
import { expandableIdSchema, stripeIdSchema } from "./fields.js";

/** A refund or a dispute. Neither carries the payment's metadata. */
export const reversalSchema = z.object({
  id: stripeIdSchema,
  status: z.string().nullish(),
  amount: digitsSchema,
  currency: currencyCodeSchema,
  charge: expandableIdSchema.nullish(),
  payment_intent: expandableIdSchema.nullish(),
  balance_transactions: z.array(z.unknown()).nullish(),
});
type Reversal = z.output<typeof reversalSchema>;
type Stage = Pick<ReversalFact, "state" | "step">;

export function toReversalFacts(kind: ReversalFact["kind"], data: Reversal, at: number, mayBeRelease = false): Fact[] {
  const id = data.payment_intent ?? data.charge;
  // A refund of a customer's cash balance belongs to no payment.
  if (!id) return [];
  const stage = kind === "refund" ? getRefundStage(data, mayBeRelease) : getDisputeStage(data, at);
  const aliases = data.payment_intent && data.charge ? [data.charge] : undefined;
  const amount = toAmount(data.amount, data.currency);
  return [{ id, aliases, reversals: [{ kind, id: data.id, amount, ...stage, at }] }];
}

const expandedChargeSchema = z.object({ charge: chargeSchema.nullish() });

/** Reads a refund whose `charge` is expanded. A reply does not say under which API version a hold was captured. */
export function readListedRefund(json: unknown, at: number): Fact[] {
  const data = parsePayload(reversalSchema, json);
  const refunded = parsePayload(expandedChargeSchema, json).charge;
  if (!refunded || getReleasedUnits(refunded) !== BigInt(data.amount)) return toReversalFacts("refund", data, at);
  const facts = toReversalFacts("refund", data, at, true);
  // If the charge is refunded in full or was never captured, its own fields give the amount.
  if (refunded.refunded || !refunded.captured || (refunded.created ?? at) < Date.parse(BASIL)) {
    const total = getRefundedTotal(refunded, at, true);
    return facts.map((fact) => ({ ...fact, reversals: [...(fact.reversals ?? []), ...total] }));
  }
  const conflict = `Refund ${data.id} equals the uncaptured part of the hold, and may be its release. Check in Stripe whether captured money was refunded.`;
  return facts.map((fact) => ({ ...fact, conflict }));
}

function getRefundStage({ status }: Reversal, mayBeRelease: boolean): Stage {
  if (status === "failed" || status === "canceled") return { state: "undone" };
  return { state: mayBeRelease || status === "requires_action" ? "noted" : "taken" };
}

function getDisputeStage({ status, balance_transactions }: Reversal, at: number): Stage {
  if (status?.startsWith("warning_")) return { state: "noted" };
  if (status === "prevented") return { state: balance_transactions?.length ? "taken" : "noted" };
  // An appeal can overturn a decision either way, so the latest decision applies.
  const step = Math.floor(at / 1000);
  if (status === "won") return { state: "undone", step: step + 1 };
  if (status === "lost" || status?.startsWith("appeal_")) return { state: "taken", step };
  // Stripe may add statuses. An unknown one counts as a debit.
  return { state: "taken" };
}
