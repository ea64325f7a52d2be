// Starts app.ts in a child process, and controls it from the load generator's process.
import { setTimeout as sleep } from "node:timers/promises";
import { loadTesting, type MadeUpPayment, type Options, type SourceOptions } from "../build.ts";
import { type RpcChild, startChild } from "../harness/child-process.ts";
import { buildRequest } from "../harness/raw-http.ts";
import { createHttpStatusChecks } from "../targets/paidonce/api.ts";
import { generateOrders, getPaymentId, type PurchaseRange } from "../workload/purchases.ts";
import type { AppProcedures } from "./app.ts";

export const SLOW_DELIVERY_MS = 200;

export interface AppClient extends RpcChild<AppProcedures> {
  port: number;
  sources: Options["sources"] | undefined;
  /** Returns the next `count` unused purchase indexes. */
  allocateRange(count: number): PurchaseRange;
  buildWebhooks(source: string, range: PurchaseRange, overrides?: Partial<MadeUpPayment>): Buffer[];
  /** Waits until `count` more orders are delivered, each once, and the database has recorded it. */
  waitForDeliveries(count: number): Promise<void>;
}

export async function startApp(build: string, database: string, sources?: Options["sources"]): Promise<AppClient> {
  const { signWebhook } = await loadTesting(build);
  const child = startChild<AppProcedures>(new URL("app.ts", import.meta.url));
  const port = await child.call("startApp", { build, database, sources, slowDeliveryMs: SLOW_DELIVERY_MS });
  const { isDrained } = createHttpStatusChecks(port);
  let purchaseCount = 0;
  let expectedDeliveryCount = 0;

  return {
    ...child,
    port,
    sources,
    allocateRange(count) {
      purchaseCount += count;
      return { from: purchaseCount - count, count };
    },
    buildWebhooks: (source, range, overrides) =>
      generateOrders(range).map((order, offset) => {
        const id = getPaymentId(range.from + offset);
        const payment = { ...order, id, email: `buyer${id}@example.org`, ...overrides };
        const { query, headers, body } = signWebhook(sources?.[source] as SourceOptions, payment);
        return buildRequest("POST", `/webhooks/${source}${query && `?${query}`}`, headers, body.toString());
      }),
    async waitForDeliveries(count) {
      expectedDeliveryCount += count;
      while ((await child.call("getDeliveryCount")) < expectedDeliveryCount || !(await isDrained())) await sleep(5);
    },
  };
}
