import type { Customer, PaymentAttributes } from "./attributes.js";

export const MESSAGE_TYPES = ["order.paid", "order.refunded", "order.disputed", "event.other", "alert"] as const;
export type MessageType = (typeof MESSAGE_TYPES)[number];

/** A task's content. It is immutable once a destination may have received it, so one key never has two messages. */
export interface Message {
  /** `data` is JSON text here, and JSON for the destination. */
  order?: { merchant: string; reference: string; offer: string | null; data: string | null };
  payment?: MessagePayment;
  reversal?: MessageReversal;
  event?: MessageEvent;
  alert?: MessageAlert;
}

export interface MessagePayment extends Omit<PaymentAttributes, "customer"> {
  source: string;
  id: string;
  amount: string;
  currency: string;
  network: string | null;
  reference: string | null;
  paidAt: string;
  customer: Customer | null;
  /** Running totals, present once they are above zero. */
  refunded?: string;
  disputed?: string;
}

export interface MessageReversal {
  /** The amount reversed since the previous message of this type. */
  amount: string;
  /** Whether the payment is reversed in full. */
  full: boolean;
}

export interface MessageEvent {
  merchant: string;
  source: string;
  type: string;
  /** As the provider sent it. */
  body: string;
}

export interface MessageAlert {
  merchant: string;
  /** The condition, such as `review` or `sweep_failing`. */
  kind: string;
  summary: string;
  source?: string;
  review?: string;
}
