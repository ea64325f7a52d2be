// graphile-worker with batching enabled: a local queue, a refetch delay, and batched completions. The job is added in
// the transaction that stores the payment.
import { Logger, run } from "graphile-worker";
import type { App, AppOptions } from "../target.ts";
import { buildMessage, type Message, openPaymentStore } from "./payment-store.ts";
import { createWebhookListener } from "./webhook-listener.ts";

const ADD_JOB = "select from graphile_worker.add_job('fulfil', $1)";

export async function startApp({ database, recordFulfilment }: AppOptions): Promise<App> {
  const store = await openPaymentStore(database);
  const runner = await run({
    noHandleSignals: true,
    logger: new Logger(() => (level, message) => level === "error" && console.error(message)),
    taskList: { fulfil: async (message) => recordFulfilment((message as Message).payment.id) },
    preset: {
      worker: {
        connectionString: database,
        concurrentJobs: 24,
        maxPoolSize: 25,
        localQueue: { size: 500, refetchDelay: { durationMs: 50, threshold: 499 } },
        completeJobBatchDelay: 50,
        failJobBatchDelay: 50,
      },
    },
  });

  return {
    listener: createWebhookListener((body, payment) =>
      store.recordPayment(body, payment, (client) =>
        client.query({ name: "add-job", text: ADD_JOB, values: [buildMessage(payment)] }),
      ),
    ),
    registerOrders: store.registerOrders,
    areAllOrdersPaid: store.areAllOrdersPaid,
    isDrained: () => store.hasNoRows("graphile_worker.jobs"),
    stop: () => runner.stop().then(() => store.pool.end()),
  };
}
