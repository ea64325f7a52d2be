import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { type Context, Hono } from "hono";
import { getPath } from "hono/utils/url";
import { stringify } from "lossless-json";
import { authorizeKey, findApiKey } from "../api/access.js";
import type { Api } from "../api/api.js";
import { assertNotOverloaded } from "../api/monitoring.js";
import type { Application } from "../app/application.js";
import { parseJson } from "../util/json.js";
import { getErrorMessage } from "../util/log.js";
import { createFieldError, parseInput } from "../validation/parse-input.js";
import { type HonoEnv, readBody } from "./request.js";
import {
  createProblemResponse,
  createUnauthorizedResponse,
  type HttpResponse,
  handleError,
  sendNodeResponse,
  toWebResponse,
} from "./response.js";
import { previewQuerySchema, type Route } from "./route.js";
import { ROUTES } from "./routes/index.js";

/** Every route but the webhooks and the health checks. */
export interface Router {
  fetch(request: Request): Response | Promise<Response>;
  nodeHandler(request: IncomingMessage, response: ServerResponse): Promise<void>;
}

export function createRouter(application: Application, api: Api, stripBasePath: (path: string) => string): Router {
  const getRoutePath = (request: Request): string => stripBasePath(getPath(request));
  const app = new Hono<HonoEnv>({ getPath: getRoutePath });
  app.onError((error) => toWebResponse(handleError(application, error)));
  const notFoundDetail = "There is no such route. /v1/openapi.json lists them.";
  app.notFound(() => toWebResponse(createProblemResponse(404, "not_found", notFoundDetail)));

  let consoleApp: Promise<Hono<HonoEnv>> | undefined;
  app.all("/console/*", async (c) => {
    consoleApp ??= import("../console/app.js").then((module) => module.createConsole(application, api, getRoutePath));
    return (await consoleApp).fetch(c.req.raw, c.env);
  });
  for (const route of ROUTES)
    app.on(route.method, route.path.replace(/\{(\w+)\}/g, ":$1"), (c) => handleRoute(application, api, route, c));

  const fetch = (request: Request, env?: object): Response | Promise<Response> => app.fetch(request, env ?? {});
  return { fetch, nodeHandler: getRequestListener(fetch, { overrideGlobalObjects: false }) };
}

async function handleRoute(application: Application, api: Api, route: Route, c: Context<HonoEnv>): Promise<Response> {
  const secret = /^Bearer +(\S+)$/i.exec(c.req.header("authorization") ?? "")?.[1] ?? "";
  const key = findApiKey(application.getSettings(), secret);
  if (!key) return sendResponse(c, createUnauthorizedResponse(application, secret !== ""));
  const { merchant, ...query } = c.req.query();
  const scope = authorizeKey(key, route.role, merchant);
  const unknownName = Object.keys(query).find((name) => !Object.hasOwn(route.query?.shape ?? {}, name));
  if (unknownName !== undefined)
    throw createFieldError("invalid", [unknownName.slice(0, 100)], "is not a query parameter of this call");
  if (route.method !== "GET") await assertNotOverloaded(application);
  const result = await route.handle({
    api,
    application,
    scope,
    param: (name) => c.req.param(name) as string,
    options: { ...query, ...scope },
    body: (typeof route.body === "object" ? await readJsonBody(c) : undefined) as never,
    preview: parseInput(previewQuerySchema, query).preview === "true",
    request: c.req.raw,
  });
  if (typeof route.response === "string") return result as Response;
  const { created, ...content } = result as { created?: boolean };
  const headers = { "content-type": "application/json", "cache-control": "no-store" };
  return sendResponse(c, { status: created ? 201 : 200, headers, body: stringify(content) as string });
}

/** Writes directly to a Node response: a web `Response` and its stream cost a fifth of the CPU time of `orders.put`. */
function sendResponse({ env: { incoming, outgoing } }: Context<HonoEnv>, response: HttpResponse): Response {
  if (!incoming || !outgoing) return toWebResponse(response);
  sendNodeResponse(incoming, outgoing, response);
  return RESPONSE_ALREADY_SENT;
}

async function readJsonBody(c: Context<HonoEnv>): Promise<unknown> {
  const body = await readBody(c);
  try {
    return body.length === 0 ? undefined : parseJson(body);
  } catch (error) {
    throw createFieldError("invalid", ["body"], getErrorMessage(error));
  }
}
