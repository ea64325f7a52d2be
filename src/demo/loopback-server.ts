import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { stringify } from "lossless-json";

export interface LoopbackServer {
  url: string;
  close(): void;
}

/** Returns the JSON response body, or undefined for a 401. */
export type JsonHandler = (request: IncomingMessage, body: string) => object | undefined;

/** Listens on a free port of 127.0.0.1. */
export async function startLoopbackServer(handler: JsonHandler): Promise<LoopbackServer> {
  const server = createServer((request, response) => {
    text(request)
      .then((body) => {
        const json = handler(request, body);
        response.writeHead(json ? 200 : 401, { "content-type": "application/json" }).end(stringify(json ?? {}));
      })
      .catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
