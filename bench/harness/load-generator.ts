// A closed-loop HTTP load generator on raw sockets, which uses little CPU because the target shares the machine.
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { buildWebhookBody, computeSignature, type PurchaseRange, SOURCE } from "../workload/purchases.ts";
import { buildRequest, createMessageParser } from "./raw-http.ts";

export const CONNECTION_COUNT = 64;
const PAYMENTS_PER_DUPLICATE = 4;
const DUPLICATE_WINDOW = 256;

/** Disposal closes the connections. */
export interface LoadGenerator extends Disposable {
  /** Keeps one request in flight on each connection, and returns every latency in milliseconds. */
  send(requests: Buffer[]): Promise<Float64Array>;
}

interface Connection {
  socket: Socket;
  sentAtMs: number;
}

/** Serializes signed webhooks. One request in five duplicates a recent one, which may still be in flight. */
export function buildWebhookRequests({ from, count }: PurchaseRange): Buffer[] {
  const paidAt = new Date();
  const requests: Buffer[] = [];
  for (let builtCount = 1; builtCount <= count; builtCount++) {
    const body = buildWebhookBody(from + builtCount - 1, paidAt);
    const headers = { "x-payrequest-signature": computeSignature(body) };
    requests.push(buildRequest("POST", `/webhooks/${SOURCE}`, headers, body));
    if (builtCount % PAYMENTS_PER_DUPLICATE > 0) continue;
    const offset = (Math.imul(builtCount, 0x9e3779b1) >>> 16) % Math.min(requests.length, DUPLICATE_WINDOW);
    requests.push(requests.at(-1 - offset) as Buffer);
  }
  return requests;
}

/** Opens `connectionCount` keep-alive connections to `port` on loopback. */
export async function openLoadGenerator(port: number, connectionCount = CONNECTION_COUNT): Promise<LoadGenerator> {
  const buffer = Buffer.alloc(65_536);
  let onResponse: (connection: Connection, head: string, body: string) => void;
  let onError: ((error: Error) => void) | undefined;
  const connections = Array.from({ length: connectionCount }, (): Connection => {
    const parseChunk = createMessageParser((head, body) => onResponse(connection, head, body));
    // `onread` reuses one buffer and bypasses the stream API. Returning false would pause the socket.
    const callback = (length: number): boolean => {
      parseChunk(buffer.toString("latin1", 0, length));
      return true;
    };
    const socket = connect({ host: "127.0.0.1", port, noDelay: true, onread: { buffer, callback } });
    const connection = { socket, sentAtMs: 0 };
    socket.on("error", (error) => onError?.(error));
    socket.on("end", () => onError?.(new Error("The target closed a keep-alive connection.")));
    return connection;
  });
  await Promise.all(connections.map(({ socket }) => once(socket, "connect")));

  function sendRequests(requests: Buffer[]): Promise<Float64Array> {
    const { promise, resolve, reject } = Promise.withResolvers<Float64Array>();
    const latenciesMs = new Float64Array(requests.length);
    let sentCount = 0;
    let responseCount = 0;
    function sendNext(connection: Connection): void {
      const request = requests[sentCount++];
      if (!request) return;
      connection.sentAtMs = performance.now();
      connection.socket.write(request);
    }
    onError = reject;
    onResponse = (connection, head, body) => {
      if (!head.startsWith("HTTP/1.1 2")) {
        return reject(new Error(`Expected a 2xx response, received ${head.split("\r\n")[0]}: ${body}`));
      }
      latenciesMs[responseCount++] = performance.now() - connection.sentAtMs;
      if (responseCount === requests.length) resolve(latenciesMs);
      else sendNext(connection);
    };
    connections.forEach(sendNext);
    return promise;
  }

  return {
    send: sendRequests,
    [Symbol.dispose]() {
      for (const { socket } of connections) socket.destroy();
    },
  };
}

/** Sends `requests` on new connections, and closes them. */
export async function sendAllRequests(port: number, requests: Buffer[]): Promise<void> {
  using loadGenerator = await openLoadGenerator(port);
  await loadGenerator.send(requests);
}
