import { execFile, execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, chownSync, existsSync, mkdtempSync, readdirSync, readFileSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { findFreePort } from "./free-port.ts";

const execFileAsync = promisify(execFile);
const DEBIAN_ROOT = "/usr/lib/postgresql";
const REQUIRED_PROGRAMS = ["initdb", "pg_ctl", "pg_basebackup"];

export interface Postgres extends AsyncDisposable {
  /** The `postgres` database, as its superuser. */
  url: string;
  port: number;
  /** Contains the server's log, `server.log`. */
  dataDirectory: string;
  /** Runs pg_ctl and waits for it, as in `runPgCtl("restart", "-m", "immediate")`. */
  runPgCtl(...args: string[]): Promise<string>;
  /** Stops the server and removes `dataDirectory`. */
  stop(): Promise<void>;
}

interface PostgresOptions {
  settings?: Record<string, string | number | boolean>;
  port?: number;
  /** Where the data directory is created. Defaults to the system's temporary directory. */
  parentDirectory?: string;
  /** Makes the cluster a streaming standby of this one, with the `application_name` "standby". */
  standbyOf?: Postgres;
  /** Called after the data directory has been created or copied. */
  beforeStart?(dataDirectory: string): unknown;
}

interface User {
  uid: number;
  gid: number;
}

/** Returns the directory that contains PostgreSQL's server programs. PATH takes precedence. */
export function findPostgres(): string | undefined {
  const pathDirectories = (process.env.PATH ?? "").split(delimiter);
  const pgConfigDirectory = spawnSync("pg_config", ["--bindir"], { encoding: "utf8" }).stdout?.trim();
  const versions = existsSync(DEBIAN_ROOT) ? readdirSync(DEBIAN_ROOT).sort((a, b) => Number(b) - Number(a)) : [];
  return [...pathDirectories, pgConfigDirectory, ...versions.map((version) => join(DEBIAN_ROOT, version, "bin"))].find(
    (directory) => directory && REQUIRED_PROGRAMS.every((program) => existsSync(join(directory, program))),
  );
}

/** Starts a temporary cluster on loopback. Unless `settings` override them it has PostgreSQL's defaults, including fsync. */
export async function startPostgres({
  settings,
  port,
  parentDirectory = tmpdir(),
  standbyOf,
  beforeStart,
}: PostgresOptions = {}): Promise<Postgres> {
  const binDirectory = findPostgres();
  if (!binDirectory) throw new Error("initdb was not found. Install PostgreSQL, or add its bin directory to PATH.");

  const dataDirectory = mkdtempSync(join(parentDirectory, "paidonce-pg-"));
  const logPath = join(dataDirectory, "server.log");
  const user = getUnprivilegedUser();
  if (user) chownSync(dataDirectory, user.uid, user.gid);

  const runProgram = async (program: string, ...args: string[]): Promise<string> =>
    (await execFileAsync(join(binDirectory, program), ["-D", dataDirectory, ...args], { cwd: tmpdir(), ...user }))
      .stdout;
  const runPgCtl = (...args: string[]): Promise<string> => runProgram("pg_ctl", "-l", logPath, "-w", ...args);
  const stop = spawnCleanupWatcher(join(binDirectory, "pg_ctl"), dataDirectory, user);

  try {
    if (standbyOf) {
      const primaryUrl = `${standbyOf.url}?application_name=standby`;
      await runProgram("pg_basebackup", "-d", primaryUrl, "-R", "-c", "fast", "--no-sync");
    } else {
      await runProgram("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync");
    }
    await beforeStart?.(dataDirectory);
    port ??= await findFreePort();
    const config = { port, listen_addresses: "127.0.0.1", unix_socket_directories: "", ...settings };
    const lines = Object.entries(config).map(([name, value]) => `${name} = '${String(value).replaceAll("'", "''")}'\n`);
    appendFileSync(join(dataDirectory, "postgresql.conf"), lines.join(""));
    await runPgCtl("start");
  } catch (cause) {
    const reason = existsSync(logPath) ? readFileSync(logPath, "utf8") : String(cause);
    await stop();
    throw new Error(`PostgreSQL did not start:\n${reason}`, { cause });
  }
  const url = `postgres://postgres@127.0.0.1:${port}/postgres`;
  return { url, port, dataDirectory, runPgCtl, stop, [Symbol.asyncDispose]: stop };
}

/** Returns the user `postgres` if this process is root, since PostgreSQL and PgBouncer refuse to run as root. */
export function getUnprivilegedUser(): User | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const readId = (flag: string): number => Number(execFileSync("id", [flag, "postgres"], { encoding: "utf8" }));
  return { uid: readId("-u"), gid: readId("-g") };
}

/**
 * Spawns a shell that stops and removes the cluster when its stdin pipe closes. Unlike an exit handler, that also works
 * after SIGKILL and in a terminated worker thread. Returns a function that closes the pipe and waits for the cleanup.
 */
function spawnCleanupWatcher(pgCtlPath: string, dataDirectory: string, user: User | undefined): () => Promise<void> {
  const script = 'read _; "$0" -D "$1" -m immediate -w stop; rm -rf "$1"';
  const watcher = spawn("sh", ["-c", script, pgCtlPath, dataDirectory], {
    ...user,
    cwd: tmpdir(),
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const exited = once(watcher, "exit");
  watcher.unref();
  (watcher.stdin as Socket).unref();
  return async () => {
    watcher.ref();
    watcher.stdin.destroy();
    await exited;
  };
}
