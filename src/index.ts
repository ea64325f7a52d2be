export type { DestinationView, PauseOptions } from "./api/destinations.js";
export type { WhyOptions } from "./api/diagnosis.js";
export type { Erased } from "./api/erasure.js";
export type { ExportOptions } from "./api/export.js";
export type { ImportOptions } from "./api/import.js";
export type { ReconcileOptions, StatementOptions } from "./api/reconciliation.js";
export type { RestoreView } from "./api/restore.js";
export type { DoctorView, SearchView, WhyView } from "./api/schemas/diagnosis.js";
export type {
  AuditView,
  EntryView,
  EventView,
  OfferView,
  OrderView,
  PaymentView,
  ReviewView,
  SyncedView,
  TaskView,
  WalletView,
} from "./api/schemas/records.js";
export type { ListOptions, Scope } from "./api/scope.js";
export type { RecoverOptions, SourceView, SweepView } from "./api/sources.js";
export type { StatusView } from "./api/status.js";
export type { Delivery, DestinationOptions, FindOrder, Handler, Options, Verify } from "./config/options.js";
export type { SourceOptions } from "./config/sources.js";
export type { Fact } from "./domain/model/fact.js";
export { parseAmount } from "./domain/money/amount.js";
export { NotDone, Refused } from "./features/delivery/errors.js";
export type { BadRows, ImportResult } from "./features/import-export/import-report.js";
export type { ReconciledPayment, Reconciliation } from "./features/reconciliation/schemas.js";
export { createPaidOnce, type PaidOnce } from "./paidonce.js";
export type { Lookup, LookupQuestion } from "./providers/custom/lookup.js";
export type { Provider } from "./providers/provider.js";
export type { Page } from "./store/queries/pages.js";
export type { Clock } from "./util/clock.js";
export { type ErrorCode, PaidOnceError } from "./util/errors.js";
export type { Logger } from "./util/log.js";
export type { CsvInput, CsvOptions } from "./validation/csv-options.js";
export type { OfferInput, OrderInput } from "./validation/terms.js";
