import { isDeepStrictEqual } from "node:util";
import { parse } from "lossless-json";
import { PaidOnceError } from "../../util/errors.js";
import { acceptsMessageType, type DomainConfig, findDestination } from "../model/config.js";
import type { Payment, Terms } from "../model/rows.js";
import { type Amount, formatAmount, formatMoney, isLess, ZERO } from "../money/amount.js";
import type { ReviewCause } from "../reviews/review.js";

/** Throws if `terms` would accept a payment and deliver nothing. */
export function assertDeliverable(config: Pick<DomainConfig, "destinations">, merchant: string, terms: Terms): void {
  const unknownName = terms.destinations.find((name) => !findDestination(config, merchant, name));
  const hasDelivery = terms.destinations.some((name) => acceptsMessageType(config, merchant, name, "order.paid"));
  if (unknownName === undefined && (terms.credit || hasDelivery)) return;
  const message =
    unknownName === undefined
      ? "these terms would deliver nothing. Name a destination whose types include order.paid, or give a credit."
      : `no destination is named ${JSON.stringify(unknownName)}. Add it to the configuration, name another, or give a credit.`;
  throw new PaidOnceError("invalid", `destinations: ${message}`, { field: "destinations" });
}

export function areTermsEqual(a: Terms, b: Terms): boolean {
  const normalizeTerms = ({ data, destinations, ...rest }: Terms): unknown => [
    parse(JSON.stringify(rest)),
    destinations.toSorted(),
    data === undefined ? null : parse(data),
  ];
  return isDeepStrictEqual(normalizeTerms(a), normalizeTerms(b));
}

/** Returns why `payment` does not match `terms`, or undefined if it does. */
export function getTermsMismatch(payment: Payment, terms: Terms): ReviewCause | undefined {
  const createCause = (reason: ReviewCause["reason"], note = ""): ReviewCause => ({
    reason,
    detail: `Expected ${describeTerms(terms)}; received ${describePayment(payment)}.${note}`,
  });
  if (payment.currency !== terms.currency) return createCause("currency_mismatch");
  if (payment.network !== (terms.network ?? null)) return createCause("network_mismatch");
  const isFree = payment.amount === ZERO;
  if (isFree && !terms.allowFree) return createCause("amount_mismatch", " A total of zero needs allowFree.");
  // A zero total must still be for the right product, so its subtotal before the coupon is compared.
  const compared = (isFree || terms.compare === "subtotal" ? payment.subtotal : null) ?? payment.amount;
  return compared !== null && fitsAmount(compared, terms) ? undefined : createCause("amount_mismatch");
}

function fitsAmount(paid: Amount, { amount, minAmount, maxAmount }: Terms): boolean {
  if (amount !== undefined) return paid === amount;
  return !(minAmount !== undefined && isLess(paid, minAmount)) && !(maxAmount !== undefined && isLess(maxAmount, paid));
}

const describeNetwork = (network: string | null | undefined): string => (network ? ` on ${network}` : "");

/** Returns text such as "19.90 EUR" or "at least 5 USDT on TRON". */
export function describeTerms({ amount, minAmount, maxAmount, currency, network, compare }: Terms): string {
  const suffix = `${describeNetwork(network)}${compare ? " before coupons and tax" : ""}`;
  if (amount !== undefined) return formatMoney(amount, currency) + suffix;
  if (maxAmount === undefined) return `at least ${formatMoney(minAmount ?? ZERO, currency)}${suffix}`;
  const lowerBound = minAmount === undefined ? "at most" : `${formatAmount(minAmount, currency)} to`;
  return `${lowerBound} ${formatMoney(maxAmount, currency)}${suffix}`;
}

export function describePayment({ amount, subtotal, currency, network }: Payment): string {
  const subtotalText =
    subtotal !== null && subtotal !== amount ? ` (${formatMoney(subtotal, currency)} before coupons and tax)` : "";
  return formatMoney(amount, currency) + describeNetwork(network) + subtotalText;
}
