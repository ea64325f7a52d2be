import { execFileSync, spawnSync } from "node:child_process";
import { chownSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { getUnprivilegedUser } from "../../../scripts/postgres.ts";
import { runSql } from "../../support/processes/sql.ts";

const DISK_BYTES = 128 * 1024 * 1024;

/** Causes a real ENOSPC on a small tmpfs. It holds only PostgreSQL's tables, because a full WAL disk stops the server. */
async function startOnTmpfs(environment, directory) {
  environment.resources.defer(() => execFileSync("umount", ["--lazy", directory]));
  const isSqlite = environment.store === "sqlite";
  const database = isSqlite ? join(directory, "paidonce.db") : await createPostgresDatabase(environment, directory);
  await environment.start({ database });
  const fillerPath = join(directory, "filler");
  function exhaustSpace() {
    try {
      writeFileSync(fillerPath, Buffer.alloc(DISK_BYTES));
    } catch (error) {
      if (error.code !== "ENOSPC") throw error;
    }
  }
  return { method: "a tmpfs", exhaustSpace, freeSpace: () => rmSync(fillerPath) };
}

/** Returns the URL of a new database whose tablespace is in `directory`. */
async function createPostgresDatabase(environment, directory) {
  const { url } = await environment.startPostgres();
  const tablespaceDirectory = join(directory, "tables");
  const user = getUnprivilegedUser();
  mkdirSync(tablespaceDirectory);
  if (user) chownSync(tablespaceDirectory, user.uid, user.gid);
  await runSql({ database: url }, `CREATE TABLESPACE small LOCATION '${tablespaceDirectory}'`);
  await runSql({ database: url }, "CREATE DATABASE small TABLESPACE small");
  return url.replace(/postgres$/, "small");
}

/** For machines that do not permit `mount`: RLIMIT_FSIZE keeps the server's files from growing. */
async function startWithFileSizeLimit(environment) {
  await environment.start();
  const [{ server }] = environment.replicas;
  const setLimit = (bytes) => execFileSync("prlimit", [`--pid=${server.pid}`, `--fsize=${bytes}:`]);
  return {
    method: "prlimit",
    exhaustSpace: () => setLimit(statSync(environment.databaseOptions.database).size),
    freeSpace: () => setLimit("unlimited"),
  };
}

/** The disk fills under load and is freed again. The server must recover without a restart. */
export async function fillDisk(environment) {
  const { provider, pickSize } = environment;
  const directory = environment.createTempDirectory();
  const isMounted = spawnSync("mount", ["-t", "tmpfs", "-o", `size=${DISK_BYTES}`, "tmpfs", directory]).status === 0;
  if (!isMounted && environment.store === "postgres") {
    environment.skipReason = "it requires permission to mount a tmpfs";
    return;
  }
  const disk = await (isMounted ? startOnTmpfs(environment, directory) : startWithFileSizeLimit(environment));
  const countRejections = () => provider.statusCounts.get(503) ?? 0;
  const fillCount = pickSize({ full: 3, short: 1 });
  provider.sendPayments({ perSecond: 1000 });
  for (let index = 0; index < fillCount; index++) {
    await provider.waitForAcknowledgements(300);
    disk.exhaustSpace();
    const initialCount = countRejections();
    while (countRejections() === initialCount) await sleep(50, null, { ref: false });
    await sleep(pickSize({ full: 3000, short: 1000 }));
    disk.freeSpace();
  }
  await provider.waitForAcknowledgements(300);
  environment.notes.push(`filled ${fillCount} × with ${disk.method}; ${countRejections()} responses with status 503`);
}
