// The process that `features` measures: the paidonce library with default settings and one destination of each kind.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type Sqlite from "better-sqlite3";
import type pg from "pg";
import { type Delivery, loadLibrary, type Options, type PaidOnce } from "../build.ts";
import { serveProcedures } from "../harness/child-process.ts";
import { listenOnLoopback } from "../harness/raw-http.ts";
import { createConfig, DELIVERY_SECRET } from "../targets/paidonce/api.ts";
import { iterateOrderBatches, type PurchaseRange } from "../workload/purchases.ts";

interface StartOptions {
  build: string;
  database: string;
  sources?: Options["sources"];
  slowDeliveryMs: number;
}

const deliveredReferences = new Set<string>();
let deliveryCount = 0;
let paidonce: PaidOnce;

function recordDelivery({ order }: Delivery): void {
  deliveredReferences.add(order.reference);
  deliveryCount++;
}

async function insertLicence(delivery: Delivery & { tx: pg.PoolClient | Sqlite.Database }): Promise<void> {
  const { tx, order } = delivery;
  if ("query" in tx) await tx.query("INSERT INTO licences VALUES ($1)", [order.reference]);
  else tx.prepare("INSERT INTO licences VALUES (?)").run(order.reference);
  recordDelivery(delivery);
}

const procedures = {
  async startApp({ build, database, sources, slowDeliveryMs }: StartOptions): Promise<number> {
    const deliverSlowly = (delivery: Delivery) => sleep(slowDeliveryMs).then(() => recordDelivery(delivery));
    const slowShop = createServer(async (request, response) => {
      await deliverSlowly(((await json(request)) as { data: Delivery }).data);
      response.writeHead(204).end();
    });
    const url = `http://127.0.0.1:${await listenOnLoopback(slowShop)}/fulfil`;
    const config = createConfig(database, { handler: recordDelivery });
    const { createPaidOnce } = await loadLibrary(build);
    paidonce = createPaidOnce({
      ...config,
      sources: sources ?? config.sources,
      destinations: {
        ...config.destinations,
        transactional: { guarantee: "transactional", handler: insertLicence },
        "slow-handler": { guarantee: "idempotent", handler: deliverSlowly },
        "slow-url": { guarantee: "idempotent", url, secret: DELIVERY_SECRET },
      },
      log: "silent",
    });
    await paidonce.start();
    return listenOnLoopback(createServer(paidonce.nodeHandler));
  },
  async registerOrders({ terms, merchant, ...range }: PurchaseRange & { terms?: object; merchant?: string }) {
    for (const orders of iterateOrderBatches(range)) {
      await Promise.all(
        orders.map(({ reference, ...price }) => paidonce.orders.put(reference, { ...price, ...terms }, { merchant })),
      );
    }
  },
  /** Throws if an order was delivered more than once. */
  getDeliveryCount(): number {
    const duplicateCount = deliveryCount - deliveredReferences.size;
    if (duplicateCount > 0) throw new Error(`${duplicateCount} deliveries were duplicates.`);
    return deliveryCount;
  },
};
export type AppProcedures = typeof procedures;
serveProcedures(procedures, () => paidonce?.stop());
