import { hash } from "node:crypto";
import { unescape as percentDecode } from "node:querystring";
import { z } from "zod";
import type { Fact } from "../../domain/model/fact.js";

import { getCurrencyByNumber } from "../../domain/money/currency.js";
import { DAY_MS } from "../../util/time.js";
import { type ParsedEvent, PayloadParseError, type VerifiedEvent } from "../provider.js";
import { countSchema, digitsSchema, idSchema, parsePayload, readMinorUnits } from "../shared/payload.js";
import { decodeParameters, readForm } from "./verify.js";

export interface Terminal {
  /** The merchant code. */
  account?: string;
  terminal?: number;
  reference: "Ds_Order" | "Ds_MerchantData";
}

// Text is form-encoded again inside the JSON. Unlike `decodeURIComponent`, `percentDecode` tolerates a lone "%".
const encodedTextSchema = z
  .string()
  .nullish()
  .transform((value) => percentDecode((value ?? "").replaceAll("+", " ")));

const notificationSchema = z.object({
  Ds_Order: z.string(),
  Ds_MerchantCode: digitsSchema,
  Ds_Terminal: countSchema,
  Ds_TransactionType: idSchema,
  // Digits are required, since `Number("")` and `Number(null)` are 0, which means approved.
  Ds_Response: digitsSchema.refine((digits) => digits.length <= 4, "expected at most 4 digits").transform(Number),
  Ds_Amount: digitsSchema,
  Ds_Currency: digitsSchema,
  Ds_MerchantData: encodedTextSchema,
  Ds_Date: encodedTextSchema,
  Ds_Hour: encodedTextSchema,
  Ds_AuthorisationCode: encodedTextSchema,
});
type Notification = z.output<typeof notificationSchema>;

/** `Ds_Date` and `Ds_Hour` have no time zone, so this must exceed any offset from UTC. */
const MAX_AGE_MS = DAY_MS;
const CONFIRMED_RESPONSE = 900;
const VOIDED_RESPONSE = 400;
const IN_PROGRESS_RESPONSES = new Set([8102, 8210, 8220, 9930, 9997, 9998, 9999]);
const isApproved = (response: number): boolean => response <= 99;
const isPositive = (response: number): boolean =>
  isApproved(response) || [CONFIRMED_RESPONSE, VOIDED_RESPONSE].includes(response);

type Operation = "payment" | "hold" | "capture" | "refund" | "hold_void" | "payment_void" | "refund_void";

const OPERATIONS = new Map<string, Operation>([
  ["0", "payment"],
  ["38", "payment"],
  ["1", "hold"],
  ["7", "hold"],
  ["2", "capture"],
  ["8", "capture"],
  ["3", "refund"],
  ["9", "hold_void"],
  ["45", "payment_void"],
  ["46", "refund_void"],
]);

// Types that pay the merchant nothing: an unreferenced refund, a payout, and the deletion of a stored card.
const NON_PAYMENT_TYPES = new Set(["34", "37", "44"]);
/** A payment link. It reports that the link was sent, but an approval may mean that it was paid. */
const PAYMENT_LINK = "F";

export function readEvent({ body }: VerifiedEvent, source: Terminal, now: number): ParsedEvent {
  const { parameters } = readForm(body);
  const data = parsePayload(notificationSchema, decodeParameters(parameters));
  const code = data.Ds_TransactionType;

  const account = getAccount(data, source);
  const isIgnored = NON_PAYMENT_TYPES.has(code) || (code === PAYMENT_LINK && !isPositive(data.Ds_Response));
  const fields = isIgnored ? undefined : interpretResponse(data, source, now);
  return {
    // Only the parameters are signed. The enclosing form has many equivalent encodings.
    key: hash("sha256", parameters),
    type: OPERATIONS.get(code) ?? `type_${code}`,
    account,
    facts: fields ? [{ id: data.Ds_Order, account, ...fields }] : [],
    forward: code === PAYMENT_LINK || undefined,
  };
}

/** Codes are numbers ("001" is 1). Another terminal of the same merchant counts as another account. */
function getAccount(data: Notification, { account, terminal }: Terminal): string {
  const sameMerchant = account !== undefined && BigInt(account) === BigInt(data.Ds_MerchantCode);
  const merchant = sameMerchant ? account : data.Ds_MerchantCode;
  return terminal === undefined || terminal === data.Ds_Terminal ? merchant : `${merchant}/${data.Ds_Terminal}`;
}

/** Declines are signed too, and 0900 is a capture or a refund, so type and response are always read together. */
function interpretResponse(data: Notification, source: Terminal, now: number): Omit<Fact, "id"> | undefined {
  const operation = OPERATIONS.get(data.Ds_TransactionType);
  const response = data.Ds_Response;
  const currency = getCurrencyByNumber(data.Ds_Currency);
  if (!currency) throw new PayloadParseError("Ds_Currency: expected an ISO 4217 currency number");
  const amount = readMinorUnits(data.Ds_Amount, currency);
  // A capture is the merchant's own later request, and may carry other merchant data than the hold did.
  const reference =
    (operation === "capture" && source.reference !== "Ds_Order" ? "" : data[source.reference]) || undefined;
  const createPaymentFields = (status: Fact["status"]): Omit<Fact, "id"> => ({ status, amount, currency, reference });
  // Redsys has no refund id. Only these fields distinguish two refunds of one order.
  const id = [operation, data.Ds_Date, data.Ds_Hour, data.Ds_Amount, data.Ds_AuthorisationCode.trim()].join(" ");
  const description = `Redsys answered ${response} to an operation of type ${data.Ds_TransactionType}`;

  switch (operation) {
    case "payment":
      if (!isApproved(response)) break;
      // A buyer's browser can keep a signed copy, and post it after an earlier system has served the order.
      if (now - getLocalTime(data) > MAX_AGE_MS) {
        const note = `Redsys approved it on ${data.Ds_Date}, so it may have been served before.`;
        return { ...createPaymentFields("unclear"), note };
      }
      return createPaymentFields("succeeded");
    case "hold":
      if (isApproved(response)) return createPaymentFields("pending");
      break;
    case "capture":
      if (response === CONFIRMED_RESPONSE) return createPaymentFields("succeeded");
      break;
    case "refund":
    case "hold_void":
    case "payment_void":
    case "refund_void":
      if (!isPositive(response)) return undefined;
      if (response !== (operation === "refund" ? CONFIRMED_RESPONSE : VOIDED_RESPONSE))
        throw new PayloadParseError(description);
      if (operation === "hold_void") return { status: "failed" };
      if (operation !== "refund_void") return { reversals: [{ kind: "refund", id, amount, state: "taken" }] };
      return { reversals: [{ kind: "refund", id, amount, state: "undone", unpaired: true }] };
  }
  // It may void or refund a payment that has succeeded, which an `unclear` fact would leave unchanged and unreviewed.
  if (operation === undefined && (response === CONFIRMED_RESPONSE || response === VOIDED_RESPONSE))
    throw new PayloadParseError(`${description} on order ${data.Ds_Order}, which may have moved money`);
  if (isPositive(response))
    return { ...createPaymentFields("unclear"), note: `${description}, which is not known to mean "paid".` };
  return createPaymentFields(IN_PROGRESS_RESPONSES.has(response) ? "pending" : "failed");
}

/** `Ds_Date` (DD/MM/YYYY) and `Ds_Hour` (HH:mm), read as UTC. NaN if they have another format. */
function getLocalTime({ Ds_Date, Ds_Hour }: Notification): number {
  const [, day, month, year, time] = /^(\d\d)\/(\d\d)\/(\d{4}) (\d\d:\d\d)$/.exec(`${Ds_Date} ${Ds_Hour}`) ?? [];
  return year ? Date.parse(`${year}-${month}-${day}T${time}Z`) : Number.NaN;
}
