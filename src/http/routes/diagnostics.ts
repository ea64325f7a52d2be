import { z } from "zod";
import { searchTextSchema, whyQuerySchema } from "../../api/diagnosis.js";
import { searchViewSchema, whyViewSchema } from "../../api/schemas/diagnosis.js";
import { parseInput } from "../../validation/parse-input.js";
import { defineRoute, type Route } from "../route.js";

const searchQuerySchema = z.object({ text: searchTextSchema });

export const diagnosticsRoutes: Route[] = [
  defineRoute("GET", "/v1/search", "viewer", {
    summary: "Find by reference, provider id, e-mail, transaction hash, wallet id or review id",
    query: searchQuerySchema,
    response: searchViewSchema,
    handle: ({ api, options, scope }) => api.search(parseInput(searchQuerySchema, options).text, scope),
  }),
  defineRoute("GET", "/v1/why/{id}", "viewer", {
    summary: "One purchase's timeline, its current stage, and the next step",
    query: whyQuerySchema,
    response: whyViewSchema,
    handle: ({ api, param, options }) => api.why(param("id"), options),
  }),
];
