import { z } from "zod";
import type { Api } from "../api/api.js";
import type { Role } from "../api/index.js";
import { createListQuerySchema, periodQuerySchema } from "../api/list.js";
import { noteSchema } from "../api/operator.js";
import { createPageSchema } from "../api/schemas/fields.js";
import type { ActorScope } from "../api/scope.js";
import type { Application } from "../app/application.js";

/** One operation of the HTTP API. The library's methods validate their own input; the schemas here document it. */
export interface Route {
  method: "GET" | "PUT" | "POST";
  /** With `{name}` for each parameter. */
  path: string;
  /** The lowest role that may call it. */
  role: Role;
  summary: string;
  query?: z.ZodObject;
  /** A JSON body's schema; or a media type, for a body that the route streams from `request` itself. */
  body?: z.ZodType | string;
  /** A JSON body's schema; or a media type, for a route that returns a `Response`. */
  response: z.ZodType | string;
  /** A result with `created: true` gets the status 201. */
  handle(context: RouteContext): Promise<object>;
}

export interface RouteContext {
  api: Api;
  application: Application;
  /** The key's merchant and name. Pass it to every method. */
  scope: ActorScope;
  param(name: string): string;
  /** The query parameters, overridden by `scope`: the options of a list method. */
  options: ActorScope;
  /** Unvalidated JSON, for a method that validates it. */
  body: never;
  /** Whether `?preview=true` was given. */
  preview: boolean;
  request: Request;
}

export function defineRoute(
  method: Route["method"],
  path: string,
  role: Role,
  operation: Omit<Route, "method" | "path" | "role">,
): Route {
  return { method, path, role, ...operation };
}

/** Defines `GET /v1/{resource}`, which is filtered by period, and by status if `statuses` is given. */
export function defineListRoute(
  resource: "orders" | "offers" | "payments" | "events" | "tasks" | "reviews" | "audit",
  summary: string,
  itemSchema: z.ZodType,
  statuses?: readonly string[],
): Route {
  return defineRoute("GET", `/v1/${resource}`, "viewer", {
    summary,
    query: statuses ? createListQuerySchema(statuses) : periodQuerySchema,
    response: createPageSchema(itemSchema),
    handle: ({ api, options }) => api[resource].list(options),
  });
}

/** Each resource creates its own, because OpenAPI names a schema instance after its first operation. */
export const createNoteBodySchema = (): z.ZodType<{ note: string } | undefined> =>
  z.strictObject({ note: noteSchema }).optional();

/** Any other value is rejected, so that a mistyped `preview` does not execute the action. */
export const previewQuerySchema = z.object({ preview: z.enum(["true", "false"]).optional() });
