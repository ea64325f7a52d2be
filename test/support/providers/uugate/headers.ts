import { createHmac, randomUUID } from "node:crypto";

/** The headers of a callback, made as UUGate's sample makes them. */
export function createCallbackHeaders(
  body: string,
  secret: string,
  timestamp: number | string,
  nonce: string = randomUUID(),
) {
  return {
    "x-callback-timestamp": String(timestamp),
    "x-callback-nonce": nonce,
    "x-callback-signature": createHmac("sha256", secret).update(`${timestamp}.${nonce}.${body}`).digest("hex"),
  };
}
