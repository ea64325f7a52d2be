// Measures import, export and reconcile through the built CLI. Run `npm run build` first, and see `--help`.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { Command, Option } from "commander";
import { assertBuildExists, DEFAULT_BUILD, getCliPath } from "./build.ts";
import { createDatabase, type Database, type Store } from "./harness/database.ts";
import { formatNumber } from "./harness/report.ts";
import { parseMemoryUsage, readCpuMicroseconds } from "./harness/resource-usage.ts";
import { createTempDirectory } from "./harness/temp-directory.ts";
import { createPopulatedDatabase } from "./large/populated-database.ts";
import { SEED_PAYMENT_COUNT } from "./large/seed.ts";
import { createConfig } from "./targets/paidonce/api.ts";

type BuildLine = (index: number) => string;
type RunOptions = { outputFile?: string; expectedExitCode?: number };

// Preloaded into the CLI. It is plain JavaScript, because loading Node's type stripper would add to the measured memory.
// It reads /proc, because on Linux `maxRSS` starts from the value of the parent process.
const USAGE_REPORTER = `data:text/javascript,import fs from "node:fs";
  process.on("exit", () => fs.writeFileSync("usage.json", JSON.stringify({
    ...process.cpuUsage(),
    status: fs.existsSync("/proc/self/status") && fs.readFileSync("/proc/self/status", "utf8"),
  })))`;
const EXIT_CODE_FINDINGS = 1;
const LINES_PER_CHUNK = 1000;

// Ids are unordered, like most providers' ids, which is the worst case for an index.
const generateId = (prefix: string, index: number): string =>
  `${prefix}_${hash("md5", `${prefix}${index}`).slice(0, 24)}`;
const generateAmount = (index: number): string => `${5 + (index % 95)}.90`;

/** The CSV file of each import. Each is imported into an empty database, as in a switch-over. */
const IMPORT_STEPS: Record<string, { header: string; buildLine: BuildLine }> = {
  served: { header: "id", buildLine: (index) => generateId("pay", index) },
  orders: {
    header: "reference,amount,currency,creditWallet",
    buildLine: (index) => `${generateId("ord", index)},${generateAmount(index)},EUR,${generateId("usr", index)}`,
  },
  balances: {
    header: "wallet,unit,balance",
    buildLine: (index) => `${generateId("usr", index)},EUR,${generateAmount(index)}`,
  },
};

/** These read the database of the `large` scenario: a year of purchases in every state, some of which are findings. */
const READ_STEPS: Record<string, (database: Database) => Promise<void>> = {
  async csv(database) {
    await measureCommand("export as CSV", "export payments", database, { outputFile: "payments.csv" });
    assert.equal(readLines("payments.csv").length, 1 + rowCount);
  },
  async jsonl(database) {
    await measureCommand("export as JSON Lines", "export payments --format jsonl", database);
    assert.equal(readLines("output").length, rowCount);
  },
  async reconcile(database) {
    await measureCommand("reconcile", "reconcile --json", database, { expectedExitCode: EXIT_CODE_FINDINGS });
    const { complete, totals } = JSON.parse(readText("output"));
    const receivedCount = totals[0].received.payments;
    assert(complete && receivedCount > rowCount * 0.98, `The totals have ${receivedCount} of ${rowCount} payments.`);
  },
  /** The statement is the CSV export, with all of its columns and its rows shuffled. */
  async statement(database) {
    if (!steps.includes("csv")) await runCommand("export payments", database, { outputFile: "payments.csv" });
    const [header = "", ...lines] = readLines("payments.csv");
    for (let index = 1; index < rowCount; index++) {
      const swapIndex = Math.floor(Math.random() * (index + 1));
      [lines[index], lines[swapIndex]] = [lines[swapIndex] as string, lines[index] as string];
    }
    await writeCsv("statement.csv", header, (index) => lines[index] as string);
    const command = "reconcile --statement statement.csv --json";
    await measureCommand("reconcile with a statement", command, database, { expectedExitCode: EXIT_CODE_FINDINGS });
    const { statement, totals } = JSON.parse(readText("output"));
    assert.deepEqual([statement.rows, statement.matched], [rowCount, totals[0].received.payments]);
  },
};

const ALL_STEPS = [...Object.keys(IMPORT_STEPS), ...Object.keys(READ_STEPS)];
const program = new Command("node bench/files.ts")
  .option("--rows <n>", "rows in each file", "1000000")
  .addOption(new Option("--store <name>", "the database").choices(["sqlite", "postgres"]).default("sqlite"))
  .option("--only <a,b>", "the steps to run", ALL_STEPS.join())
  .option("--build <directory>", "the built paidonce to measure (default: this checkout)")
  .option("--cache-directory <directory>", "save the populated database of the last four steps here, and reuse it")
  .parse();
const options = program.opts<{ rows: string; store: Store; only: string; build?: string; cacheDirectory?: string }>();
const { store, cacheDirectory } = options;
const build = resolve(options.build ?? DEFAULT_BUILD);
const rowCount = Number(options.rows);
const steps = options.only.split(",");
if (!Number.isInteger(rowCount) || rowCount <= SEED_PAYMENT_COUNT) {
  program.error(`--rows is ${options.rows}. Expected an integer above ${SEED_PAYMENT_COUNT}.`);
}
for (const step of steps.filter((name) => !ALL_STEPS.includes(name))) {
  program.error(`--only: unknown step "${step}". Expected one of: ${ALL_STEPS.join(", ")}.`);
}
assertBuildExists(build);

const directory = createTempDirectory().path;
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

const readText = (fileName: string): string => readFileSync(join(directory, fileName), "utf8");
const readLines = (fileName: string): string[] => readText(fileName).split(/\r?\n/).slice(0, -1);
const printRow = (heading: string, cells: string[]): void =>
  console.log(`| ${heading.padEnd(28)} | ${cells.map((cell) => cell.padStart(7)).join(" | ")} |`);
const selectSteps = <Step>(table: Record<string, Step>): [string, Step][] =>
  Object.entries(table).filter(([name]) => steps.includes(name));

function writeCsv(fileName: string, header: string, buildLine: BuildLine): Promise<void> {
  function* generateChunks(): Generator<string> {
    yield `${header}\n`;
    for (let start = 0; start < rowCount; start += LINES_PER_CHUNK) {
      const length = Math.min(LINES_PER_CHUNK, rowCount - start);
      yield Array.from({ length }, (_, offset) => `${buildLine(start + offset)}\n`).join("");
    }
  }
  // `flush` keeps the write-back of this file from competing with the command's fsyncs.
  return writeFile(join(directory, fileName), generateChunks(), { flush: true });
}

async function runCommand(command: string, database: Database, runOptions: RunOptions = {}): Promise<void> {
  const { outputFile = "output", expectedExitCode = 0 } = runOptions;
  writeFileSync(join(directory, "paidonce.yaml"), JSON.stringify(createConfig(database.location)));
  const outputDescriptor = openSync(join(directory, outputFile), "w");
  const args = ["--import", USAGE_REPORTER, getCliPath(build), ...command.split(" ")];
  const child = spawn(process.execPath, args, { cwd: directory, stdio: ["ignore", outputDescriptor, "inherit"] });
  const [exitCode] = await once(child, "close");
  closeSync(outputDescriptor);
  if (exitCode === expectedExitCode) return;
  assert.fail(`${command} exited with ${exitCode}, not ${expectedExitCode}:\n${readText(outputFile).slice(0, 2000)}`);
}

async function measureCommand(heading: string, command: string, database: Database, runOptions?: RunOptions) {
  // SQLite has no server process, so its CPU time is part of the command's.
  const readServerCpuUs = (): number => readCpuMicroseconds({ server: database.pid }).server ?? 0;
  const [startMs, serverCpuBeforeUs] = [performance.now(), readServerCpuUs()];
  await runCommand(command, database, runOptions);
  const elapsedMs = performance.now() - startMs;
  const { user, system, status } = JSON.parse(readText("usage.json"));
  const seconds = [elapsedMs / 1000, (user + system) / 1e6, (readServerCpuUs() - serverCpuBeforeUs) / 1e6];
  const peakBytes = parseMemoryUsage(status || "").peakRssMb * 2 ** 20;
  printRow(heading, [...seconds.map((value) => formatNumber(value, 1)), formatNumber(peakBytes / 1e6)]);
}

printRow(`${formatNumber(rowCount)} rows, ${store}`, ["seconds", "CLI CPU", "db CPU", "peak MB"]);
printRow("---", Array(4).fill("--:"));
for (const [kind, { header, buildLine }] of selectSteps(IMPORT_STEPS)) {
  await using database = await createDatabase(store);
  await writeCsv("import.csv", header, buildLine);
  await measureCommand(`import ${kind}`, `import ${kind} import.csv --json`, database);
  assert.equal(JSON.parse(readText("output")).added, rowCount);
}
if (selectSteps(READ_STEPS).length > 0) {
  await using database = await createPopulatedDatabase({ build, store, paymentCount: rowCount, cacheDirectory });
  for (const [, runStep] of selectSteps(READ_STEPS)) await runStep(database);
}
