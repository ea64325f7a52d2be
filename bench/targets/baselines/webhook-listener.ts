// The request listener that the baselines share: plain node:http, signature verification and JSON.parse.
import { timingSafeEqual } from "node:crypto";
import type { RequestListener } from "node:http";
import { computeSignature, type WebhookPayment } from "../../workload/purchases.ts";

/** The webhook must be durable when the result resolves. */
export type StoreWebhook = (body: Buffer, payment: WebhookPayment) => unknown;

export function createWebhookListener(storeWebhook: StoreWebhook): RequestListener {
  /** Returns the HTTP status. */
  async function handleWebhook(body: Buffer, signature: string): Promise<number> {
    const [actual, expected] = [Buffer.from(signature), Buffer.from(computeSignature(body))];
    if (actual.length !== expected.length || !timingSafeEqual(actual, expected)) return 401;
    try {
      await storeWebhook(body, JSON.parse(body.toString()).data);
      return 200;
    } catch (error) {
      console.error(error);
      return 503;
    }
  }
  return (request, response) => {
    const chunks: Buffer[] = [];
    request.on("data", (chunk: Buffer) => chunks.push(chunk));
    request.on("end", async () => {
      const signature = String(request.headers["x-payrequest-signature"]);
      response.statusCode = await handleWebhook(Buffer.concat(chunks), signature);
      response.end();
    });
  };
}
