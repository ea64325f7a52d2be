import type { Fact, Pointer } from "../../domain/model/fact.js";
import { parsePayload } from "../shared/payload.js";
import { chargeSchema } from "./charge.js";
import { findObject, getObject, type StripeContext } from "./context.js";
import { invoicePaymentSchema } from "./invoice.js";
import { resolveChargePayment, resolveIntent, resolveInvoice, resolveSession, SESSION_EXPANSIONS } from "./purchase.js";
import { readMode } from "./read.js";
import { reversalSchema, toReversalFacts } from "./reversal.js";
import { getSessionDetails, sessionSchema } from "./session.js";

type Resolver = (stripe: StripeContext, json: unknown, canRetry: boolean) => Promise<Fact[]>;

/** By the path of the resource. */
const RESOLVERS: Record<string, Resolver> = {
  "checkout/sessions": resolveSession,
  payment_intents: resolveIntent,
  async charges(stripe, json) {
    const intentId = parsePayload(chargeSchema, json).payment_intent;
    if (!intentId) return [await resolveChargePayment(stripe, json)];
    return resolveIntent(stripe, await getObject(stripe, "payment_intents", intentId));
  },
  invoices: (stripe, json, canRetry) => resolveInvoice(stripe, json, { canRetry }),
  async invoice_payments(stripe, json, canRetry) {
    const invoice = await getObject(stripe, "invoices", parsePayload(invoicePaymentSchema, json).invoice);
    return resolveInvoice(stripe, invoice, { canRetry });
  },
  refunds: async ({ clock }, json) => toReversalFacts("refund", parsePayload(reversalSchema, json), clock.now()),
  disputes: async ({ clock }, json) => toReversalFacts("dispute", parsePayload(reversalSchema, json), clock.now()),
};

/** Methods other than cards have `py_` charges. */
const RESOURCE_BY_PREFIX = new Map(
  Object.entries({ cs: "checkout/sessions", pi: "payment_intents", ch: "charges", py: "charges", in: "invoices" }),
);
const OBJECT_ID = /^([a-z]+)_\w{1,250}$/;

/** Fetches the purchase that `id` belongs to. `id` is untrusted. */
export async function fetchById(stripe: StripeContext, id: string): Promise<Fact[]> {
  const kind = RESOURCE_BY_PREFIX.get(OBJECT_ID.exec(id)?.[1] ?? "") ?? "";
  return (await fetchPointer(stripe, { kind, id }, false)) ?? [];
}

/** `pointer.kind` is the path of the object's resource, or `line_items`. */
export async function fetchPointer(stripe: StripeContext, pointer: Pointer, canRetry: boolean): Promise<Fact[] | null> {
  const { kind, id } = pointer;
  if (kind === "line_items") return fetchLineItems(stripe, id);
  const resolve = RESOLVERS[kind];
  if (!resolve || !OBJECT_ID.test(id)) return null;
  const json = await findObject(stripe, kind, id, kind === "checkout/sessions" ? SESSION_EXPANSIONS : undefined);
  return json === null ? null : resolve(stripe, json, canRetry);
}

async function fetchLineItems(stripe: StripeContext, sessionId: string): Promise<Fact[]> {
  const json = await findObject(stripe, "checkout/sessions", sessionId, ["line_items"]);
  // The event already gave the amount. A session that does not exist (`paidonce send`) has no price.
  if (json === null) return [];
  return [{ ...getSessionDetails(parsePayload(sessionSchema, json), stripe.settings), ...readMode(json) }];
}
