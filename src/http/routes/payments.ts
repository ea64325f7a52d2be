import { enteredPaymentSchema } from "../../api/payments.js";
import {
  actionResultSchema,
  EVENT_STATUSES,
  eventSchema,
  PAYMENT_STATUSES,
  paymentSchema,
  TASK_STATUSES,
  taskSchema,
} from "../../api/schemas/records.js";
import { statusSchema } from "../../api/schemas/status.js";
import { defineListRoute, defineRoute, previewQuerySchema, type Route } from "../route.js";

export const paymentRoutes: Route[] = [
  defineListRoute("payments", "List payments, the latest paid first", paymentSchema, PAYMENT_STATUSES),
  defineRoute("GET", "/v1/payments/{source}/{id}", "viewer", {
    summary: "A payment, by any of its ids",
    response: paymentSchema,
    handle: ({ api, param, scope }) => api.payments.get(param("source"), param("id"), scope),
  }),
  defineRoute("POST", "/v1/payments/{source}/{id}/enter", "admin", {
    summary: "Record a payment seen only in the provider's dashboard",
    query: previewQuerySchema,
    body: enteredPaymentSchema,
    response: actionResultSchema,
    handle: ({ api, param, body, scope, preview }) =>
      api.payments.enter(param("source"), param("id"), body, { ...scope, preview }),
  }),
  defineListRoute("events", "List events", eventSchema, EVENT_STATUSES),
  defineRoute("GET", "/v1/events/{source}/{key}", "viewer", {
    summary: "An event with its body",
    response: eventSchema,
    handle: ({ api, param, scope }) => api.events.get(param("source"), param("key"), scope),
  }),
  defineListRoute("tasks", "List tasks", taskSchema, TASK_STATUSES),
  defineRoute("GET", "/v1/status", "viewer", {
    summary: "The backlogs, and each source's health",
    response: statusSchema,
    handle: ({ api, scope }) => api.status(scope),
  }),
];
