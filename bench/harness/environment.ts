// One running target, with its working directory, its database and the mock shop.
import type { RunningTarget, Target } from "../targets/target.ts";
import type { CounterProcedures } from "../workload/fulfilment-counter.ts";
import type { PurchaseRange } from "../workload/purchases.ts";
import type { ShopProcedures } from "../workload/shop.ts";
import { type RpcClient, startChild } from "./child-process.ts";
import { createDatabase, type Database, replacePort } from "./database.ts";
import { createTempDirectory } from "./temp-directory.ts";

export interface DatabaseProxy {
  pid: number | undefined;
  port: number;
}

interface EnvironmentOptions {
  /** Node flags for the target's process. */
  execArgv?: string[];
  /** The target connects to PostgreSQL through it. */
  proxy?: DatabaseProxy;
  /** Replaces the default, an empty database. The caller disposes of it. */
  database?: Database;
}

export interface Environment {
  target: RunningTarget;
  /** The fulfilment counter: in the shop if the target delivers over HTTP, otherwise in the target's process. */
  readonly counter: RpcClient<CounterProcedures>;
  getPids(): Record<string, number | undefined>;
  /** Registers the next `count` orders, and returns their range. */
  registerOrders(count: number): Promise<PurchaseRange>;
  restartTarget(): Promise<void>;
}

/** Starts `target`, runs `callback`, then stops every process and deletes the data. */
export async function withEnvironment<Result>(
  target: Target,
  { execArgv = [], proxy, database: existingDatabase }: EnvironmentOptions,
  callback: (environment: Environment) => Promise<Result>,
): Promise<Result> {
  await using resources = new AsyncDisposableStack();
  const directory = resources.use(createTempDirectory());
  const database = existingDatabase ?? resources.use(await createDatabase(target.store));
  const shopModule = new URL("../workload/shop.ts", import.meta.url);
  const shop = target.overHttp ? resources.use(startChild<ShopProcedures>(shopModule)) : undefined;
  const launchOptions = {
    build: target.build,
    directory: directory.path,
    execArgv,
    database: proxy ? replacePort(database.location, proxy.port) : database.location,
    shopUrl: shop && `http://127.0.0.1:${await shop.call("startShop")}/fulfil`,
  };
  let orderCount = 0;

  try {
    const environment: Environment = {
      target: await target.launch(launchOptions),
      get counter() {
        return (shop ?? environment.target.counter) as RpcClient<CounterProcedures>;
      },
      getPids: () => ({ target: environment.target.pid, postgres: database.pid, shop: shop?.pid, proxy: proxy?.pid }),
      async registerOrders(count) {
        const range = { from: orderCount, count };
        orderCount += count;
        await environment.target.registerOrders(range);
        return range;
      },
      async restartTarget() {
        await environment.target.stop();
        environment.target = await target.launch(launchOptions);
      },
    };
    resources.defer(() => environment.target.stop());
    return await callback(environment);
  } catch (cause) {
    throw new Error(`${target.label}: ${(cause as Error).message}`, { cause });
  }
}
