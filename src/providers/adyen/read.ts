import { hash } from "node:crypto";
import { z } from "zod";
import type { Fact, ReversalFact } from "../../domain/model/fact.js";
import type { Amount } from "../../domain/money/amount.js";
import type { ParsedEvent, VerifiedEvent } from "../provider.js";
import { currencyCodeSchema, digitsSchema, idSchema, parsePayload, readMinorUnits } from "../shared/payload.js";
import { getSignedText, type NotificationItem, readItems } from "./verify.js";

export type CaptureMode = "automatic" | "manual";

// Where Adyen's minor units differ from ISO 4217's, and the offshore yuan, which ISO 4217 does not list.
export const EXPONENT_OVERRIDES: Record<string, number> = { CLP: 2, CVE: 0, IDR: 0, ISK: 2, CNH: 2 };

// A dispute's outcome can change several times and its events have no signed time, so `step` orders them.
const DISPUTE_STAGES = new Map<string, Pick<ReversalFact, "state" | "step">>([
  ["REQUEST_FOR_INFORMATION", { state: "noted", step: 0 }],
  ["NOTIFICATION_OF_CHARGEBACK", { state: "noted", step: 0 }],
  ["DISPUTE_OPENED_WITH_CHARGEBACK", { state: "taken", step: 1 }],
  ["CHARGEBACK", { state: "taken", step: 1 }],
  ["DISPUTE_DEFENSE_PERIOD_ENDED", { state: "taken", step: 1 }],
  ["CHARGEBACK_REVERSED", { state: "undone", step: 2 }],
  ["SECOND_CHARGEBACK", { state: "taken", step: 3 }],
  ["PREARBITRATION_WON", { state: "undone", step: 4 }],
  ["PREARBITRATION_LOST", { state: "taken", step: 5 }],
  ["SCHEME_ARBITRATION_WON", { state: "undone", step: 6 }],
  ["SCHEME_ARBITRATION_LOST", { state: "taken", step: 7 }],
]);

const NO_CAPTURE_NOTE =
  "Adyen authorised it but offers no capture, so no CAPTURE event may follow, as with iDEAL. " +
  "Accept it if the Customer Area shows it as captured or settled.";

const outcomeSchema = z.object({ success: z.enum(["true", "false"]) });
const idsSchema = z.object({ pspReference: idSchema, merchantAccountCode: idSchema });
const amountSchema = z.object({ amount: z.object({ value: digitsSchema, currency: currencyCodeSchema }) });

export function readEvent({ body }: VerifiedEvent, capture: CaptureMode): ParsedEvent {
  // Items can be repeated or reordered, and unsigned fields changed, without invalidating a signature. The key ignores
  // all three.
  const byText = new Map(readItems(body).map((item) => [getSignedText(item), item]));
  const texts = [...byText.keys()].sort();
  const items = [...byText.values()];
  const accounts = new Set(items.map((item) => item.merchantAccountCode || undefined));
  return {
    key: hash("sha256", JSON.stringify(texts)),
    type: [...new Set(items.map((item) => item.eventCode))].join(","),
    account: accounts.size === 1 ? [...accounts][0] : undefined,
    facts: items.flatMap((item) => toFact(item, capture) ?? []),
  };
}

function toFact(item: NotificationItem, capture: CaptureMode): Fact | undefined {
  const attempt = readAttempt(item, capture);
  const fields = attempt ?? readModification(item, capture);
  // On CAPTURE_FAILED and REFUND_FAILED, `success: "true"` means that the failure occurred.
  if (!fields || (!attempt && !isSuccessful(item))) return undefined;
  const { pspReference, merchantAccountCode: account } = parsePayload(idsSchema, item);
  if (attempt) return { id: pspReference, account, reference: item.merchantReference || undefined, ...fields };
  // A modification may have its own `merchantReference`, so it is linked by id. Some dispute events have only the
  // dispute's id.
  const id = item.originalReference || pspReference;
  return { id, aliases: id === pspReference ? undefined : [pspReference], account, ...fields };
}

function readAttempt(item: NotificationItem, capture: CaptureMode): Omit<Fact, "id"> | undefined {
  if (item.eventCode === "OFFER_CLOSED")
    return isSuccessful(item) ? { status: "failed", ...readMoney(item) } : undefined;
  if (item.eventCode !== "AUTHORISATION") return undefined;
  if (!isSuccessful(item)) return { status: "failed", ...readMoney(item) };
  if (capture === "automatic") return { status: "succeeded", ...readMoney(item) };
  // `operations` is unsigned, so it can only suppress the review. It never makes a payment succeed.
  if (item.operations?.includes("CAPTURE")) return { status: "pending", ...readMoney(item) };
  return { status: "unclear", note: NO_CAPTURE_NOTE, ...readMoney(item) };
}

function readModification(item: NotificationItem, capture: CaptureMode): Omit<Fact, "id"> | undefined {
  const id = item.pspReference ?? undefined;
  const createRefund = (state: ReversalFact["state"], amount?: Amount): ReversalFact[] => [
    { kind: "refund", id, state, amount },
  ];
  // With automatic capture the authorisation counted as paid, so an uncaptured amount is a refund.
  const cancelUncaptured = (amount?: Amount): Omit<Fact, "id"> => ({
    status: "failed",
    reversals: capture === "automatic" ? createRefund("taken", amount) : undefined,
  });
  switch (item.eventCode) {
    case "CAPTURE":
      return { status: "succeeded", captureId: item.originalReference ? id : undefined, ...readMoney(item) };
    case "CAPTURE_FAILED":
    case "REFUND":
      return { reversals: createRefund("taken", readMoney(item).amount) };
    case "REFUND_FAILED":
    case "REFUNDED_REVERSED":
      return { reversals: createRefund("undone", readMoney(item).amount) };
    case "CANCEL_OR_REFUND":
      // Only an unsigned field distinguishes the two. In both cases the whole amount is reversed.
      return { status: "failed", reversals: createRefund("taken") };
    case "CANCELLATION":
    case "TECHNICAL_CANCEL":
      return cancelUncaptured();
    case "EXPIRE":
      return cancelUncaptured(readMoney(item).amount);
  }
  const stage = DISPUTE_STAGES.get(item.eventCode ?? "");
  return stage && { reversals: [{ kind: "dispute", id, amount: readMoney(item).amount, ...stage }] };
}

const isSuccessful = (item: NotificationItem): boolean => parsePayload(outcomeSchema, item).success === "true";

function readMoney(item: NotificationItem): { amount: Amount; currency: string } {
  const { value, currency } = parsePayload(amountSchema, item).amount;
  return { amount: readMinorUnits(value, currency, EXPONENT_OVERRIDES[currency]), currency };
}
