import type { PoolClient } from "pg";
import { type Api, createApi } from "./api/api.js";
import { Application } from "./app/application.js";
import type { Options } from "./config/options.js";
import { createHandlers, type Handlers } from "./http/handlers.js";

export interface PaidOnce extends Api, Handlers {
  /** Opens the database and runs the workers. */
  start(): Promise<void>;
  /** Finishes what is in flight and closes the database. A Pool that you passed stays open. */
  stop(): Promise<void>;
  /** For a cron route, where no workers run: runs the due jobs, and starts nothing new after `budgetMs` (40 s). */
  runDue(options?: { budgetMs?: number }): Promise<void>;
}

/**
 * Opens nothing and starts nothing. The options are validated on first use, so a build needs no secrets.
 *
 * @example
 * const paidonce = createPaidOnce({
 *   database: process.env.DATABASE_URL,
 *   sources: { cards: { provider: "stripe", secrets: [process.env.STRIPE_WEBHOOK_SECRET] } },
 *   destinations: { default: { guarantee: "idempotent", handler: ({ key, order }) => sendLicence(order, key) } },
 * });
 * export const POST = paidonce.webhook("cards");
 */
export function createPaidOnce<Tx = PoolClient>(options: Options<Tx>): PaidOnce {
  return createFacade(new Application(options));
}

export function createFacade(application: Application): PaidOnce {
  const api = createApi(application);
  return {
    ...api,
    ...createHandlers(application, api),
    start: () => application.start(),
    stop: () => application.stop(),
    runDue: (options) => application.runDue(options?.budgetMs),
  };
}
