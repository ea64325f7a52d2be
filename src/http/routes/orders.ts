import { ORDER_STATUSES, offerSchema, orderSchema } from "../../api/schemas/records.js";
import { parseInput } from "../../validation/parse-input.js";
import { offerInputSchema, orderInputSchema } from "../../validation/terms.js";
import { createNoteBodySchema, defineListRoute, defineRoute, type Route } from "../route.js";

const cancelBodySchema = createNoteBodySchema();

export const orderRoutes: Route[] = [
  defineRoute("PUT", "/v1/orders/{reference}", "app", {
    summary: "Register an order: 201 if new, 200 if repeated, 409 if the terms differ",
    body: orderInputSchema,
    response: orderSchema,
    handle: ({ api, param, body, scope }) => api.orders.put(param("reference"), body, scope),
  }),
  defineRoute("GET", "/v1/orders/{reference}", "viewer", {
    summary: "An order with its payments and tasks",
    response: orderSchema,
    handle: ({ api, param, scope }) => api.orders.get(param("reference"), scope),
  }),
  defineListRoute("orders", "List orders", orderSchema, ORDER_STATUSES),
  defineRoute("POST", "/v1/orders/{reference}/cancel", "app", {
    summary: "Cancel an open order",
    body: cancelBodySchema,
    response: orderSchema,
    handle: ({ api, param, body, scope }) =>
      api.orders.cancel(param("reference"), { ...parseInput(cancelBodySchema, body), ...scope }),
  }),
  defineRoute("PUT", "/v1/offers/{id}", "admin", {
    summary: "Register or replace an offer: 409 if two could match one payment",
    body: offerInputSchema,
    response: offerSchema,
    handle: ({ api, param, body, scope }) => api.offers.put(param("id"), body, scope),
  }),
  defineRoute("GET", "/v1/offers/{id}", "viewer", {
    summary: "An offer",
    response: offerSchema,
    handle: ({ api, param, scope }) => api.offers.get(param("id"), scope),
  }),
  defineListRoute("offers", "List offers", offerSchema),
];
