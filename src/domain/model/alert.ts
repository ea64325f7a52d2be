import type { Row } from "./row.js";

/** The state of an alert condition, which deduplicates its alerts. */
export interface Alert extends Row {
  merchant: string;
  condition: string;
  status: "raised" | "cleared";
  /** How often it has been raised. */
  times: number;
  summary: string;
  raisedAt: number;
}
