import { createPageSchema } from "../../api/schemas/fields.js";
import { entrySchema, walletSchema } from "../../api/schemas/records.js";
import { pageQuerySchema } from "../../api/scope.js";
import { debitInputSchema } from "../../api/wallets.js";
import { defineRoute, type Route } from "../route.js";

export const walletRoutes: Route[] = [
  defineRoute("GET", "/v1/wallets", "viewer", {
    summary: "List wallets, by id",
    query: pageQuerySchema,
    response: createPageSchema(walletSchema),
    handle: ({ api, options }) => api.wallets.list(options),
  }),
  defineRoute("GET", "/v1/wallets/{id}", "viewer", {
    summary: "A wallet's balances",
    response: walletSchema,
    handle: ({ api, param, scope }) => api.wallets.get(param("id"), scope),
  }),
  defineRoute("GET", "/v1/wallets/{id}/entries", "viewer", {
    summary: "A wallet's ledger, with each entry's cause",
    query: pageQuerySchema,
    response: createPageSchema(entrySchema),
    handle: ({ api, param, options }) => api.wallets.entries(param("id"), options),
  }),
  defineRoute("PUT", "/v1/wallets/{id}/debits/{key}", "app", {
    summary: "Debit once per key: 201 if new, 200 if repeated, 409 if it exceeds the balance or the values differ",
    body: debitInputSchema,
    response: entrySchema,
    handle: ({ api, param, body, scope }) => api.wallets.debit(param("id"), param("key"), body, scope),
  }),
];
