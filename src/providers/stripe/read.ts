import { z } from "zod";
import type { Fact, Mode } from "../../domain/model/fact.js";
import type { ParsedEvent } from "../provider.js";
import { lenientTextSchema, parsePayload } from "../shared/payload.js";
import { BASIL, chargeSchema, getChargeDetails, getRefundedTotal, toChargeFact } from "./charge.js";
import { type ObjectFacts, type ReadSettings, stripeIdSchema, unixTimeSchema } from "./fields.js";
import { intentSchema, toIntentFact } from "./intent.js";
import { invoicePaymentSchema, invoiceSchema, readInvoice, toInvoicePaymentFacts } from "./invoice.js";
import { reversalSchema, toReversalFacts } from "./reversal.js";
import { readSession, sessionSchema } from "./session.js";

const envelopeSchema = z.object({
  id: stripeIdSchema,
  object: z.string().optional(),
  type: z.string(),
  livemode: z.boolean(),
  account: stripeIdSchema.nullish(),
  api_version: lenientTextSchema,
});
const thinContextSchema = z.object({ context: stripeIdSchema.nullish() });
const thinObjectSchema = z.object({ related_object: z.object({ id: stripeIdSchema }) });

type Reader = (json: unknown, settings: ReadSettings, isBeforeBasil: boolean) => ObjectFacts;

function createReader<Data>(
  schema: z.ZodType<Data>,
  readObject: (data: Data, settings: ReadSettings, at: number, isBeforeBasil: boolean) => ObjectFacts,
): Reader {
  const snapshotSchema = z.object({ created: unixTimeSchema, data: z.object({ object: schema }) });
  return (json, settings, isBeforeBasil) => {
    const { created, data } = parsePayload(snapshotSchema, json);
    return readObject(data.object, settings, created, isBeforeBasil);
  };
}

const sessionReader = createReader(sessionSchema, (data, settings, at) => readSession(data, settings, at));
const failedSessionReader = createReader(sessionSchema, (data, settings, at) => readSession(data, settings, at, true));
const intentReader = createReader(intentSchema, (data, settings, at) => ({
  facts: [toIntentFact(data, settings, at)],
}));
const chargeReader = createReader(chargeSchema, (data, settings, at) => ({
  facts: [toChargeFact(data, settings, at)],
}));
const invoiceReader = createReader(invoiceSchema, readInvoice);
const invoicePaymentReader = createReader(invoicePaymentSchema, (data, _, at) => ({
  facts: toInvoicePaymentFacts(data, at),
}));
// Before basil a refund object may be the release of a hold, so only `charge.refunded` gives the amount refunded.
const refundReader = createReader(reversalSchema, (data, _, at, isBeforeBasil) => ({
  facts: toReversalFacts("refund", data, at, isBeforeBasil),
}));
const disputeReader = createReader(reversalSchema, (data, _, at) => ({ facts: toReversalFacts("dispute", data, at) }));
const refundedChargeReader = createReader(chargeSchema, (data, settings, at, isBeforeBasil) => ({
  facts: [{ ...getChargeDetails(data, settings), reversals: getRefundedTotal(data, at, isBeforeBasil) }],
}));

/** The event types that a sweep lists. Stripe accepts at most 20. */
const SWEPT_READERS: Record<string, Reader> = {
  "checkout.session.completed": sessionReader,
  "checkout.session.async_payment_succeeded": sessionReader,
  "checkout.session.async_payment_failed": failedSessionReader,
  "payment_intent.succeeded": intentReader,
  "payment_intent.payment_failed": intentReader,
  "payment_intent.canceled": intentReader,
  "charge.succeeded": chargeReader,
  "charge.captured": chargeReader,
  "charge.refunded": refundedChargeReader,
  "invoice.paid": invoiceReader,
  "refund.created": refundReader,
  "refund.updated": refundReader,
  "refund.failed": refundReader,
  "charge.refund.updated": refundReader,
  "charge.dispute.created": disputeReader,
  "charge.dispute.updated": disputeReader,
  "charge.dispute.closed": disputeReader,
  "charge.dispute.funds_withdrawn": disputeReader,
  "charge.dispute.funds_reinstated": disputeReader,
};
export const SWEPT_TYPES = Object.keys(SWEPT_READERS);

const READERS = new Map<string, Reader>([
  ...Object.entries(SWEPT_READERS),
  ["checkout.session.expired", failedSessionReader],
  ["payment_intent.processing", intentReader],
  ["payment_intent.amount_capturable_updated", intentReader],
  ["charge.pending", chargeReader],
  ["charge.failed", chargeReader],
  ["invoice.payment_succeeded", invoiceReader],
  ["invoice_payment.paid", invoicePaymentReader],
]);

/** The resource of a thin event's object, by the prefix of the event's type. The first match applies. */
const THIN_EVENT_RESOURCES = Object.entries({
  "refund.": "refunds",
  "charge.refund.": "refunds",
  "charge.dispute.": "disputes",
  "charge.": "charges",
  "checkout.session.": "checkout/sessions",
  "payment_intent.": "payment_intents",
  "invoice.": "invoices",
  "invoice_payment.": "invoice_payments",
});

const toMode = (livemode: boolean): Mode => (livemode ? "live" : "test");

const livemodeSchema = z.object({ livemode: z.boolean().optional() });

/** Returns the mode of an object in a response. Refunds have none. */
export function readMode(json: unknown): Pick<Fact, "mode"> {
  const { livemode } = parsePayload(livemodeSchema, json);
  return livemode === undefined ? {} : { mode: toMode(livemode) };
}

/** Reads one event, as delivered or as listed. */
export function readEvent(json: unknown, settings: ReadSettings): ParsedEvent {
  const event = parsePayload(envelopeSchema, json);
  const { id: key, type } = event;
  const mode = toMode(event.livemode);
  if (event.object === "v2.core.event") return { key, type, facts: [], mode, ...readThinEvent(json, type) };
  const account = event.account ?? null;
  const { facts, pointer } = READERS.get(type)?.(json, settings, (event.api_version ?? "") < BASIL) ?? { facts: [] };
  for (const fact of facts) {
    fact.mode = mode;
    fact.account = account;
  }
  return { key, type, facts, pointer, mode, account };
}

function readThinEvent(json: unknown, type: string): Pick<ParsedEvent, "pointer" | "account"> {
  // The context is a path that ends in the account on which the event happened.
  const account = parsePayload(thinContextSchema, json).context?.split("/").at(-1) ?? null;
  const name = type.replace(/^v1\./, "");
  const kind = THIN_EVENT_RESOURCES.find(([prefix]) => name.startsWith(prefix))?.[1];
  // Refunds and disputes have a further thin type for each of their statuses.
  if (!kind || !(READERS.has(name) || kind === "refunds" || kind === "disputes")) return { account };
  return { account, pointer: { kind, id: parsePayload(thinObjectSchema, json).related_object.id } };
}
