import { existsSync, statfsSync } from "node:fs";
import { findPostgres, startPostgres } from "../../scripts/postgres.ts";

const TMPFS_PATH = "/dev/shm";
/** A container's /dev/shm has 64 MB by default, and the WAL alone may reach 1 GB. */
const MIN_FREE_BYTES = 4 * 1024 ** 3;

/** On a disk, fsync takes about half of a short PostgreSQL test. It stays on, because `doctor` reports the setting. */
function findTmpfs() {
  if (!existsSync(TMPFS_PATH)) return undefined;
  const { bavail, bsize } = statfsSync(TMPFS_PATH);
  return bavail * bsize >= MIN_FREE_BYTES ? TMPFS_PATH : undefined;
}

/** Provides `postgresUrl`: TEST_DATABASE_URL, or the URL of a temporary server. */
export default async function setUpPostgres({ provide }) {
  if (process.env.TEST_DATABASE_URL) return provide("postgresUrl", process.env.TEST_DATABASE_URL);
  if (findPostgres()) {
    const postgres = await startPostgres({ parentDirectory: findTmpfs() });
    provide("postgresUrl", postgres.url);
    return () => postgres.stop();
  }
  const hint = "Install PostgreSQL, or set TEST_DATABASE_URL.";
  if (process.env.CI) throw new Error(`CI requires the PostgreSQL tests. ${hint}`);
  console.warn(`\nSkipping the PostgreSQL tests. ${hint}\n`);
}
