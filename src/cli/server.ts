import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { Settings } from "../config/settings.js";
import { BODY_TIMEOUT_MS } from "../http/body.js";
import type { PaidOnce } from "../paidonce.js";
import { PaidOnceError } from "../util/errors.js";

// An `import` of node:http evaluates its lazy WebSocket export, which costs 45 ms of startup on Node 26.
const { createServer } = process.getBuiltinModule("node:http");

/** Together with the commit queue's limit, this bounds memory under any load. */
const MAX_CONNECTIONS = 10_000;
/** Longer than a load balancer's idle timeout, so that the server never closes a connection as it is reused. */
const KEEP_ALIVE_MS = 65_000;

export interface RunningServer {
  url: string;
  /** Stops accepting requests, and waits for those in flight. */
  close(): Promise<void>;
}

export function getLocalUrl({ host, port }: Settings["listen"]): string {
  const reachableHost = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return `http://${reachableHost.includes(":") ? `[${reachableHost}]` : reachableHost}:${port}`;
}

export async function startServer(paidonce: PaidOnce, { host, port }: Settings["listen"]): Promise<RunningServer> {
  const limits = {
    headersTimeout: BODY_TIMEOUT_MS,
    keepAliveTimeout: KEEP_ALIVE_MS,
    connectionsCheckingInterval: 2000,
  };
  const server = createServer(limits, (request, response) => {
    if (!server.listening) response.setHeader("connection", "close");
    paidonce.nodeHandler(request, response);
  });
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen({ host, port, backlog: 4096 }), "listening").catch(({ code }: NodeJS.ErrnoException) => {
    const cause = code === "EADDRINUSE" ? "the port is taken. Stop what is using it, or" : `${code}. To fix it,`;
    const message = `Cannot listen on ${host}:${port}: ${cause} change \`listen\` in the configuration.`;
    throw new PaidOnceError("unavailable", message);
  });
  return {
    url: getLocalUrl({ host, port: (server.address() as AddressInfo).port }),
    async close() {
      const idleCloseTimer = setInterval(() => server.closeIdleConnections(), 50);
      const forceCloseTimer = setTimeout(() => server.closeAllConnections(), BODY_TIMEOUT_MS);
      await once(server.close(), "close");
      clearInterval(idleCloseTimer);
      clearTimeout(forceCloseTimer);
    },
  };
}

/** Resolves on SIGTERM or SIGINT. Later signals are ignored, since npm forwards a SIGINT a second time. */
export function waitForStopSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => resolve());
  });
}
