import { pickAttributes } from "../model/attributes.js";
import type { Message, MessagePayment } from "../model/message.js";
import type { Order, Payment } from "../model/rows.js";
import { formatAmount, ZERO } from "../money/amount.js";
import { getReversedAtProvider } from "../payments/reversal.js";

/** Serializes a succeeded payment for destinations and `findOrder`. */
export function toMessagePayment(payment: Payment): MessagePayment {
  const { currency, details } = payment;
  const message: MessagePayment = {
    source: payment.source,
    id: payment.id,
    amount: formatAmount(payment.amount ?? ZERO, currency),
    currency: currency ?? "",
    network: payment.network,
    reference: payment.reference,
    paidAt: new Date(payment.occurredAt).toISOString(),
    customer: null,
    ...pickAttributes(details),
  };
  const refunded = getReversedAtProvider(payment, "refund");
  const disputed = getReversedAtProvider(payment, "dispute");
  if (refunded !== ZERO) message.refunded = formatAmount(refunded, currency);
  if (disputed !== ZERO) message.disputed = formatAmount(disputed, currency);
  return message;
}

export function createOrderMessage({ merchant, reference, offer, terms }: Order, payment: Payment): Message {
  return { order: { merchant, reference, offer, data: terms.data ?? null }, payment: toMessagePayment(payment) };
}
