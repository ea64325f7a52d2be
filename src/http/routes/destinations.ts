import { createPageSchema } from "../../api/schemas/fields.js";
import { destinationSchema } from "../../api/schemas/status.js";
import { parseInput } from "../../validation/parse-input.js";
import { createNoteBodySchema, defineRoute, type Route } from "../route.js";

const pauseBodySchema = createNoteBodySchema();

export const destinationRoutes: Route[] = [
  defineRoute("GET", "/v1/destinations", "viewer", {
    summary: "List destinations, each with its status and backlog",
    response: createPageSchema(destinationSchema),
    handle: ({ api, scope }) => api.destinations.list(scope),
  }),
  defineRoute("POST", "/v1/destinations/{name}/pause", "admin", {
    summary: "Pause deliveries to a destination, for one merchant or for all",
    body: pauseBodySchema,
    response: destinationSchema,
    handle: ({ api, param, body, scope }) =>
      api.destinations.pause(param("name"), { ...parseInput(pauseBodySchema, body), ...scope }),
  }),
  defineRoute("POST", "/v1/destinations/{name}/resume", "admin", {
    summary: "Resume deliveries to a destination, and make its pending tasks due now",
    body: pauseBodySchema,
    response: destinationSchema,
    handle: ({ api, param, body, scope }) =>
      api.destinations.resume(param("name"), { ...parseInput(pauseBodySchema, body), ...scope }),
  }),
];
