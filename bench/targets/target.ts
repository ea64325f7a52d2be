// A target is an implementation under measurement: paidonce, or a baseline.
import type { RequestListener } from "node:http";
import type { RpcClient } from "../harness/child-process.ts";
import type { Store } from "../harness/database.ts";
import type { CounterProcedures } from "../workload/fulfilment-counter.ts";
import type { Order, PurchaseRange } from "../workload/purchases.ts";

export interface TargetDefinition {
  /** The value for `--only`. */
  name: string;
  label: string;
  kind: "paidonce" | "handwritten" | "queue" | "noop";
  store?: Store;
  /** Whether it delivers to the mock shop, and not to an in-process handler. */
  overHttp?: boolean;
  launch(options: LaunchOptions): Promise<RunningTarget>;
}

export interface Target extends TargetDefinition {
  /** Unique in a run, also with several builds, and valid as a file name. */
  id: string;
  /** The directory of the paidonce build. Baselines ignore it. */
  build: string;
}

export interface LaunchOptions {
  build: string;
  database: string;
  directory: string;
  execArgv: string[];
  shopUrl?: string;
}

export interface StatusChecks {
  /** Whether the database has no pending or running fulfilment. */
  isDrained(): Promise<boolean>;
  areAllOrdersPaid(): Promise<boolean>;
}

export interface RunningTarget extends StatusChecks {
  pid: number | undefined;
  port: number;
  /** `serve` only: the time from spawning until /readyz returns 200. */
  startupMs?: number;
  /** In-process targets only. */
  counter?: RpcClient<CounterProcedures>;
  registerOrders(range: PurchaseRange): Promise<unknown>;
  stop(): PromiseLike<void>;
}

export interface AppOptions extends Pick<LaunchOptions, "build" | "database" | "shopUrl"> {
  singleStatement?: boolean;
  recordFulfilment(paymentId: string | number): void;
}

/** The result of `startApp(options: AppOptions)`, which each module that host.ts runs must export. */
export interface App extends StatusChecks {
  listener: RequestListener;
  registerOrders(orders: Order[]): Promise<unknown>;
  stop(): Promise<unknown>;
}
