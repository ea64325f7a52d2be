import type { Application } from "../app/application.js";
import { refreshMeta } from "../store/queries/restore.js";
import { PaidOnceError } from "../util/errors.js";
import { resolveMerchants, type Scope } from "./scope.js";

/** Throws unless the database answers a query. */
export async function assertReady(application: Application): Promise<void> {
  await refreshMeta((await application.open()).store);
}

/** Backpressure: throws `unavailable` while the commit queue is full. */
export async function assertNotOverloaded(application: Application): Promise<void> {
  if ((await application.open()).overloaded)
    throw new PaidOnceError("unavailable", "Too many requests are waiting to be stored.");
}

/** Covers every merchant unless `scope` names one. The metrics library is loaded on first use. */
export async function getMetrics(application: Application, scope: Scope): Promise<Response> {
  const context = await application.open();
  const merchants = resolveMerchants(context.config, scope);
  const { renderMetrics } = await import("../features/monitoring/metrics.js");
  const { contentType, text } = await renderMetrics(context, merchants);
  return new Response(text, { headers: { "content-type": contentType, "cache-control": "no-store" } });
}
