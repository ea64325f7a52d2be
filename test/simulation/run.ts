import { createHash } from "node:crypto";
import { Command, InvalidArgumentError, Option } from "commander";
import { startPostgres } from "../../scripts/postgres.ts";
import { openPostgresDatabase, openSqliteDatabase } from "./database.ts";
import { INJECTED_BUGS } from "./injected-bugs.ts";
import { simulateSeed } from "./simulate.ts";

function parsePositiveInteger(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Expected a positive integer.");
  return Number(text);
}

const options = new Command("simulate")
  .description("Runs paidonce under seeded fault injection, and stops at the first seed that violates an invariant.")
  .option("--seeds <count>", "the number of seeds", parsePositiveInteger, 300)
  .option("--from <seed>", "the first seed", parsePositiveInteger, 1)
  .addOption(
    new Option("--store <name>", "postgres uses TEST_DATABASE_URL, or a temporary server")
      .choices(["sqlite", "postgres"])
      .default("sqlite"),
  )
  .addOption(
    new Option("--inject-bug <name>", "add a bug that the run must detect").choices(Object.keys(INJECTED_BUGS)),
  )
  .option("--trace", "print every event")
  .option("--json", "print the result as JSON")
  .parse()
  .opts();

const usesPostgres = options.store === "postgres";
await using server = usesPostgres && !process.env.TEST_DATABASE_URL ? await startPostgres() : undefined;
const postgresUrl = server?.url ?? process.env.TEST_DATABASE_URL;

const startedAt = performance.now();
const traceHash = createHash("sha256");
const report = { store: options.store, passedCount: 0, counters: {}, failure: undefined };
for (let seed = options.from; seed < options.from + options.seeds && !report.failure; seed++) {
  const database = await (usesPostgres ? openPostgresDatabase(postgresUrl) : openSqliteDatabase());
  const { violations, counters, trace } = await simulateSeed(seed, database, INJECTED_BUGS[options.injectBug]);
  await database.close();
  traceHash.update(trace.join("\n"));
  if (options.trace) console.error(trace.join("\n"));
  for (const [name, count] of Object.entries(counters)) report.counters[name] = (report.counters[name] ?? 0) + count;
  if (violations.length > 0) report.failure = { seed, violations };
  else report.passedCount++;
}

function printReport({ store, passedCount, counters, failure }) {
  for (const name of Object.keys(counters).sort()) console.log(`${String(counters[name]).padStart(8)} ${name}`);
  console.log(`${passedCount} seeds passed on ${store} in ${((performance.now() - startedAt) / 1000).toFixed(1)} s.`);
  if (!failure) return;
  const { seed, violations } = failure;
  for (const { invariant, detail } of violations) console.log(`Seed ${seed} violated ${invariant}: ${detail}`);
  const bugOption = options.injectBug ? ` --inject-bug ${options.injectBug}` : "";
  console.log(`To replay it: npm run simulate -- --store ${store} --from ${seed} --seeds 1 --trace${bugOption}`);
}

if (options.json) console.log(JSON.stringify({ ...report, traceDigest: traceHash.digest("hex") }));
else printReport(report);
process.exitCode = report.failure ? 1 : 0;
