// HTTP delivery for the handwritten outbox: Standard Webhooks signatures, and as many connections as paidonce uses.
import { createHmac } from "node:crypto";
import { Pool } from "undici";
import { DELIVERY_KEY } from "../../workload/purchases.ts";
import type { DeliverMessage } from "./outbox-worker.ts";

export function createShopClient(url: string): DeliverMessage {
  const { origin, pathname: path } = new URL(url);
  const pool = new Pool(origin, { connections: 32 });

  return async (key, data) => {
    const now = new Date();
    const seconds = Math.floor(now.getTime() / 1000);
    const body = JSON.stringify({ type: "order.paid", timestamp: now, data });
    const signature = createHmac("sha256", DELIVERY_KEY).update(`${key}.${seconds}.${body}`).digest("base64");
    const headers = {
      "content-type": "application/json",
      "webhook-id": key,
      "webhook-timestamp": String(seconds),
      "webhook-signature": `v1,${signature}`,
    };
    const response = await pool.request({ method: "POST", path, headers, body });
    await response.body.dump();
    if (response.statusCode >= 300) throw new Error(`POST ${url} returned ${response.statusCode}.`);
  };
}
