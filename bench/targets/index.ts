import { startChild } from "../harness/child-process.ts";
import type { HostProcedures } from "./host.ts";
import { launchServe } from "./paidonce/serve.ts";
import type { TargetDefinition } from "./target.ts";

/** Returns a `launch` function that runs `modulePath` in a host.ts process. */
function createLauncher(modulePath: string, { singleStatement = false } = {}): TargetDefinition["launch"] {
  return async ({ build, database, shopUrl, execArgv }) => {
    const child = startChild<HostProcedures>(new URL("host.ts", import.meta.url), execArgv);
    return {
      pid: child.pid,
      port: await child.call("startApp", { modulePath, build, database, shopUrl, singleStatement }),
      counter: child,
      registerOrders: (range) => child.call("registerOrders", range),
      isDrained: () => child.call("isDrained"),
      areAllOrdersPaid: () => child.call("areAllOrdersPaid"),
      stop: child[Symbol.asyncDispose],
    };
  };
}

function defineQueue(name: string, label = name): TargetDefinition {
  return { name, label, kind: "queue", store: "postgres", launch: createLauncher(`./baselines/${name}.ts`) };
}

const OUTBOX_MODULE = "./baselines/handwritten-outbox.ts";
const library = { kind: "paidonce", launch: createLauncher("./paidonce/library.ts") } as const;
const serve = { kind: "paidonce", launch: launchServe, overHttp: true } as const;
const outbox = { kind: "handwritten", store: "postgres", launch: createLauncher(OUTBOX_MODULE) } as const;

export const TARGET_DEFINITIONS: TargetDefinition[] = [
  { ...library, name: "library-sqlite", label: "paidonce library, SQLite", store: "sqlite" },
  { ...library, name: "library-postgres", label: "paidonce library, PostgreSQL", store: "postgres" },
  { ...outbox, name: "handwritten-outbox", label: "handwritten outbox" },
  {
    ...outbox,
    name: "handwritten-outbox-cte",
    label: "handwritten outbox, one statement",
    launch: createLauncher(OUTBOX_MODULE, { singleStatement: true }),
  },
  defineQueue("graphile-worker"),
  defineQueue("pg-boss"),
  defineQueue("dbos", "DBOS"),
  { ...serve, name: "serve-sqlite", label: "paidonce serve, SQLite", store: "sqlite" },
  { ...serve, name: "serve-postgres", label: "paidonce serve, PostgreSQL", store: "postgres" },
  { ...outbox, name: "handwritten-outbox-http", label: "handwritten outbox, over HTTP", overHttp: true },
  {
    name: "noop-baseline",
    label: "verify only, nothing stored",
    kind: "noop",
    launch: createLauncher("./baselines/noop-baseline.ts"),
  },
];
