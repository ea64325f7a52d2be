// pg-boss in burst mode, with large batches and its minimum polling interval. The job is sent in the transaction that
// stores the payment.
import { PgBoss } from "pg-boss";
import type { App, AppOptions } from "../target.ts";
import { buildMessage, type Message, openPaymentStore } from "./payment-store.ts";
import { createWebhookListener } from "./webhook-listener.ts";

const QUEUE = "fulfil";
const WORK_OPTIONS = { batchSize: 500, burstWhenBatchFull: true, pollingIntervalSeconds: 0.5 };

export async function startApp({ database, recordFulfilment }: AppOptions): Promise<App> {
  const store = await openPaymentStore(database);
  const boss = new PgBoss(database);
  boss.on("error", console.error);
  await boss.start();
  await boss.createQueue(QUEUE);
  await boss.work<Message>(QUEUE, WORK_OPTIONS, async (jobs) => {
    for (const { data } of jobs) recordFulfilment(data.payment.id);
  });

  return {
    listener: createWebhookListener((body, payment) =>
      store.recordPayment(body, payment, (client) => {
        // `name` makes it a prepared statement, which pg-boss leaves to the database adapter.
        const db = { executeSql: (text: string, values?: unknown[]) => client.query({ name: "send", text, values }) };
        return boss.send(QUEUE, buildMessage(payment), { db });
      }),
    ),
    registerOrders: store.registerOrders,
    areAllOrdersPaid: store.areAllOrdersPaid,
    isDrained: () => store.hasNoRows(`pgboss.job where name = '${QUEUE}' and state < 'completed'`),
    stop: () => boss.stop().then(() => store.pool.end()),
  };
}
