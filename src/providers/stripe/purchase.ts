import { z } from "zod";
import type { Fact } from "../../domain/model/fact.js";
import { ProviderApiError } from "../provider.js";
import { parsePayload } from "../shared/payload.js";
import { toAmount } from "./amount.js";
import { type Charge, chargeSchema, getRefundedTotal, toChargeFact } from "./charge.js";
import { getObject, listRows, type Query, type StripeContext } from "./context.js";
import { getDistinctIds, unixTimeSchema } from "./fields.js";
import { intentSchema, toIntentFact } from "./intent.js";
import {
  getInvoiceDetails,
  getSettlement,
  type InvoicePayment,
  invoicePaymentSchema,
  invoiceSchema,
  PAID_OUT_OF_BAND,
  toInvoicePaymentFacts,
} from "./invoice.js";
import { readMode } from "./read.js";
import { reversalSchema, toReversalFacts } from "./reversal.js";
import { getSessionDetails, readSession, type Session, sessionSchema } from "./session.js";

// Merges a purchase's objects into one fact with its amount, reference, price and reversals, so that no order is
// matched on partial data.

export const SESSION_EXPANSIONS = ["line_items", "payment_intent.latest_charge"];

/** Checkout pays a subscription's first invoice shortly before it links the session to the subscription. */
const SESSION_LAG_MS = 30_000;

/** Payment methods whose charge is created days before it succeeds. */
const DELAYED_METHOD = /_debit$|_bank_account$|^(sofort|boleto|oxxo|konbini|multibanco)$/;
const BEGUN_BEFORE_CUTOVER_NOTE =
  "Stripe collected this debit or hold, which began before the source's cut-over, but does not say when. " +
  "Accept it if it has not been served.";

const latestChargeSchema = z.object({ latest_charge: chargeSchema.nullish() });
const expandedSessionSchema = z.object({ payment_intent: z.unknown().optional(), created: unixTimeSchema });

function mergeFacts(fact: Fact, defaults: Fact): Fact {
  const ids = [...(fact.aliases ?? []), defaults.id, ...(defaults.aliases ?? [])];
  return {
    ...defaults,
    ...Object.fromEntries(Object.entries(fact).filter(([, value]) => value !== undefined)),
    aliases: getDistinctIds(...ids.filter((id) => id !== fact.id)),
    providerKeys: getDistinctIds(...(defaults.providerKeys ?? []), ...(fact.providerKeys ?? [])),
    customer: defaults.customer ?? fact.customer,
  };
}

async function addReversals(stripe: StripeContext, fact: Fact, data: Charge): Promise<Fact> {
  const now = stripe.clock.now();
  const reversals = getRefundedTotal(data, now, stripe.mayCountRelease);
  if (data.disputed) {
    const rows = await listRows(stripe, "disputes", { charge: data.id }, reversalSchema);
    const disputes = rows.filter((row) => row.charge === data.id);
    reversals.push(...disputes.flatMap((row) => toReversalFacts("dispute", row, now)[0]?.reversals ?? []));
  }
  return reversals.length > 0 ? { ...fact, reversals } : fact;
}

/** `json` is an intent with `latest_charge` expanded, since only the charge has a time of payment. */
export async function resolveIntentPayment(stripe: StripeContext, json: unknown): Promise<Fact> {
  const latestCharge = parsePayload(latestChargeSchema, json).latest_charge;
  const data = parsePayload(intentSchema, json);
  let fact = { ...toIntentFact(data, stripe.settings, latestCharge?.created), ...readMode(json) };
  const isDelayed =
    data.capture_method === "manual" || DELAYED_METHOD.test(latestCharge?.payment_method_details?.type ?? "");
  if (isDelayed && stripe.since !== undefined && (fact.paidAt ?? Infinity) < stripe.since)
    fact = { ...fact, status: "unclear", note: BEGUN_BEFORE_CUTOVER_NOTE, paidAt: undefined };
  return latestCharge ? addReversals(stripe, fact, latestCharge) : fact;
}

export async function resolveChargePayment(stripe: StripeContext, json: unknown): Promise<Fact> {
  const data = parsePayload(chargeSchema, json);
  return addReversals(stripe, { ...toChargeFact(data, stripe.settings, data.created), ...readMode(json) }, data);
}

function addSessionDetails(stripe: StripeContext, payment: Fact, data: Session): Fact {
  const { amount_total: total, amount_subtotal: subtotal, currency } = data;
  const isFullAmount =
    payment.status === "succeeded" && currency && total && toAmount(total, currency) === payment.amount;
  const paidSubtotal = isFullAmount && subtotal ? toAmount(subtotal, currency) : undefined;
  return mergeFacts(payment, { ...getSessionDetails(data, stripe.settings), subtotal: paidSubtotal });
}

async function findSession(stripe: StripeContext, field: keyof Session, id: string): Promise<Session | undefined> {
  const query = { [field]: id, expand: ["data.line_items"] };
  return (await listRows(stripe, "checkout/sessions", query, sessionSchema)).find((row) => row[field] === id);
}

/** `json` is a session with `SESSION_EXPANSIONS`. */
export async function resolveSession(stripe: StripeContext, json: unknown): Promise<Fact[]> {
  const data = parsePayload(sessionSchema, json);
  const { payment_intent: intentJson, created } = parsePayload(expandedSessionSchema, json);
  if (data.payment_intent) return [addSessionDetails(stripe, await resolveIntentPayment(stripe, intentJson), data)];
  if (data.invoice) return resolveInvoice(stripe, await getObject(stripe, "invoices", data.invoice), { session: data });
  // An open session is no payment yet, and will have another id if it becomes one.
  if (data.status === "open") return [];
  // A session has no completion time, and without a charge only `created` is available.
  return readSession(data, stripe.settings, created).facts.map((fact) => ({ ...fact, ...readMode(json) }));
}

/** `json` is an intent with `latest_charge` expanded. */
export async function resolveIntent(stripe: StripeContext, json: unknown): Promise<Fact[]> {
  const payment = await resolveIntentPayment(stripe, json);
  const session = await findSession(stripe, "payment_intent", payment.id);
  if (session) return [addSessionDetails(stripe, payment, session)];
  if (payment.status !== "succeeded") return [payment];
  const query = { "payment[type]": "payment_intent", "payment[payment_intent]": payment.id };
  const rows = await listPaidInvoicePayments(stripe, query);
  const [paid, ...others] = rows.filter((row) => row.payment.payment_intent === payment.id);
  if (!paid || others.length > 0) return [payment];
  const facts = await resolveInvoice(stripe, await getObject(stripe, "invoices", paid.invoice), { payment });
  return facts.some(({ id }) => id === payment.id) ? facts : [payment];
}

interface InvoiceOptions {
  session?: Session;
  payment?: Fact;
  /** The caller retries on failure, so a possibly incomplete result is thrown instead of returned. */
  canRetry?: boolean;
}

export async function resolveInvoice(
  stripe: StripeContext,
  json: unknown,
  options: InvoiceOptions = {},
): Promise<Fact[]> {
  const data = parsePayload(invoiceSchema, json);
  let details: Fact = { ...getInvoiceDetails(data, stripe.settings), ...readMode(json) };
  if (data.status !== "paid") {
    const status = data.status === "void" || data.status === "uncollectible" ? "failed" : "pending";
    const unpaid: Fact = { id: data.id, status, currency: data.currency, ...readMode(json) };
    return options.session ? [mergeFacts(unpaid, getSessionDetails(options.session, stripe.settings))] : [unpaid];
  }
  const paidAt = data.status_transitions?.paid_at ?? undefined;
  const settlement = getSettlement(data);
  const [first, ...others] = settlement ? [settlement] : await fetchInvoicePayments(stripe, data.id, options.payment);
  const main = first ?? { id: data.id, amount: toAmount(data.amount_paid, data.currency), paidAt, ...PAID_OUT_OF_BAND };

  const session = options.session ?? (await findInvoiceSession(stripe, details, main.id));
  if (session) {
    const fromSession = getSessionDetails(session, stripe.settings);
    // A renewal shares only the reference with the session: the session's ids and link belong to the first payment.
    details = details.renewal ? { ...details, reference: fromSession.reference } : mergeFacts(details, fromSession);
  } else if (details.subscription && !details.renewal && !details.reference) {
    const isRecent = stripe.clock.now() - (paidAt ?? 0) < SESSION_LAG_MS;
    if (isRecent && options.canRetry)
      throw new ProviderApiError("Stripe may not have tied this new subscription to its Checkout session yet.");
    if (isRecent) details.providerKeys = undefined;
  }
  // With several payments, each is partial and must not match the offer for the invoice's price.
  const { reference, renewal, subscription, mode } = details;
  if (others.length > 0) details = { ...details, subtotal: undefined, providerKeys: undefined };
  return [
    mergeFacts(main, details),
    ...others.map((part) => ({ ...part, reference: part.reference ?? reference, renewal, subscription, mode })),
  ];
}

/** Returns the Checkout session of the invoice that payment `id` paid, if it exists and can add details. */
async function findInvoiceSession(stripe: StripeContext, details: Fact, id: string): Promise<Session | undefined> {
  if (details.renewal && details.reference) return undefined;
  if (details.subscription) return findSession(stripe, "subscription", details.subscription);
  return id.startsWith("pi_") ? findSession(stripe, "payment_intent", id) : undefined;
}

async function listPaidInvoicePayments(stripe: StripeContext, query: Query): Promise<InvoicePayment[]> {
  const rows = await listRows(stripe, "invoice_payments", { ...query, status: "paid" }, invoicePaymentSchema);
  return rows.filter((row) => row.status === "paid");
}

/** Returns the invoice's payments, the default one first. */
async function fetchInvoicePayments(stripe: StripeContext, id: string, knownPayment?: Fact): Promise<Fact[]> {
  const rows = (await listPaidInvoicePayments(stripe, { invoice: id })).filter((row) => row.invoice === id);
  const facts: Fact[] = [];
  for (const row of rows.toSorted((a, b) => Number(b.is_default) - Number(a.is_default))) {
    const { payment_intent: intentId, charge: chargeId } = row.payment;
    if (knownPayment && intentId === knownPayment.id) facts.push(knownPayment);
    else if (intentId)
      facts.push(await resolveIntentPayment(stripe, await getObject(stripe, "payment_intents", intentId)));
    else if (chargeId) facts.push(await resolveChargePayment(stripe, await getObject(stripe, "charges", chargeId)));
    else facts.push(...toInvoicePaymentFacts(row, stripe.clock.now()));
  }
  return facts;
}
