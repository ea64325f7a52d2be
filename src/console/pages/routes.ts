import type { Role } from "../../api/index.js";
import type { PageContext, PageResponse } from "../page-context.js";
import { confirmPaymentEntry, renderEnterPaymentPage } from "./enter-payment.js";
import { renderEventPage, renderEventsPage, renderRejectionsPage } from "./events.js";
import { renderAuditPage, renderOrdersPage, renderPaymentsPage, renderTasksPage } from "./lists.js";
import { renderOverviewPage } from "./overview.js";
import { lookUpPurchase, renderPurchasePage, syncPayment } from "./purchase.js";
import { renderCategoryPage, renderReconciliationPage } from "./reconciliation.js";
import { confirmResolution, renderResolutionPreview } from "./resolve.js";
import { renderReviewPage } from "./review.js";
import { renderReviewsPage } from "./reviews.js";
import { renderSearchPage, submitSearch } from "./search.js";
import { renderWalletPage, renderWalletsPage, submitWalletId } from "./wallets.js";

export type PageHandler = (pageContext: PageContext, form: URLSearchParams) => Promise<PageResponse>;

interface Route {
  /** The minimum role. Default: `viewer`. */
  role?: Role;
  /** Must have no side effect. */
  get?(pageContext: PageContext): Promise<PageResponse>;
  post?: PageHandler;
}

/** The pages that require a session, by path under `/console/`. */
export const ROUTES: Record<string, Route> = {
  overview: { get: renderOverviewPage },
  search: { get: renderSearchPage, post: submitSearch },
  purchase: { get: renderPurchasePage, post: lookUpPurchase },
  sync: { role: "app", post: syncPayment },
  reviews: { get: renderReviewsPage },
  review: { get: renderReviewPage },
  resolve: { role: "admin", get: renderResolutionPreview, post: confirmResolution },
  enter: { role: "admin", get: renderEnterPaymentPage, post: confirmPaymentEntry },
  payments: { get: renderPaymentsPage },
  orders: { get: renderOrdersPage },
  tasks: { get: renderTasksPage },
  wallets: { get: renderWalletsPage },
  wallet: { get: renderWalletPage, post: submitWalletId },
  events: { get: renderEventsPage },
  event: { get: renderEventPage },
  rejections: { get: renderRejectionsPage },
  reconciliation: { get: renderReconciliationPage },
  figure: { get: renderCategoryPage },
  audit: { get: renderAuditPage },
};
