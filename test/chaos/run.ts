// Injects real faults into real `paidonce serve` processes. docs/operations.md describes the scenarios.
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { ChaosEnvironment } from "./environment.ts";
import { checkInvariants } from "./invariants.ts";
import { blackholeConnections, crashDatabase, promoteStandby, terminateConnections } from "./scenarios/database.ts";
import { fillDisk } from "./scenarios/full-disk.ts";
import { floodWithForgeries, overloadServer } from "./scenarios/limits.ts";
import { killServers, restartServers, sendMaxVolume, suspendServers } from "./scenarios/processes.ts";
import { runSkewedReplicas, runThroughPgBouncer } from "./scenarios/replicas.ts";

const ALL_STORES = ["sqlite", "postgres"];
const POSTGRES_ONLY = ["postgres"];
// The scenarios that measure latency come first, while no other is draining.
const SCENARIOS = {
  flood: { run: floodWithForgeries, stores: ALL_STORES },
  overload: { run: overloadServer, stores: ALL_STORES },
  volume: { run: sendMaxVolume, stores: ALL_STORES },
  silence: { run: blackholeConnections, stores: POSTGRES_ONLY },
  kills: { run: killServers, stores: ALL_STORES },
  stall: { run: suspendServers, stores: ALL_STORES },
  "full-disk": { run: fillDisk, stores: ALL_STORES },
  restarts: { run: crashDatabase, stores: POSTGRES_ONLY },
  cuts: { run: terminateConnections, stores: POSTGRES_ONLY },
  failover: { run: promoteStandby, stores: POSTGRES_ONLY },
  sigterm: { run: restartServers, stores: ALL_STORES },
  replicas: { run: runSkewedReplicas, stores: POSTGRES_ONLY },
  pgbouncer: { run: runThroughPgBouncer, stores: POSTGRES_ONLY },
};
const COLUMNS = {
  acked: "payments acknowledged with a 2xx",
  repeats: "duplicate webhooks, sent on purpose",
  resent: "requests that got a 503 or no response",
  effects: "deliveries and credits, counted at the destination",
  rechecked: "attempts in doubt, resolved by idempotency key or by verification",
  review: "`manual` deliveries in doubt, left in review",
  lost: "payments acknowledged but not stored",
  duplicated: "payments with more than one effect",
  stuck: "payments neither delivered nor in an expected review",
};

function parseCommandLine() {
  try {
    const options = { short: { type: "boolean" }, store: { type: "string" } };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const names = positionals.length > 0 ? positionals : Object.keys(SCENARIOS);
    const unknownName = names.find((name) => !Object.hasOwn(SCENARIOS, name));
    if (unknownName) throw new Error(`Unknown scenario "${unknownName}".`);
    const runs = names
      .flatMap((name) => SCENARIOS[name].stores.map((store) => ({ name, store })))
      .filter(({ store }) => store === (values.store ?? store));
    if (runs.length === 0) throw new Error(`No selected scenario supports --store ${values.store}.`);
    return { runs, isShort: values.short };
  } catch ({ message }) {
    const usage = "Usage: npm run chaos -- [--short] [--store sqlite|postgres] [SCENARIO…]";
    console.error(`${message}\n${usage}\nScenarios: ${Object.keys(SCENARIOS).join(", ")}`);
    process.exit(2);
  }
}

const formatRow = (name, store, cells) =>
  name.padEnd(10) + store.padEnd(9) + cells.map((cell) => `${cell}`.padStart(11)).join("");

async function runAndCheck(name, environment) {
  await SCENARIOS[name].run(environment);
  await environment.provider.finishSending();
  if (environment.skipReason) return undefined;
  if (environment.allowsDoubt) environment.startNextScenario();
  return checkInvariants(environment);
}

/** Runs a scenario and prints its row. Calls `startNextScenario` once it only has to wait for leases to expire. */
async function runScenario({ name, store }, startNextScenario) {
  const environment = new ChaosEnvironment({ store, isShort, startNextScenario });
  const { violations, notes, replicas } = environment;
  openEnvironments.add(environment);
  const timeoutMs = environment.pickSize({ full: 600_000, short: 180_000 });
  const timeout = sleep(timeoutMs, null, { ref: false }).then(() => {
    throw new Error(`The scenario did not finish within ${timeoutMs} ms.`);
  });
  const counts = await Promise.race([runAndCheck(name, environment), timeout]).catch(({ message }) => {
    violations.push(message, ...replicas.map(({ server }) => `Last output of a server:\n${server?.getLastLines()}`));
  });
  const cells = Object.keys(COLUMNS).map((column) => counts?.[column] ?? "-");
  const lines = [...notes, ...violations.map((violation) => `VIOLATION: ${violation}`)];
  if (environment.skipReason) lines.push(`skipped: ${environment.skipReason}`);
  console.log([formatRow(name, store, cells), ...lines].join("\n  "));
  if (violations.length > 0) process.exitCode = 1;
  await environment.close();
  openEnvironments.delete(environment);
  startNextScenario();
}

const { runs, isShort } = parseCommandLine();
const openEnvironments = new Set();
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, async () => {
    await Promise.allSettled(openEnvironments.values().map((environment) => environment.close()));
    process.exit(1);
  });
}
console.log(formatRow("scenario", "store", Object.keys(COLUMNS)));
const completions = [];
for (const run of runs) await new Promise((resolve) => completions.push(runScenario(run, resolve)));
await Promise.all(completions);
const legend = Object.entries(COLUMNS).map(([column, description]) => column.padEnd(12) + description);
const summary = process.exitCode ? "An invariant was violated" : "Every invariant held";
console.log(`\n${legend.join("\n")}\n\n${summary} (${Math.round(process.uptime())} s).`);
