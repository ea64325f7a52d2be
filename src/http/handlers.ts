import type { IncomingMessage, ServerResponse } from "node:http";
import type { Api } from "../api/api.js";
import { assertReady } from "../api/monitoring.js";
import type { Application } from "../app/application.js";
import { readNodeBody, readWebBody } from "./body.js";
import { type HttpResponse, handleError, sendNodeResponse, toWebResponse } from "./response.js";
import type { Router } from "./router.js";
import { type HttpRequest, handleWebhook } from "./webhook.js";

export interface Handlers {
  /** One source's webhook, for frameworks that use `Request` and `Response`. */
  webhook(source: string): (request: Request) => Promise<Response>;
  /** Every route: webhooks, the API, the console, health and metrics. */
  fetch(request: Request): Promise<Response>;
  /** The same for `node:http` and Express. Mount it before any body parser. */
  nodeHandler(request: IncomingMessage, response: ServerResponse, next?: () => void): void;
}

/** What differs between `node:http` and `fetch` once a request is routed. */
interface Transport<Result> {
  send(response: HttpResponse): Result;
  forward(router: Router): Result | Promise<Result>;
  /** The host framework's next middleware. */
  next?: () => Result;
}

const WEBHOOK_PATH = /^\/webhooks\/([^/]+)\/?$/;
const HEALTH_PATH = /^\/(healthz|readyz)$/;
const OWN_PATH = /^\/(v1\/|console(\/|$)|(healthz|readyz|metrics)$)/;

export function createHandlers(application: Application, api: Api): Handlers {
  let router: Promise<Router> | undefined;

  function stripBasePath(path: string): string {
    const { basePath } = application.getSettings();
    return basePath && path.startsWith(`${basePath}/`) ? path.slice(basePath.length) : path;
  }

  /** Webhooks and health checks bypass the router, so a process that serves only those never loads it. */
  async function dispatch<Result>(request: HttpRequest, { send, forward, next }: Transport<Result>): Promise<Result> {
    try {
      const path = stripBasePath(request.path);
      const source = WEBHOOK_PATH.exec(path)?.[1];
      if (source !== undefined) return send(await handleWebhook(application, source, request));
      if (HEALTH_PATH.test(path) && (request.method === "GET" || request.method === "HEAD")) {
        if (path === "/readyz") await assertReady(application);
        return send({ status: 200, headers: { "content-type": "application/json" }, body: '{"status":"ok"}' });
      }
      if (next && !OWN_PATH.test(path)) return next();
      router ??= import("./router.js").then(({ createRouter }) => createRouter(application, api, stripBasePath));
      return await forward(await router);
    } catch (error) {
      return send(handleError(application, error));
    }
  }

  return {
    webhook: (source) => async (request) =>
      toWebResponse(await handleWebhook(application, source, fromWebRequest(request))),

    fetch: (request) =>
      dispatch(fromWebRequest(request), { send: toWebResponse, forward: ({ fetch }) => fetch(request) }),

    nodeHandler(request, response, next) {
      void dispatch(fromNodeRequest(request), {
        send: (result) => sendNodeResponse(request, response, result),
        forward: ({ nodeHandler }) => nodeHandler(request, response),
        next,
      });
    },
  };
}

function fromWebRequest(request: Request): HttpRequest {
  const { pathname: path, search } = new URL(request.url);
  const headers = Object.fromEntries(request.headers);
  return { method: request.method, path, query: search.slice(1), headers, readBody: () => readWebBody(request) };
}

function fromNodeRequest(request: IncomingMessage): HttpRequest {
  const { url = "/", method } = request;
  const [path = ""] = url.split("?", 1);
  const headers = request.headers as Record<string, string>;
  return { method, path, query: url.slice(path.length + 1), headers, readBody: () => readNodeBody(request) };
}
