// The upper bound that the machine and the load generator allow: it verifies and parses webhooks, and stores nothing.
import type { App, AppOptions } from "../target.ts";
import { createWebhookListener } from "./webhook-listener.ts";

export function startApp({ recordFulfilment }: AppOptions): App {
  const seenIds = new Set<number>();
  return {
    listener: createWebhookListener((_body, { id }) => {
      if (!seenIds.has(id)) recordFulfilment(id);
      seenIds.add(id);
    }),
    async registerOrders() {},
    areAllOrdersPaid: async () => true,
    isDrained: async () => true,
    async stop() {},
  };
}
