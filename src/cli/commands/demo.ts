import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import { type DemoCounts, DemoSimulation } from "../../demo/simulation.js";
import { createPaidOnce } from "../../paidonce.js";
import { PaidOnceError } from "../../util/errors.js";
import { parseInput } from "../../validation/parse-input.js";
import { createCountSchema } from "../../validation/values.js";
import { printJson } from "../output.js";
import { startServer, waitForStopSignal } from "../server.js";

interface DemoFlags {
  purchases: string;
  rate: string;
  port?: string;
  exit?: boolean;
  json?: boolean;
}

export function defineCommand(command: Command): void {
  command
    .option("--purchases <count>", "the number of purchases", "600")
    .option("--rate <count>", "purchases per second", "2")
    .option("--port <port>", "the server's port (default: any free port)")
    .option("--exit", "exit once all purchases are processed")
    .option("--json", "print only the final count on standard output")
    .option("-c, --config <file>", "ignored: the demo reads no configuration")
    .action(runDemo);
}

async function runDemo(flags: DemoFlags): Promise<void> {
  const purchases = parseInput(createCountSchema(10_000), flags.purchases, ["--purchases"]);
  const rate = parseInput(createCountSchema(200), flags.rate, ["--rate"]);
  const port = parseInput(createCountSchema(65_535).optional(), flags.port, ["--port"]) ?? 0;
  const signal = createStopSignal();
  const output = flags.json ? process.stderr : process.stdout;
  const directory = mkdtempSync(join(tmpdir(), "paidonce-demo-"));
  process.on("exit", () => rmSync(directory, { recursive: true, force: true }));

  const simulation = await DemoSimulation.start();
  const paidonce = createPaidOnce({ ...simulation.options, database: join(directory, "demo.db"), log: "silent" });
  let stopCountDisplay: (() => void) | undefined;
  try {
    const server = await startServer(paidonce, { host: "127.0.0.1", port }).catch(() => {
      throw new PaidOnceError("unavailable", `Cannot listen on port ${port}. Give another --port, or none.`);
    });
    try {
      await paidonce.start();
      output.write(formatWelcome(`${server.url}/console/sign-in#key=${simulation.consoleKey}`));
      stopCountDisplay = startCountDisplay(simulation, output);
      await simulation.runPurchases(server.url, { purchases, rate }, signal);
      if (!flags.exit && !signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
    } finally {
      await server.close();
    }
  } finally {
    await paidonce.stop();
    simulation.close();
    stopCountDisplay?.();
  }
  const finalCounts = simulation.getCounts();
  if (flags.json) printJson(finalCounts);
  if (finalCounts.duplicatesDelivered > 0) process.exitCode = 1;
}

/** Aborts on SIGINT and SIGTERM, and when the terminal or the output pipe closes. */
function createStopSignal(): AbortSignal {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  void waitForStopSignal().then(abort);
  process.on("SIGHUP", abort);
  process.stdout.on("error", abort);
  return controller.signal;
}

const formatWelcome = (link: string): string => `This is the real paidonce server, on a temporary database.
Simulated providers repeat, reorder and drop its webhooks, and some buyers pay
too little or mistype their reference. Sweeps recover what was dropped.
The shop does not deduplicate: it counts every delivery that reaches it.

  console  ${link}

Mismatched payments appear there under Reviews. Ctrl-C stops the demo and deletes its data.

`;

function formatCounts(counts: DemoCounts): string {
  const { webhooksSent, purchases, deliveries, duplicatesDelivered, misfits, webhooksDropped } = counts;
  const rest = `dropped ${webhooksDropped}  paid wrongly ${misfits}`;
  return `webhooks sent ${webhooksSent}  purchases ${purchases}  deliveries ${deliveries}  duplicates delivered ${duplicatesDelivered}  (${rest})`;
}

/** On a terminal, overwrites one line. On a pipe, prints a line each second if the counts changed. Returns a stop function. */
function startCountDisplay(simulation: DemoSimulation, output: NodeJS.WriteStream): () => void {
  let lastText = "";
  const render = (): void => {
    const text = formatCounts(simulation.getCounts());
    if (text !== lastText) output.write(output.isTTY ? `\r${truncateLine(text, output.columns)}\x1b[K` : `${text}\n`);
    lastText = text;
  };
  const timer = setInterval(render, output.isTTY ? 200 : 1000);
  return () => {
    clearInterval(timer);
    render();
    if (output.isTTY) output.write("\n");
  };
}

/** A wrapped line cannot be overwritten. */
const truncateLine = (text: string, columns: number): string =>
  columns === 0 || text.length < columns ? text : text.replace(/ +\(.*/, "").slice(0, columns - 1);
