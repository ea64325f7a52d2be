import type { Amount } from "../money/amount.js";

export interface Customer {
  email?: string;
  name?: string;
}

/** The time that a subscription payment covers, in ISO 8601. */
export interface Period {
  start: string;
  end: string;
}

/** The fields of a fact that have a column in `payments`, because they are matched or searched. */
export interface PaymentValues {
  /** What the buyer paid. Required, with `currency`, when the status is `succeeded`. */
  amount: Amount;
  /** The price before coupons and tax. */
  subtotal: Amount;
  /** Upper case. */
  currency: string;
  network: string;
  /** The merchant's reference for the order. */
  reference: string;
  txHash: string;
}

/**
 * The fields that pass from a fact through `Payment.details` to the message. `Fact`, `PaymentDetails` and
 * `MessagePayment` extend this type, so a new attribute needs only a field here and a rule in `MERGE_RULES`.
 */
export interface PaymentAttributes {
  customer?: Customer;
  quantity?: number;
  subscription?: string;
  period?: Period;
  /** A later payment of a subscription. It repeats the first payment's reference, so it can match only an offer. */
  renewal?: true;
}

type AttributeName = keyof PaymentAttributes;

/** `PaymentAttributes` as an adapter reports them: a flag may also be `false`, which is not stored. */
export type ReportedAttributes = {
  [Name in keyof PaymentAttributes]: PaymentAttributes[Name] extends true | undefined
    ? boolean
    : PaymentAttributes[Name];
};

/** Returns `existing` itself if `incoming` adds nothing. */
type MergeRule<Name extends AttributeName> = (
  existing: PaymentAttributes[Name],
  incoming: ReportedAttributes[Name],
) => PaymentAttributes[Name];

const keepFirst = <Value>(existing: Value, incoming: Value): Value => existing ?? incoming;

/** The order of the keys is their order in a message. */
const MERGE_RULES: { [Name in AttributeName]: MergeRule<Name> } = {
  customer(existing, incoming) {
    const email = existing?.email ?? incoming?.email;
    const name = existing?.name ?? incoming?.name;
    return email === existing?.email && name === existing?.name ? existing : { email, name };
  },
  quantity: keepFirst,
  subscription: keepFirst,
  period: keepFirst,
  renewal: (existing, incoming) => existing ?? (incoming || undefined),
};
const ATTRIBUTE_NAMES = Object.keys(MERGE_RULES) as AttributeName[];

function mergeAttribute<Name extends AttributeName>(
  name: Name,
  existing: PaymentAttributes,
  incoming: ReportedAttributes,
): PaymentAttributes[Name] {
  return MERGE_RULES[name](existing[name], incoming[name]);
}

/** Returns `existing` with the attributes that `incoming` adds, or the same object if it adds none. */
export function mergeAttributes<T extends PaymentAttributes>(existing: T, incoming: ReportedAttributes): T {
  let merged = existing;
  for (const name of ATTRIBUTE_NAMES) {
    const value = mergeAttribute(name, existing, incoming);
    if (value !== existing[name]) merged = { ...merged, [name]: value };
  }
  return merged;
}

/** Returns only the attributes of `details`, without those that are absent or empty. */
export function pickAttributes(details: PaymentAttributes): PaymentAttributes {
  const attributes: Record<string, unknown> = {};
  for (const name of ATTRIBUTE_NAMES) if ((details[name] ?? "") !== "") attributes[name] = details[name];
  return attributes;
}
