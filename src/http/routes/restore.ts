import { restoreSchema } from "../../api/schemas/status.js";
import { parseInput } from "../../validation/parse-input.js";
import { createNoteBodySchema, defineRoute, type Route } from "../route.js";

const finishBodySchema = createNoteBodySchema();

export const restoreRoutes: Route[] = [
  defineRoute("GET", "/v1/restore", "viewer", {
    summary: "Show whether the database is in restore mode",
    response: restoreSchema,
    handle: ({ api, scope }) => api.restore.status(scope),
  }),
  defineRoute("POST", "/v1/restore/finish", "admin", {
    summary: "End restore mode",
    body: finishBodySchema,
    response: restoreSchema,
    handle: ({ api, scope, body }) => api.restore.finish({ ...parseInput(finishBodySchema, body), ...scope }),
  }),
];
