import { statfsSync } from "node:fs";
import { availableParallelism, cpus, tmpdir, totalmem } from "node:os";
import { getPostgresVersion } from "./database.ts";

const TMPFS_MAGIC = 0x01021994;

/** On tmpfs, fsync is a no-op, which would bias the results towards the target that commits most often. */
export function assertDurableTempDirectory(): void {
  if (statfsSync(tmpdir()).type !== TMPFS_MAGIC) return;
  throw new Error(`${tmpdir()} is on tmpfs, so commits would not be durable. Set TMPDIR to a directory on a disk.`);
}

export async function describeMachine(): Promise<string> {
  const postgresVersion = await getPostgresVersion();
  const parts = [
    `${availableParallelism()} cores (${cpus()[0]?.model.trim()})`,
    `${Math.round(totalmem() / 2 ** 30)} GB`,
    `Node ${process.versions.node}`,
    postgresVersion && `PostgreSQL ${postgresVersion}`,
  ];
  return parts.filter(Boolean).join(", ");
}
