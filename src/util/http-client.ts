import type { Agent } from "undici";

export interface HttpRequest {
  url: URL;
  method: "GET" | "POST";
  headers: Record<string, string>;
  body?: string | Uint8Array;
  /** For the whole exchange, from connecting to the last byte. */
  timeoutMs: number;
  /** The response body is cut off at this size, and marked as `truncated`. */
  maxBytes: number;
}

export interface HttpClientResponse {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  body: Buffer;
  truncated: boolean;
}

/** No response arrived. `sent` is false only when no byte of the request can have left. */
export class NetworkError extends Error {
  constructor(
    message: string,
    readonly sent: boolean,
  ) {
    super(message);
  }
}

/** Sends one request. It follows no redirect and never repeats a request. */
export interface HttpClient {
  send(request: HttpRequest): Promise<HttpClientResponse>;
  close(): Promise<void>;
}

/** A shorter delay in starting a request is the cost of loading undici, not a stall. */
const MIN_STALL_MS = 1000;

const AGENT_OPTIONS: Agent.Options = {
  // Over HTTP/2, undici may send a POST again.
  allowH2: false,
  headersTimeout: 0,
  bodyTimeout: 0,
  // A request written while the server closes an idle connection is in doubt. Servers close one after as little as a
  // second, and a proxy may do so sooner than the `Keep-Alive` header says, so connections are reused only under load.
  keepAliveTimeout: 250,
  keepAliveMaxTimeout: 250,
};

export function createHttpClient(): HttpClient {
  let agent: Promise<Agent> | undefined;
  return {
    async send(request) {
      const startDeadline = performance.now() + Math.max(request.timeoutMs, MIN_STALL_MS);
      // Loaded on first use: undici takes longer to import than the rest of the library.
      agent ??= import("undici").then(({ Agent }) => new Agent(AGENT_OPTIONS));
      return dispatchRequest(await agent, request, startDeadline);
    },
    async close() {
      const closing = agent;
      agent = undefined;
      await (await closing)?.destroy();
    },
  };
}

// `dispatch` is about a quarter faster than `request`, and reports when a request is written.
function dispatchRequest(agent: Agent, request: HttpRequest, startDeadline: number): Promise<HttpClientResponse> {
  const { url, method, headers, body, timeoutMs, maxBytes } = request;
  return new Promise((resolve, reject) => {
    let activeRequest: { abort(reason: Error): void } | undefined;
    let timeoutError: NetworkError | undefined;
    let status = 0;
    let responseHeaders: HttpClientResponse["headers"] = {};
    let receivedBytes = 0;
    const chunks: Buffer[] = [];
    const handleTimeout = (): void => {
      timeoutError = new NetworkError(
        `${activeRequest ? "no reply" : "no connection"} within ${timeoutMs} ms`,
        activeRequest !== undefined,
      );
      reject(timeoutError);
      activeRequest?.abort(timeoutError);
    };
    const timer = setTimeout(handleTimeout, timeoutMs);
    const resolveResponse = (): void => {
      clearTimeout(timer);
      const truncated = receivedBytes > maxBytes;
      resolve({
        status,
        headers: responseHeaders,
        body: Buffer.concat(chunks, Math.min(receivedBytes, maxBytes)),
        truncated,
      });
    };
    agent.dispatch(
      { origin: url.origin, path: url.pathname + url.search, method, headers, body },
      {
        onRequestStart(controller) {
          // A resumed process gets here before its timers fire, by which time another may have delivered the task.
          if (performance.now() > startDeadline) handleTimeout();
          activeRequest = controller;
          if (timeoutError) controller.abort(timeoutError);
        },
        onResponseStart(_controller, statusCode, received) {
          status = statusCode;
          responseHeaders = received;
        },
        onResponseData(controller, chunk) {
          chunks.push(chunk);
          receivedBytes += chunk.length;
          if (receivedBytes <= maxBytes) return;
          resolveResponse();
          controller.abort(new Error("reply too large"));
        },
        onResponseEnd: resolveResponse,
        onResponseError(_controller, error) {
          clearTimeout(timer);
          const cause = (error as NodeJS.ErrnoException).code ?? error.message;
          reject(
            new NetworkError(
              `${activeRequest ? "connection lost" : "no connection"} (${cause})`,
              activeRequest !== undefined,
            ),
          );
        },
      },
    );
  });
}
