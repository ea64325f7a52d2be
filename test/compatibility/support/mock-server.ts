import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

export interface MockResponse {
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
}

/** Starts an HTTP server on a free loopback port. `respond` receives the URL, the body text and the headers. */
export async function startMockServer(
  respond: (url: URL, body: string, headers: Record<string, unknown>) => MockResponse | Promise<MockResponse>,
) {
  const server = createServer(async (request, response) => {
    const result = await respond(new URL(request.url, origin), await text(request), request.headers);
    response.writeHead(result.status ?? 200, { "content-type": "application/json", ...result.headers });
    response.end(JSON.stringify(result.body ?? null));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as { port: number }).port}`;
  return {
    origin,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
