import type { Amount } from "../money/amount.js";
import type { Reversal } from "./payment.js";
import type { Row } from "./row.js";

/** The conditions that a payment must meet, and what it buys. Default values are omitted. */
export interface Terms {
  currency: string;
  amount?: Amount;
  minAmount?: Amount;
  maxAmount?: Amount;
  network?: string;
  compare?: "subtotal";
  allowFree?: true;
  /** The merchant's JSON, as text, so that its numbers keep their precision. */
  data?: string;
  credit?: { wallet?: string; amount?: Amount; unit?: string };
  destinations: string[];
}

export interface Order extends Row {
  merchant: string;
  reference: string;
  status: "open" | "paid" | "fulfilled" | "cancelled" | "refunded";
  terms: Terms;
  expiresAt: number | null;
  offer: string | null;
  /** The allocated payment. The pair of `idScope` and `paymentId` is unique. */
  source: string | null;
  idScope: string | null;
  paymentId: string | null;
  details: OrderDetails;
  createdAt: number;
  paidAt: number | null;
  fulfilledAt: number | null;
}

export interface OrderDetails {
  /** The credited `amount`, the amount `left` after reversals, and the number of adjusting entries. */
  credit?: { wallet: string; unit: string; amount: Amount; left: Amount; adjustments: number };
  /** The running totals of reversals already reported to its destinations or in a review. */
  told?: Partial<Record<Reversal["kind"], Amount>>;
  /** The number of its tasks from `OVERFLOW_POSITION` on, and the highest running totals in their keys. */
  overflow?: { taskCount: number; maxTotals: Partial<Record<Reversal["kind"], Amount>> };
  /** A payment is or was held against it. */
  contested?: true;
  /** It was imported while too many payments were waiting for it to mark each with `predatesImport`. */
  importedWithBacklog?: true;
  /** An operator dismissed its delivery. */
  dismissed?: true;
  /** Its `data` was removed with its buyer's. */
  erased?: true;
}

export interface Offer extends Row {
  merchant: string;
  id: string;
  source: string;
  providerKey: string;
  terms: Terms;
  validFrom: number | null;
  validUntil: number | null;
  /** An offer with origin `config` is deleted when it is removed from the configuration. */
  origin: "api" | "config";
  createdAt: number;
}
