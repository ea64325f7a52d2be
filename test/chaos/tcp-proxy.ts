import { connect, createServer } from "node:net";
import { listenOnLoopback } from "../../bench/harness/raw-http.ts";

/** Proxies to a PostgreSQL on loopback. Set `targetPort` to redirect new connections, and `delayMs` to add latency. */
export async function startTcpProxy(targetPort) {
  const sockets = new Set();
  const blackholedSockets = new WeakSet();

  function forwardData(source, destination) {
    sockets.add(source);
    const scheduleAction = (action) => {
      if (blackholedSockets.has(source)) return;
      if (proxy.delayMs > 0) setTimeout(action, proxy.delayMs);
      else action();
    };
    source.on("data", (bytes) => scheduleAction(() => destination.write(bytes))).on("error", () => {});
    source.on("close", () => {
      sockets.delete(source);
      scheduleAction(() => destination.destroySoon());
    });
  }

  const server = createServer({ noDelay: true }, (client) => {
    const database = connect({ host: "127.0.0.1", port: proxy.targetPort, noDelay: true });
    forwardData(client, database);
    forwardData(database, client);
  });
  const proxy = {
    url: `postgres://postgres@127.0.0.1:${await listenOnLoopback(server)}/postgres`,
    targetPort,
    delayMs: 0,
    /** Drops all further data on the open connections, without closing them. New connections are unaffected. */
    blackholeConnections() {
      for (const socket of sockets) blackholedSockets.add(socket);
    },
    async [Symbol.asyncDispose]() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
  return proxy;
}
