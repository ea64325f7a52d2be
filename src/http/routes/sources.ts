import { z } from "zod";
import { syncQuerySchema } from "../../api/payments.js";
import { createPageSchema } from "../../api/schemas/fields.js";
import { syncedPaymentSchema } from "../../api/schemas/records.js";
import { sourceSchema, sweepSchema } from "../../api/schemas/sources.js";
import { parseInput } from "../../validation/parse-input.js";
import { timeSchema } from "../../validation/values.js";
import { defineRoute, previewQuerySchema, type Route } from "../route.js";

const recoverBodySchema = z.strictObject({ from: timeSchema.optional(), dryRun: z.boolean().optional() }).optional();

export const sourceRoutes: Route[] = [
  defineRoute("GET", "/v1/sources", "viewer", {
    summary: "List sources, with the state of their sweeps",
    response: createPageSchema(sourceSchema),
    handle: ({ api, scope }) => api.sources.list(scope),
  }),
  defineRoute("POST", "/v1/sources/{name}/recover", "admin", {
    summary: "Run a sweep now, and respond when it ends",
    query: previewQuerySchema,
    body: recoverBodySchema,
    response: sweepSchema,
    handle: ({ api, param, body, scope, preview }) => {
      const { from, dryRun = false } = parseInput(recoverBodySchema, body) ?? {};
      const start = from === undefined ? undefined : new Date(from);
      return api.sources.recover(param("name"), { ...scope, from: start, dryRun: dryRun || preview });
    },
  }),
  defineRoute("POST", "/v1/payments/{source}/{id}/sync", "app", {
    summary: "Fetch a payment from the provider and record it: for success pages",
    query: syncQuerySchema,
    response: syncedPaymentSchema,
    handle: ({ api, param, options }) => api.payments.sync(param("source"), param("id"), options),
  }),
];
