// A conventional transactional outbox: prepared statements, one transaction for each webhook, and a batched
// SKIP LOCKED worker. With `singleStatement`, one CTE replaces that transaction, so it takes one round trip.
import type { App, AppOptions } from "../target.ts";
import { type DeliverMessage, startOutboxWorker } from "./outbox-worker.ts";
import { buildMessage, getPaymentParameters, INSERT_PAYMENT, openPaymentStore, PAY_ORDER } from "./payment-store.ts";
import { createShopClient } from "./shop-client.ts";
import { createWebhookListener, type StoreWebhook } from "./webhook-listener.ts";

const ENQUEUE = "insert into outbox (message) values ($1)";
const RECORD_AND_ENQUEUE = `
  with stored as (${INSERT_PAYMENT} returning id),
       paid as (${PAY_ORDER} and exists (select from stored) returning reference)
  insert into outbox (message) select $6 from paid`;

export async function startApp({ database, recordFulfilment, shopUrl, singleStatement }: AppOptions): Promise<App> {
  const store = await openPaymentStore(database);
  const deliverInProcess: DeliverMessage = async (_key, message) => recordFulfilment(message.payment.id);
  const worker = await startOutboxWorker(store, shopUrl ? createShopClient(shopUrl) : deliverInProcess);

  const storeInTransaction: StoreWebhook = (body, payment) =>
    store.recordPayment(body, payment, (client) =>
      client.query({ name: "enqueue", text: ENQUEUE, values: [buildMessage(payment)] }),
    );
  const storeInOneStatement: StoreWebhook = (body, payment) => {
    const values = [...getPaymentParameters(payment), body, buildMessage(payment)];
    return store.pool.query({ name: "record-and-enqueue", text: RECORD_AND_ENQUEUE, values });
  };
  const storeWebhook = singleStatement ? storeInOneStatement : storeInTransaction;

  return {
    listener: createWebhookListener(async (body, payment) => {
      await storeWebhook(body, payment);
      worker.notify();
    }),
    registerOrders: store.registerOrders,
    areAllOrdersPaid: store.areAllOrdersPaid,
    isDrained: () => store.hasNoRows("outbox where done_at is null"),
    stop: () => worker.waitUntilIdle().then(() => store.pool.end()),
  };
}
