import type { Application } from "../app/application.js";
import type { Page } from "../store/queries/pages.js";
import { createDestinationsApi, type DestinationsApi } from "./destinations.js";
import { createDiagnosisApi, type DiagnosisApi } from "./diagnosis.js";
import { createEventsApi, type EventsApi } from "./events.js";
import { createExportApi, type ExportApi } from "./export.js";
import { createImportApi, type ImportApi } from "./import.js";
import { createListMethod } from "./list.js";
import { createOffersApi, type OffersApi } from "./offers.js";
import { createOrdersApi, type OrdersApi } from "./orders.js";
import { createPaymentsApi, type PaymentsApi } from "./payments.js";
import { createReconciliationApi, type ReconciliationApi } from "./reconciliation.js";
import { createRestoreApi, type RestoreApi } from "./restore.js";
import { createReviewsApi, type ReviewsApi } from "./reviews.js";
import { type AuditView, TASK_STATUSES, type TaskView } from "./schemas/records.js";
import type { ListOptions, Scope } from "./scope.js";
import { serializeAudit, serializeTask } from "./serializers/records.js";
import { createSourcesApi, type SourcesApi } from "./sources.js";
import { getStatus, type StatusView } from "./status.js";
import { createWalletsApi, type WalletsApi } from "./wallets.js";

/** The library's methods. The HTTP API, the console and the CLI are thin layers over them. */
export interface Api extends DiagnosisApi, ReconciliationApi, ImportApi, ExportApi {
  orders: OrdersApi;
  offers: OffersApi;
  payments: PaymentsApi;
  events: EventsApi;
  tasks: { list(options?: ListOptions<TaskView["status"]>): Promise<Page<TaskView>> };
  audit: { list(options?: ListOptions): Promise<Page<AuditView>> };
  sources: SourcesApi;
  destinations: DestinationsApi;
  reviews: ReviewsApi;
  wallets: WalletsApi;
  restore: RestoreApi;
  /** The backlogs, and the state of each source and destination. */
  status(scope?: Scope): Promise<StatusView>;
}

export function createApi(application: Application): Api {
  return {
    orders: createOrdersApi(application),
    offers: createOffersApi(application),
    payments: createPaymentsApi(application),
    events: createEventsApi(application),
    tasks: { list: createListMethod(application, "tasks", TASK_STATUSES, (tasks) => tasks.map(serializeTask)) },
    audit: { list: createListMethod(application, "audits", [], (audits) => audits.map(serializeAudit)) },
    sources: createSourcesApi(application),
    destinations: createDestinationsApi(application),
    reviews: createReviewsApi(application),
    wallets: createWalletsApi(application),
    restore: createRestoreApi(application),
    ...createDiagnosisApi(application),
    ...createReconciliationApi(application),
    ...createImportApi(application),
    ...createExportApi(application),
    status: (scope) => getStatus(application, scope),
  };
}
