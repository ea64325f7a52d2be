import { spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { findFreePort } from "./free-port.ts";
import { getUnprivilegedUser, type Postgres } from "./postgres.ts";

interface PgBouncerOptions {
  poolSize?: number;
  /** Whether a server connection's session state is discarded after each transaction. */
  resetsSessions?: boolean;
}

/** Starts PgBouncer on loopback, in transaction mode, in front of `postgres`. */
export async function startPgBouncer(
  postgres: Postgres,
  { poolSize = 20, resetsSessions = true }: PgBouncerOptions = {},
): Promise<{ url: string } & AsyncDisposable> {
  const searchPath = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"];
  const program = searchPath.map((directory) => join(directory, "pgbouncer")).find(existsSync);
  if (!program) throw new Error("pgbouncer was not found on PATH or in /usr/sbin. Install PgBouncer.");

  const directory = mkdtempSync(join(tmpdir(), "paidonce-pgbouncer-"));
  const user = getUnprivilegedUser();
  if (user) chownSync(directory, user.uid, user.gid);
  const port = await findFreePort();
  const config = `[databases]
* = host=127.0.0.1 port=${postgres.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = trust
auth_file = users.txt
pool_mode = transaction
default_pool_size = ${poolSize}
max_client_conn = 500
; Each transaction gets a different server connection, which exposes any dependence on session state.
server_round_robin = 1
server_reset_query_always = ${Number(resetsSessions)}
; A server connection slows down as it accumulates cached plans for schemas that tests have dropped.
server_lifetime = 3
`;
  writeFileSync(join(directory, "pgbouncer.ini"), config);
  writeFileSync(join(directory, "users.txt"), '"postgres" ""\n');

  // The stdin pipe closes however this process exits, and a subshell then terminates PgBouncer.
  const script = 'exec 3<&0; (read _ <&3; kill $$) >/dev/null 2>&1 & exec "$0" pgbouncer.ini';
  const child = spawn("sh", ["-c", script, program], { ...user, cwd: directory, stdio: ["pipe", "ignore", "pipe"] });
  const exited = once(child, "close").then(() => rmSync(directory, { recursive: true, force: true }));
  await new Promise<void>((resolve, reject) => {
    let lastLine = "";
    createInterface({ input: child.stderr }).on("line", (line) => {
      lastLine = line;
      if (line.includes("process up")) resolve();
    });
    exited.then(() => reject(new Error(`PgBouncer did not start: ${lastLine}`)));
  });
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    async [Symbol.asyncDispose]() {
      child.stdin.destroy();
      await exited;
    },
  };
}
