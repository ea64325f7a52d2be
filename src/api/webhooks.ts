import type { Application } from "../app/application.js";
import type { Source } from "../config/sources.js";
import { createProbeReceipt } from "../features/webhooks/probe.js";
import { receiveWebhook } from "../features/webhooks/receive.js";
import type { Rejected, WebhookRequest } from "../providers/provider.js";
import { PaidOnceError } from "../util/errors.js";

export { MAX_BODY_BYTES, SMALL_BODY_BYTES } from "../features/webhooks/receive.js";

export interface IncomingWebhook extends Omit<WebhookRequest, "body"> {
  readBody(): Promise<Buffer>;
}

/** The content of a 200 response. */
type Acknowledgement = { type: string; body: string };

const DEFAULT_ACKNOWLEDGEMENT: Acknowledgement = { type: "text/plain", body: "ok" };

/** Acknowledges a webhook only once it is committed. A probe from `doctor` gets a receipt and is not stored. */
export async function acceptWebhook(
  application: Application,
  source: Source,
  { headers, query, readBody }: IncomingWebhook,
): Promise<Acknowledgement | Rejected> {
  try {
    const request = { headers, query, body: await readBody() };
    const context = await application.open();
    const receipt = createProbeReceipt(source, request, context.settings.clock.now());
    if (receipt) return { type: "application/json", body: JSON.stringify(receipt) };
    const result = await receiveWebhook(context, source, request);
    return result.stored ? (source.adapter.reply ?? DEFAULT_ACKNOWLEDGEMENT) : result.rejected;
  } catch (error) {
    if (error instanceof PaidOnceError && error.code === "too_large") {
      // The response is 413 even if the database cannot be opened.
      const context = await application.open().catch(() => undefined);
      await context?.rejections.add(source.name, "too_large");
    }
    throw error;
  }
}
