import { getMetrics } from "../../api/monitoring.js";
import { createOpenApiRoute } from "../openapi.js";
import { defineRoute, type Route } from "../route.js";
import { destinationRoutes } from "./destinations.js";
import { diagnosticsRoutes } from "./diagnostics.js";
import { orderRoutes } from "./orders.js";
import { paymentRoutes } from "./payments.js";
import { reconciliationRoutes } from "./reconciliation.js";
import { restoreRoutes } from "./restore.js";
import { reviewRoutes } from "./reviews.js";
import { sourceRoutes } from "./sources.js";
import { walletRoutes } from "./wallets.js";

/** Every route that requires an API key. */
export const ROUTES: readonly Route[] = [
  ...orderRoutes,
  ...paymentRoutes,
  ...reviewRoutes,
  ...walletRoutes,
  ...destinationRoutes,
  ...sourceRoutes,
  ...restoreRoutes,
  ...diagnosticsRoutes,
  ...reconciliationRoutes,
  defineRoute("GET", "/metrics", "viewer", {
    summary: "Metrics for Prometheus: of every merchant, unless the key or the query names one",
    response: "text/plain",
    handle: ({ application, scope }) => getMetrics(application, scope),
  }),
  createOpenApiRoute(() => ROUTES),
];
