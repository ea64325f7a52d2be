import { connect, type Socket } from "node:net";
import { createMessageParser } from "../../bench/harness/raw-http.ts";

const REQUEST_TIMEOUT_MS = 10_000;

/** An HTTP client with one connection, reopened as needed. `sendRequest` gives status 0 if there was no response. */
export function createKeepAliveClient() {
  let socket: Socket | undefined;
  let connectedPort: number;
  let resolveResponse: (response: { status: number; head?: string }) => void;

  function close() {
    socket?.destroy();
    socket = undefined;
  }

  function reconnect(port) {
    close();
    const newSocket = connect({ host: "127.0.0.1", port, noDelay: true }).setEncoding("latin1");
    const parseChunk = createMessageParser((head) => {
      if (/\r\nconnection: close/i.test(head)) close();
      resolveResponse({ status: Number(head.slice(9, 12)), head });
    });
    newSocket.on("data", parseChunk).on("error", () => {});
    newSocket.on("close", () => socket === newSocket && resolveResponse({ status: 0 }));
    [socket, connectedPort] = [newSocket, port];
  }

  return {
    sendRequest(port, request) {
      if (!socket?.writable || port !== connectedPort) reconnect(port);
      const timer = setTimeout(() => socket.destroy(), REQUEST_TIMEOUT_MS);
      socket.write(request);
      return new Promise((resolve) => {
        resolveResponse = resolve;
      }).finally(() => clearTimeout(timer));
    },
    close,
  };
}
