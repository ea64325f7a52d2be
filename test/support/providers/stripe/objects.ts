import Stripe from "stripe";
import type { SignedRequest } from "../../../../src/providers/provider.js";

/** Any of the fields that Stripe's own types have, and no others. */
type Some<T> = T extends (infer Item)[] ? Some<Item>[] : T extends object ? { [Key in keyof T]?: Some<T[Key]> } : T;
type Fixture<T> = Some<T> & { id: string; object: string; created: number };

export type Session = Fixture<Stripe.Checkout.Session>;
export type Intent = Fixture<Stripe.PaymentIntent>;
export type Charge = Fixture<Stripe.Charge>;
export type Invoice = Fixture<Stripe.Invoice>;
export type InvoicePayment = Fixture<Stripe.InvoicePayment>;
export type Refund = Fixture<Stripe.Refund>;
export type Dispute = Fixture<Stripe.Dispute>;
export type StripeObject = Session | Intent | Charge | Invoice | InvoicePayment | Refund | Dispute;

export const BASIL = "2025-09-30.clover";
export const BEFORE_BASIL = "2024-06-20";
export const SECRET = "whsec_fixture";

export interface StripeEvent {
  id: string;
  object: "event";
  type: string;
  created: number;
  livemode: boolean;
  api_version: string;
  account?: string;
  data: { object: object };
}

/** The API holds `objects`, in today's shape. The webhooks are `events`, in the order in which Stripe made them. */
export interface Purchase {
  objects: StripeObject[];
  events: StripeEvent[];
}

export interface PurchaseOptions {
  /** Goes into every id: `pi_{n}`, `cs_{n}`. */
  n?: string;
  /** Milliseconds. */
  at: number;
  /** Minor units. */
  amount?: number;
  subtotal?: number;
  currency?: string;
  /** Sent as `client_reference_id`. */
  reference?: string;
  /** Set wherever Checkout can set it: on the session, and on the intent or the subscription. */
  metadata?: Record<string, string>;
  link?: string;
  price?: string;
  version?: string;
  livemode?: boolean;
  account?: string;
}

let eventCount = 0;

export function createEvent(type: Stripe.Event.Type, object: object, options: PurchaseOptions): StripeEvent {
  const { at, livemode = true, version = BASIL, account } = options;
  const created = Math.floor(at / 1000);
  return {
    id: `evt_${++eventCount}`,
    object: "event",
    type,
    created,
    livemode,
    api_version: version,
    account,
    data: { object },
  };
}

export function createThinEvent(type: string, object: StripeObject, context?: string): object {
  const related_object = { id: object.id, type: object.object, url: `/v1/${object.object}s/${object.id}` };
  const created = new Date(object.created * 1000).toISOString();
  return {
    id: `evt_${++eventCount}`,
    object: "v2.core.event",
    type: `v1.${type}`,
    created,
    livemode: true,
    context,
    related_object,
  };
}

/** Signed by Stripe's own library. */
export function signStripeEvent(body: object | string, now: number, secret = SECRET): Omit<SignedRequest, "paymentId"> {
  const payload = typeof body === "string" ? body : JSON.stringify(body, null, 2);
  const header = Stripe.webhooks.generateTestHeaderString({ payload, secret, timestamp: Math.floor(now / 1000) });
  return {
    headers: { "content-type": "application/json", "stripe-signature": header },
    query: "",
    body: Buffer.from(payload),
  };
}

function createCommonObjects(options: PurchaseOptions) {
  const {
    n = "1",
    amount = 2000,
    subtotal = amount,
    currency = "eur",
    livemode = true,
    metadata = {},
    price = "price_pro",
  } = options;
  const common = { created: Math.floor(options.at / 1000), currency, livemode };
  const intent: Intent = {
    ...common,
    id: `pi_${n}`,
    object: "payment_intent",
    status: "succeeded",
    amount,
    amount_received: amount,
    latest_charge: `ch_${n}`,
    metadata,
  };
  const charge: Charge = {
    ...common,
    id: `ch_${n}`,
    object: "charge",
    status: "succeeded",
    paid: true,
    captured: true,
    refunded: false,
    disputed: false,
    amount,
    amount_captured: amount,
    amount_refunded: 0,
    payment_intent: intent.id,
    billing_details: { email: "buyer@example.org", name: null },
    metadata,
  };
  const session: Session = {
    ...common,
    id: `cs_${n}`,
    object: "checkout.session",
    mode: "payment",
    status: "complete",
    payment_status: amount ? "paid" : "no_payment_required",
    payment_intent: amount ? intent.id : null,
    invoice: null,
    subscription: null,
    payment_link: options.link ?? null,
    client_reference_id: options.reference ?? null,
    metadata,
    amount_total: amount,
    amount_subtotal: subtotal,
    currency_conversion: null,
    customer_details: { email: "buyer@example.org", name: "Ada Buyer" },
    line_items: { object: "list", has_more: false, data: [{ id: `li_${n}`, price: { id: price }, quantity: 1 }] },
  };
  return { n, amount, subtotal, price, common, intent, charge, session };
}

/** A session as events carry it: with no line items. */
export const omitLineItems = ({ line_items: _, ...session }: Session): Session => session;

/** A one-off Checkout or Payment Link purchase. */
export function createCheckout(options: PurchaseOptions) {
  const { amount, session, intent, charge } = createCommonObjects(options);
  const money = amount
    ? [createEvent("charge.succeeded", charge, options), createEvent("payment_intent.succeeded", intent, options)]
    : [];
  const events = [...money, createEvent("checkout.session.completed", omitLineItems(session), options)];
  return { session, intent, charge, events, objects: amount ? [session, intent, charge] : [session] };
}

export interface Line {
  price: string;
  amount: number;
  proration?: boolean;
}

export interface BillingTerms extends PurchaseOptions {
  reason?: Stripe.Invoice.BillingReason;
  subscription?: string;
  lines?: Line[];
  /** False for a subscription made through the API. */
  viaCheckout?: boolean;
}

/** One paid invoice of a subscription: by default the first, bought through Checkout. */
export function createBilling(options: BillingTerms) {
  const { n, amount, subtotal, price, common, ...made } = createCommonObjects(options);
  const {
    reason = "subscription_create",
    subscription = "sub_1",
    lines = [{ price, amount: subtotal }],
    metadata = {},
  } = options;
  const period = { start: common.created, end: common.created + 30 * 86_400 };
  const paid = { status: "paid", amount_paid: amount, status_transitions: { paid_at: common.created } } as const;
  const shared = {
    ...common,
    ...paid,
    id: `in_${n}`,
    object: "invoice",
    billing_reason: reason,
    amount_due: amount,
    subtotal,
    customer_email: "buyer@example.org",
    metadata: {},
  } as const;
  const invoice: Invoice = {
    ...shared,
    parent: { type: "subscription_details", subscription_details: { subscription, metadata } },
    lines: {
      data: lines.map(({ price, amount, proration = false }) => ({
        amount,
        period,
        quantity: 1,
        pricing: { price_details: { price } },
        parent: { subscription_item_details: { proration } },
      })),
    },
  };
  const intent: Intent = { ...made.intent, metadata: {} };
  const charge: Charge = { ...made.charge, metadata: {} };
  const session: Session = {
    ...made.session,
    mode: "subscription",
    payment_intent: null,
    invoice: invoice.id,
    subscription,
  };
  const invoicePayment: InvoicePayment = {
    ...common,
    ...paid,
    id: `inpay_${n}`,
    object: "invoice_payment",
    invoice: invoice.id,
    is_default: true,
    payment: { type: "payment_intent", payment_intent: intent.id },
  };
  // The package types only today's shape. These are the fields that basil removed.
  const oldInvoice = {
    ...shared,
    subscription,
    subscription_details: { metadata },
    paid_out_of_band: false,
    payment_intent: amount ? intent.id : null,
    charge: amount ? charge.id : null,
    lines: {
      data: lines.map(({ price, amount, proration = false }) => ({
        amount,
        period,
        quantity: 1,
        price: { id: price },
        proration,
      })),
    },
  };
  const old = options.version === BEFORE_BASIL;
  const back = old ? { invoice: invoice.id } : {};
  const events = [createEvent("invoice.paid", old ? oldInvoice : invoice, options)];
  const objects: StripeObject[] = [invoice];
  if (amount) {
    events.unshift(
      createEvent("charge.succeeded", { ...charge, ...back }, options),
      createEvent("payment_intent.succeeded", { ...intent, ...back }, options),
    );
    if (!old) events.push(createEvent("invoice_payment.paid", invoicePayment, options));
    objects.push(intent, charge, invoicePayment);
  }
  if (options.viaCheckout ?? reason === "subscription_create") {
    events.push(createEvent("checkout.session.completed", omitLineItems(session), options));
    objects.push(session);
  }
  return { session, intent, charge, invoice, oldInvoice, invoicePayment, events, objects };
}

export function createRefund(of: Charge, id: string, amount: number, status = "succeeded"): Refund {
  return {
    id,
    object: "refund",
    created: of.created,
    amount,
    currency: of.currency,
    status,
    charge: of.id,
    payment_intent: of.payment_intent,
  };
}

export function createDispute(of: Charge, status: Stripe.Dispute.Status, more: Partial<Dispute> = {}): Dispute {
  const { created, amount, currency, livemode, payment_intent } = of;
  return {
    id: `du_${of.id}`,
    object: "dispute",
    created,
    amount,
    currency,
    livemode,
    status,
    charge: of.id,
    payment_intent,
    balance_transactions: [],
    ...more,
  };
}

/** The one event of this type in a purchase. */
export function findEvent(purchase: Purchase, type: Stripe.Event.Type): StripeEvent {
  const found = purchase.events.find((candidate) => candidate.type === type);
  if (!found) throw new Error(`the purchase has no ${type}`);
  return found;
}
