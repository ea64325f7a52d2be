// Runs a command with TEST_DATABASE_URL pointing at a temporary PostgreSQL behind PgBouncer in transaction mode.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { startPgBouncer } from "./pgbouncer.ts";
import { startPostgres } from "./postgres.ts";

const [command, ...args] = process.argv.slice(2);
if (!command) {
  console.error("Expected a command, as in: node scripts/through-pgbouncer.ts npm test");
  process.exit(2);
}

await using postgres = await startPostgres({ settings: { fsync: false } });
// Resetting sessions would discard the cached plans after every transaction. The chaos scenario covers that mode.
await using pgBouncer = await startPgBouncer(postgres, { resetsSessions: false });
const env = { ...process.env, TEST_DATABASE_URL: pgBouncer.url };
const [exitCode] = await once(spawn(command, args, { env, stdio: "inherit" }), "exit");
process.exitCode = exitCode ?? 1;
