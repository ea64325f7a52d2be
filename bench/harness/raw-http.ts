// The subset of HTTP/1.1 that the load generator and the mock shop need, on raw sockets.
import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";

const LAST_CHUNK = "0\r\n\r\n";

/** Returns the port that the system assigned. */
export async function listenOnLoopback(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

export function buildRequest(method: string, path: string, headers: Record<string, string>, body: string): Buffer {
  const defaults = { host: "127.0.0.1", "content-type": "application/json", "content-length": Buffer.byteLength(body) };
  const lines = Object.entries({ ...defaults, ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
  return Buffer.from(`${method} ${path} HTTP/1.1\r\n${lines.join("")}\r\n${body}`);
}

/** Returns a function that takes chunks of Latin-1 text, and calls `onMessage` for each complete HTTP message. */
export function createMessageParser(onMessage: (head: string, body: string) => void): (chunk: string) => void {
  let buffered = "";
  const findBodyStart = (): number => buffered.indexOf("\r\n\r\n") + 4;
  return (chunk) => {
    buffered += chunk;
    for (let bodyStart = findBodyStart(); bodyStart > 3; bodyStart = findBodyStart()) {
      const head = buffered.slice(0, bodyStart);
      const bodyEnd = findBodyEnd(buffered, head);
      if (bodyEnd > buffered.length) return;
      const body = buffered.slice(bodyStart, bodyEnd);
      buffered = buffered.slice(bodyEnd);
      onMessage(head, body);
    }
  };
}

/** The result exceeds `text.length` if the body is incomplete. */
function findBodyEnd(text: string, head: string): number {
  const framing = /\r\n(?:content-length: *(\d+)|transfer-encoding: *chunked)/i.exec(head);
  if (!framing) return head.length;
  if (framing[1]) return head.length + Number(framing[1]);
  const lastChunkIndex = text.indexOf(`\r\n${LAST_CHUNK}`, head.length - 2);
  return lastChunkIndex < 0 ? Infinity : lastChunkIndex + 2 + LAST_CHUNK.length;
}
