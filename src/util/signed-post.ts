import { createHmac } from "node:crypto";
import type { HttpClient, HttpClientResponse } from "./http-client.js";

/** A URL of the user's, with the key that signs requests to it. */
export interface Endpoint {
  url: URL;
  secret: Buffer;
}

export interface SignedPost {
  id: string;
  body: string;
  now: number;
  timeoutMs: number;
  maxBytes: number;
}

/** Posts JSON, signed as in Standard Webhooks. */
export function postSigned(http: HttpClient, { url, secret }: Endpoint, post: SignedPost): Promise<HttpClientResponse> {
  const { id, body, timeoutMs, maxBytes } = post;
  const timestamp = String(Math.floor(post.now / 1000));
  const signature = createHmac("sha256", secret).update(`${id}.${timestamp}.${body}`).digest("base64");
  const headers = {
    "content-type": "application/json",
    "user-agent": "paidonce",
    "idempotency-key": id,
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    "webhook-signature": `v1,${signature}`,
  };
  return http.send({ url, method: "POST", headers, body, timeoutMs, maxBytes });
}
