import { createHmac, randomBytes } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { matchSecret } from "../providers/shared/signature.js";
import { type LoopbackServer, startLoopbackServer } from "./loopback-server.js";

export interface Shop extends LoopbackServer {
  secret: string;
  /** By order reference. */
  deliveryCounts: ReadonlyMap<string, number>;
}

/** Issues a licence for every signed request. It does not deduplicate, so every duplicate delivery is counted. */
export async function startShop(): Promise<Shop> {
  const key = randomBytes(32);
  const deliveryCounts = new Map<string, number>();
  const server = await startLoopbackServer((request, body) => {
    if (!hasValidSignature(request, body, key)) return undefined;
    const { reference } = JSON.parse(body).data.order;
    deliveryCounts.set(reference, (deliveryCounts.get(reference) ?? 0) + 1);
    return { result: `LIC-${randomBytes(4).toString("hex").toUpperCase()}` };
  });
  return { ...server, secret: `whsec_${key.toString("base64")}`, deliveryCounts };
}

function hasValidSignature({ headers }: IncomingMessage, body: string, key: Buffer): boolean {
  const signedContent = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`;
  const signature = Buffer.from(String(headers["webhook-signature"]).replace("v1,", ""), "base64");
  return matchSecret([key], [signature], () => createHmac("sha256", key).update(signedContent).digest()).ok;
}
