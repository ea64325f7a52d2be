// paidonce embedded in an app, with an in-process handler and default settings.
import { type Delivery, loadLibrary, type PaidOnce } from "../../build.ts";
import type { App, AppOptions, StatusChecks } from "../target.ts";
import { createConfig, createStatusChecks } from "./api.ts";

export const createLibraryStatusChecks = (paidonce: PaidOnce): StatusChecks =>
  createStatusChecks(
    async (resource, status) => (await paidonce[resource].list({ status: status as never, limit: 1 })).data.length > 0,
  );

export async function startApp({ build, database, recordFulfilment }: AppOptions): Promise<App> {
  const { createPaidOnce } = await loadLibrary(build);
  const paidonce = createPaidOnce(
    createConfig(database, { handler: async ({ payment }: Delivery) => recordFulfilment(payment.id) }),
  );
  await paidonce.start();
  return {
    listener: paidonce.nodeHandler,
    registerOrders: (orders) =>
      Promise.all(orders.map(({ reference, ...terms }) => paidonce.orders.put(reference, terms))),
    ...createLibraryStatusChecks(paidonce),
    stop: () => paidonce.stop(),
  };
}
