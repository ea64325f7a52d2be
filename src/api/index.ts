// The constants, types and pure functions of lower layers that http/, console/ and cli/ use. Nothing here may load the
// CSV, diagnostics or metrics libraries.
export type { Role } from "../config/options.js";
export type { ApiKey, Settings } from "../config/settings.js";
export { REPEAT_WARNING } from "../domain/audit/describe-changes.js";
export { ACTIONS, type Action, REVIEW_REASONS } from "../domain/model/review.js";
export { TOTAL_NAMES } from "../domain/payments/breakdown.js";
export type { ActionResult } from "../domain/reviews/decision.js";
export type { MatchSignal } from "../domain/reviews/suggest.js";
export { describeReviewActions, REVIEW_ADVICE } from "../features/diagnostics/why/advice.js";
export type { ImportKind } from "../features/import-export/import-kinds.js";
export { BadRows, type ImportResult } from "../features/import-export/import-report.js";
export type { Selection } from "../features/reconciliation/rows.js";
export type { ReconciledPayment, Reconciliation, StatementView } from "../features/reconciliation/schemas.js";
export { reconciledPaymentSchema, reconciliationSchema } from "../features/reconciliation/schemas.js";
export { getSweepCoverage } from "../features/recovery/state.js";
export type { Adapter, Provider } from "../providers/provider.js";
export { PROVIDERS } from "../providers/registry.js";
export { MAX_COUNTED_ROWS } from "../store/queries/counts.js";
export type { Page } from "../store/queries/pages.js";
export type { ScannableTable } from "../store/queries/scan-table.js";
