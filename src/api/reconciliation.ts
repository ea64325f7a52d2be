import { z } from "zod";
import type { Application } from "../app/application.js";
import type { AppContext } from "../engine/context.js";
import { reconcilePayments } from "../features/reconciliation/reconcile.js";
import { listSelectedPayments, SELECTIONS, type Selection } from "../features/reconciliation/rows.js";
import type { ReconciledPayment, Reconciliation } from "../features/reconciliation/schemas.js";
import type { Page } from "../store/queries/pages.js";
import { type CsvInput, type CsvOptions, csvOptionsSchema } from "../validation/csv-options.js";
import { createFieldError, parseInput } from "../validation/parse-input.js";
import { createCountSchema, currencySchema, nameSchema } from "../validation/values.js";
import { PERIOD_FIELDS, type Period, validatePeriod } from "./period.js";
import {
  listMerchantSources,
  pageQuerySchema,
  resolveMerchant,
  resolveMerchants,
  resolveSource,
  type Scope,
} from "./scope.js";

export interface ReconcileOptions extends Scope, Period {
  source?: string;
  /** Selects this currency. It is also the currency of a statement without a currency column. */
  currency?: string;
  /** The maximum number of rows in each list, up to 1000. Default 100. Counts and totals cover all rows. */
  limit?: number;
  /** Stops after about this many payments, newest first, to bound the response time. See `complete`. */
  maxPayments?: number;
}

export interface StatementOptions extends CsvOptions {
  /** The provider's CSV of one source's payments, to compare with the recorded ones. */
  statement?: CsvInput;
}

export interface ReconciliationApi {
  /** Totals a period's payments by source, currency and category. Without `merchant` or `source`, it covers every merchant. */
  reconcile(options?: ReconcileOptions & StatementOptions): Promise<Reconciliation>;
  /** Lists the payments in one total or finding, newest first. With `maxPayments`, a short page may still have a `next`. */
  reconcileRows(figure: Selection, options?: ReconcileOptions & { after?: string }): Promise<Page<ReconciledPayment>>;
}

export const reconcileQuerySchema = z.object({
  ...PERIOD_FIELDS,
  source: nameSchema.optional(),
  currency: currencySchema.optional(),
  limit: pageQuerySchema.shape.limit,
  maxPayments: createCountSchema(1_000_000_000).optional(),
});

/** Returns the merchant's only configured source, or its only removed source if none is configured. */
function inferStatementSource({ config }: AppContext, scope: Scope): string {
  const sources = listMerchantSources(config, resolveMerchant(config, scope));
  const configured = sources.filter(({ removed }) => !removed);
  const names = (configured.length > 0 ? configured : sources).map((source) => source.name);
  if (names.length === 1) return names[0] as string;
  const detail = names.length > 0 ? `Expected ${names.join(" or ")}` : "The merchant has no source";
  throw createFieldError("invalid", ["source"], `is required with a statement. ${detail}`);
}

function getMerchants({ config }: AppContext, source: string | undefined, scope: Scope): string[] {
  return source === undefined ? resolveMerchants(config, scope) : [resolveSource(config, source, scope).merchant];
}

export function createReconciliationApi(application: Application): ReconciliationApi {
  return {
    async reconcile(options = {}) {
      const input = validatePeriod(parseInput(reconcileQuerySchema, options));
      const context = await application.open();
      if (options.statement === undefined)
        return reconcilePayments(context, { ...input, merchants: getMerchants(context, input.source, options) });
      const source = input.source ?? inferStatementSource(context, options);
      const csvOptions = parseInput(csvOptionsSchema, options);
      const query = { ...input, ...csvOptions, source, merchants: getMerchants(context, source, options) };
      // Loaded on first use, so that the CSV parser does not slow the application's startup.
      const { reconcileStatement } = await import("../features/reconciliation/statement.js");
      return reconcileStatement(context, options.statement, query);
    },

    async reconcileRows(figure, options = {}) {
      const input = validatePeriod(parseInput(reconcileQuerySchema, options));
      const { after } = parseInput(pageQuerySchema, options);
      const context = await application.open();
      const query = { ...input, after, merchants: getMerchants(context, input.source, options) };
      return listSelectedPayments(context, parseInput(z.enum(SELECTIONS), figure, ["figure"]), query);
    },
  };
}
