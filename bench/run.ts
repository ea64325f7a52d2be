// `npm run bench -- [scenario] [options]`. This process is the load generator; each target runs in a child process.
import { writeFileSync } from "node:fs";
import { Argument, Command, InvalidArgumentError } from "commander";
import { assertDurableTempDirectory, describeMachine } from "./harness/machine.ts";
import { features } from "./scenarios/features.ts";
import { idle } from "./scenarios/idle.ts";
import { large } from "./scenarios/large.ts";
import { latency } from "./scenarios/latency.ts";
import { memory } from "./scenarios/memory.ts";
import { remoteDatabase } from "./scenarios/remote-database.ts";
import type { BenchmarkOptions } from "./scenarios/scenario.ts";
import { throughput } from "./scenarios/throughput.ts";
import { TARGET_DEFINITIONS } from "./targets/index.ts";
import { selectTargets } from "./targets/select.ts";

const SCENARIOS = { throughput, latency, memory, idle, "remote-database": remoteDatabase, features, large };

function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Expected a positive integer, in digits only.");
  return Number(text);
}

async function runBenchmark(name: keyof typeof SCENARIOS, options: BenchmarkOptions): Promise<void> {
  assertDurableTempDirectory();
  const scenario = SCENARIOS[name];
  const measurements = await scenario.run(selectTargets(options, scenario.isDefaultTarget), options);
  const machine = await describeMachine();
  console.log(`\n${machine}`);
  if (!options.json) return;
  const report = { scenario: name, machine, payments: options.payments, runs: options.runs, ...measurements };
  writeFileSync(options.json, `${JSON.stringify(report, null, 2)}\n`);
}

const formatHelpLine = (name: string, description: string): string => `  ${name.padEnd(26)}${description}`;
const helpLines = [
  "\nScenarios:",
  ...Object.entries(SCENARIOS).map(([name, { description }]) => formatHelpLine(name, description)),
  "\nTargets:",
  ...TARGET_DEFINITIONS.map(({ name, label }) => formatHelpLine(name, label)),
];

const command = new Command("npm run bench --")
  .addArgument(new Argument("[scenario]").choices(Object.keys(SCENARIOS)).default("throughput"))
  .option("--only <a,b>", "the targets to measure", (text) => text.split(","))
  .option(
    "--build <directory>",
    "the built paidonce to measure (default: this checkout); repeat it to compare builds",
    (directory, previous: string[] = []) => [...previous, directory],
  )
  .option("--payments <n>", "payments in each timed run", parseCount, 30_000)
  .option("--warm-up <n>", "untimed payments before each timed run", parseCount, 3000)
  .option("--runs <n>", "runs of each target", parseCount, 3)
  .option("--total <n>", "memory: payments to process", parseCount, 1_000_000)
  .option("--operations <n>", "features: payments or calls for each row", parseCount, 4000)
  .option("--backlog <n>", "features: tasks in the backlog", parseCount, 500_000)
  .option("--drain-seconds <n>", "features: time limit for draining the backlog", parseCount, 15)
  .option("--stored <n>", "large: payments to store first", parseCount, 2_000_000)
  .option("--cache-directory <directory>", "large: save the populated databases here, and reuse them")
  .option("--no-statistics", "large: delete PostgreSQL's planner statistics first")
  .option("--json <file>", "also write the results to a file, the input of bench/chart.ts")
  .option("--profile", "throughput, remote-database: write and summarize a CPU profile of each target")
  .addHelpText("after", helpLines.join("\n"))
  .action(runBenchmark);

// `process.exit` runs the exit handlers that kill child processes and remove temporary directories.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
await command.parseAsync().catch((error: Error) => command.error(error.message));
