import { z } from "zod";
import { reconciledPaymentSchema, reconciliationSchema, type Selection } from "../../api/index.js";
import { reconcileQuerySchema } from "../../api/reconciliation.js";
import { createPageSchema } from "../../api/schemas/fields.js";
import { type ActorScope, pageQuerySchema } from "../../api/scope.js";
import { PaidOnceError } from "../../util/errors.js";
import { csvOptionsSchema, parseListOptions } from "../../validation/csv-options.js";
import { parseInput } from "../../validation/parse-input.js";
import { createCountSchema } from "../../validation/values.js";
import { defineRoute, type Route } from "../route.js";

/** Bounds a request to seconds, whatever the size of the database. The CLI has no such limit. */
const MAX_PAYMENTS = 1_000_000;
const MAX_STATEMENT_BYTES = 256 * 1024 * 1024;

const limitSchema = z.object({ maxPayments: createCountSchema(MAX_PAYMENTS).default(MAX_PAYMENTS) });
const querySchema = reconcileQuerySchema.extend(limitSchema.shape);
const applyLimit = (options: ActorScope): ActorScope => ({ ...options, ...parseInput(limitSchema, options) });

const listOptionsSchema = z.object({
  columns: z.string().optional().describe("Headers by field, as in `id=Transaction no.,amount=Gross`"),
  statuses: z.string().optional().describe("The status values that mean paid, comma-separated"),
});

async function* readStatement({ body, bodyUsed }: Request): AsyncGenerator<Uint8Array> {
  if (bodyUsed) throw new PaidOnceError("bad_config", "The body was already read. Mount paidonce before body parsers.");
  let totalBytes = 0;
  for await (const chunk of body ?? []) {
    totalBytes += chunk.length;
    if (totalBytes > MAX_STATEMENT_BYTES)
      throw new PaidOnceError("too_large", "The statement is over 256 MiB. Use `paidonce reconcile`.");
    yield chunk;
  }
}

export const reconciliationRoutes: Route[] = [
  defineRoute("GET", "/v1/reconciliation", "viewer", {
    summary: "Where the money received in a period is now, and what needs attention",
    query: querySchema,
    response: reconciliationSchema,
    handle: ({ api, options }) => api.reconcile(applyLimit(options)),
  }),
  defineRoute("POST", "/v1/reconciliation", "viewer", {
    summary: "The same, compared with a provider's CSV statement. Nothing is stored",
    query: querySchema.extend(csvOptionsSchema.shape).extend(listOptionsSchema.shape),
    body: "text/csv",
    response: reconciliationSchema,
    handle({ api, options, request }) {
      const csv = parseListOptions(parseInput(listOptionsSchema, options));
      return api.reconcile({ ...applyLimit(options), ...csv, statement: readStatement(request) });
    },
  }),
  defineRoute("GET", "/v1/reconciliation/{figure}", "viewer", {
    summary: "The payments behind one figure or finding",
    query: querySchema.extend(pageQuerySchema.shape),
    response: createPageSchema(reconciledPaymentSchema),
    handle: ({ api, param, options }) => api.reconcileRows(param("figure") as Selection, applyLimit(options)),
  }),
];
