import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { stringify } from "lossless-json";
import { onTestFinished } from "vitest";

export const SIGNING_SECRET = `whsec_${Buffer.from("a signing key for the tests' shop").toString("base64")}`;

async function listenOnLoopback(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as { port: number }).port}`,
    close: async () => server.close().closeAllConnections(),
  };
}

/** Listens on loopback until the test ends, and returns the URL. */
export async function startHttpServer(listener: RequestListener) {
  const { url, close } = await listenOnLoopback(listener);
  onTestFinished(close);
  return url;
}

export interface MockRequest {
  method: string;
  url: URL;
  headers: IncomingMessage["headers"];
  body: string;
}

/** A `body` that is not a string is sent as JSON. "drop" closes the connection without a response. */
export type MockResponse = { status: number; body?: unknown; headers?: Record<string, string> } | "drop";

export const createJsonResponse = (status: number, body: unknown, headers?: Record<string, string>) => ({
  status,
  body,
  headers,
});

export type MockApi = Awaited<ReturnType<typeof startMockApi>>;

/** Starts a mock of a provider's API on loopback, which records its requests in `calls`. The caller must close it. */
export async function startMockApi(handleRequest: (call: MockRequest) => MockResponse) {
  const server = await listenOnLoopback(async (request, response) => {
    const { method = "GET", headers } = request;
    const call = { method, headers, url: new URL(api.url + request.url), body: await text(request) };
    api.calls.push(call);
    const defaultResponse = handleRequest(call);
    const mockResponse = api.queuedResponses.shift() ?? api.intercept?.(call, defaultResponse) ?? defaultResponse;
    if (mockResponse === "drop") return void request.socket.destroy();
    // The real time would contradict the test clock. A test that needs a `Date` header sets one.
    response.sendDate = false;
    response.writeHead(mockResponse.status, { "content-type": "application/json", ...mockResponse.headers });
    response.end(typeof mockResponse.body === "string" ? mockResponse.body : stringify(mockResponse.body));
  });
  const api = {
    ...server,
    calls: [] as MockRequest[],
    getPaths: () => api.calls.map(({ url }) => url.pathname),
    /** Overrides the next responses, in order. An `undefined` entry keeps the default response. */
    queuedResponses: [] as (MockResponse | undefined)[],
    /** Called with each request and its default response. A return value replaces that response. */
    intercept: undefined as
      | ((call: MockRequest, defaultResponse: MockResponse) => MockResponse | undefined)
      | undefined,
  };
  return api;
}

export interface ShopRequest {
  path: string;
  headers: IncomingMessage["headers"];
  body: string;
}

/** Starts a mock destination that records every request. By default it responds with 200. */
export async function startMockShop(
  respond: (response: ServerResponse, request: ShopRequest) => void = (response) => response.end(),
) {
  const requests: ShopRequest[] = [];
  const url = await startHttpServer(async (incoming, response) => {
    const request = { path: incoming.url, headers: incoming.headers, body: await text(incoming) };
    requests.push(request);
    respond(response, request);
  });
  return { url, requests };
}
