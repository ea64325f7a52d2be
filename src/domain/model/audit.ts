import type { Row } from "./row.js";

/** An append-only record of an operator's action. */
export interface Audit extends Row {
  merchant: string;
  id: string;
  actor: string;
  action: string;
  note: string;
  review: string | null;
  source: string | null;
  paymentId: string | null;
  order: string | null;
  changes: string[];
  createdAt: number;
}
