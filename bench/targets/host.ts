// The process of a target that is a library. It imports the target's module and serves its request listener.
import { createServer } from "node:http";
import { serveProcedures } from "../harness/child-process.ts";
import { listenOnLoopback } from "../harness/raw-http.ts";
import { createFulfilmentCounter } from "../workload/fulfilment-counter.ts";
import { iterateOrderBatches, type PurchaseRange } from "../workload/purchases.ts";
import type { App, AppOptions } from "./target.ts";

const { recordFulfilment, counterProcedures } = createFulfilmentCounter();
let app: App;

const procedures = {
  ...counterProcedures,
  async startApp({ modulePath, ...options }: { modulePath: string } & Omit<AppOptions, "recordFulfilment">) {
    const { startApp } = await import(modulePath);
    app = await startApp({ ...options, recordFulfilment });
    return listenOnLoopback(createServer(app.listener));
  },
  async registerOrders(range: PurchaseRange) {
    for (const orders of iterateOrderBatches(range)) await app.registerOrders(orders);
  },
  isDrained: () => app.isDrained(),
  areAllOrdersPaid: () => app.areAllOrdersPaid(),
};
export type HostProcedures = typeof procedures;
serveProcedures(procedures, () => app?.stop());
