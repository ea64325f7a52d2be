import type { IncomingMessage, ServerResponse } from "node:http";
import type { Application } from "../app/application.js";
import { PaidOnceError } from "../util/errors.js";
import { getErrorMessage } from "../util/log.js";
import { LogThrottle } from "../util/log-throttle.js";

// An `import` of node:http evaluates its lazy exports and so loads the WebSocket client: 70 ms of CPU instead of 5.
const { STATUS_CODES } = process.getBuiltinModule("node:http");

/** A response for either transport. */
export interface HttpResponse {
  status: number;
  headers: Record<string, string>;
  body: string;
}

const RETRY_AFTER_SECONDS = "5";
const DRAIN_TIMEOUT_MS = 2000;

const errorLogThrottle = new LogThrottle();
const wrongKeyLogThrottle = new LogThrottle();

export function createProblemResponse(
  status: number,
  code: string,
  detail: string,
  { field, headers = {} }: { field?: string; headers?: HttpResponse["headers"] } = {},
): HttpResponse {
  headers["content-type"] = "application/problem+json";
  if (status === 503) headers["retry-after"] = RETRY_AFTER_SECONDS;
  const body = JSON.stringify({ type: "about:blank", title: STATUS_CODES[status], status, code, detail, field });
  return { status, headers, body };
}

/** Any error but a `PaidOnceError` is a database failure or a bug. It becomes a 503, so that the caller retries. */
export function handleError(application: Application, error: unknown): HttpResponse {
  const known = error instanceof PaidOnceError ? error : undefined;
  if (!known || known.status >= 500) logError(application, error);
  // A connection error names hosts and users, so it is only logged.
  if (!known || (known.code === "unavailable" && known.cause))
    return createProblemResponse(503, "unavailable", "The request failed. Retry it; paidonce's log has the cause.");
  return createProblemResponse(known.status, known.code, known.message, { field: known.field });
}

export function createUnauthorizedResponse(application: Application, hasKey: boolean): HttpResponse {
  if (hasKey && wrongKeyLogThrottle.shouldLog(application, performance.now()))
    application.getSettings().log.warn({}, "the API was called with a wrong key");
  const detail = "Send one of the configured apiKeys as `Authorization: Bearer KEY`.";
  return createProblemResponse(401, "unauthorized", detail, { headers: { "www-authenticate": "Bearer" } });
}

function logError(application: Application, error: unknown): void {
  if (!errorLogThrottle.shouldLog(application, performance.now())) return;
  const { cause } = error as Error;
  const fields = { error: getErrorMessage(error), cause: cause ? getErrorMessage(cause) : undefined };
  try {
    application.getSettings().log.error(fields, "request failed");
  } catch {
    // The options are invalid, so there is no logger.
    console.error(`paidonce: ${fields.error}`);
  }
}

export function toWebResponse({ status, headers, body }: HttpResponse): Response {
  return new Response(body, { status, headers });
}

export function sendNodeResponse(request: IncomingMessage, response: ServerResponse, content: HttpResponse): void {
  const { status, headers, body } = content;
  if (response.headersSent) return void response.destroy();
  headers["content-length"] = String(Buffer.byteLength(body));
  // Node serves open connections before it accepts new ones, so closing deprioritises a flood of invalid requests.
  if (status === 401 && request.complete) headers.connection = "close";
  response.writeHead(status, headers);
  if (request.complete) return void response.end(body);
  // Drains the rest of the body first. Ending the response may close the connection, and a proxy that is still
  // sending would get a TCP reset before it has read the response.
  response.write(body);
  const timer = setTimeout(() => request.destroy(), DRAIN_TIMEOUT_MS).unref();
  request.resume().once("end", () => {
    clearTimeout(timer);
    response.end();
  });
}
