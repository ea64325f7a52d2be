import { bulkResolutionSchema, resolutionSchema } from "../../api/reviews.js";
import { actionResultSchema, auditSchema, REVIEW_STATUSES, reviewSchema } from "../../api/schemas/records.js";
import { parseInput } from "../../validation/parse-input.js";
import { defineListRoute, defineRoute, previewQuerySchema, type Route } from "../route.js";

export const reviewRoutes: Route[] = [
  defineListRoute("reviews", "List reviews", reviewSchema, REVIEW_STATUSES),
  defineRoute("GET", "/v1/reviews/{id}", "viewer", {
    summary: "A review",
    response: reviewSchema,
    handle: ({ api, param, scope }) => api.reviews.get(param("id"), scope),
  }),
  defineRoute("POST", "/v1/reviews/{id}/resolve", "admin", {
    summary: "Act on a review, or preview the action",
    query: previewQuerySchema,
    body: resolutionSchema,
    response: actionResultSchema,
    handle: ({ api, param, body, scope, preview }) => api.reviews.resolve(param("id"), body, { ...scope, preview }),
  }),
  defineRoute("POST", "/v1/reviews/resolve", "admin", {
    summary: "Act on several reviews, all or none, or preview the action",
    query: previewQuerySchema,
    body: bulkResolutionSchema,
    response: actionResultSchema,
    handle({ api, body, scope, preview }) {
      const { ids, ...resolution } = parseInput(bulkResolutionSchema, body);
      return api.reviews.resolveMany(ids, resolution, { ...scope, preview });
    },
  }),
  defineListRoute("audit", "The audit trail", auditSchema),
];
