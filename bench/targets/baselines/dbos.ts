// DBOS: one durable workflow for each payment, deduplicated by its workflow id. The webhook is acknowledged once the
// workflow and its input, the raw body, are stored.
import { DBOS } from "@dbos-inc/dbos-sdk";
import type { App, AppOptions } from "../target.ts";
import { getPaymentParameters, openPaymentStore, PAY_ORDER } from "./payment-store.ts";
import { createWebhookListener } from "./webhook-listener.ts";

export async function startApp({ database, recordFulfilment }: AppOptions): Promise<App> {
  const store = await openPaymentStore(database);

  async function payAndFulfil(body: string): Promise<void> {
    const payment = JSON.parse(body).data;
    const query = { name: "pay-order", text: PAY_ORDER, values: getPaymentParameters(payment) };
    const isPaid = await DBOS.runStep(async () => (await store.pool.query(query)).rowCount === 1, { name: "pay" });
    if (isPaid) await DBOS.runStep(async () => recordFulfilment(payment.id), { name: "fulfil" });
  }
  const workflow = DBOS.registerWorkflow(payAndFulfil, { name: "payAndFulfil" });
  DBOS.setConfig({ name: "bench", systemDatabaseUrl: database, logLevel: "error", runAdminServer: false });
  await DBOS.launch();

  return {
    listener: createWebhookListener((body, payment) =>
      DBOS.startWorkflow(workflow, { workflowID: `payment-${payment.id}` })(String(body)),
    ),
    registerOrders: store.registerOrders,
    areAllOrdersPaid: store.areAllOrdersPaid,
    isDrained: () => store.hasNoRows("dbos.workflow_status where status = 'PENDING'"),
    stop: () => DBOS.shutdown().then(() => store.pool.end()),
  };
}
