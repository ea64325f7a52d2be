import type { Amount } from "../money/amount.js";
import type { Row } from "./row.js";

/** An append-only ledger entry. */
export interface Entry extends Row {
  merchant: string;
  /** Derived from the wallet and the cause, so that each cause is posted once. */
  key: string;
  wallet: string;
  unit: string;
  /** Negative for a debit or a reversal. */
  amount: Amount;
  /** The balance in `unit` after this entry. */
  balance: Amount;
  cause: "payment" | "reversal" | "reversal_undone" | "debit" | "opening";
  /** The order's reference, the debit's key, or for an opening balance the unit. */
  causeId: string;
  createdAt: number;
}

export interface Balance extends Row {
  merchant: string;
  wallet: string;
  unit: string;
  amount: Amount;
}
