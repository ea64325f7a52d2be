import type { Row } from "./row.js";

/** Payments that must be matched again and are too many for one transaction. The row is deleted after the last page. */
export interface Backlog extends Row {
  merchant: string;
  /** Derived from `kind`, `source` and `value`. */
  key: string;
  /** `offer` and `upgrade` page through `waits`; `order` pages through the unmatched payments with one reference. */
  kind: "offer" | "order" | "upgrade";
  /** Null for `order`. */
  source: string | null;
  /** The provider key, or for `order` the reference. */
  value: string;
  /** Changes each time the backlog is restarted, which invalidates a page that was read earlier. */
  generation: string;
  /** The position of the last payment processed. Null before the first page. */
  cursor: string | null;
}
