import { type BigIntStats, statSync } from "node:fs";
import { dirname } from "node:path";

type FileTimes = Pick<BigIntStats, "birthtimeNs" | "ctimeNs">;
const readFileTimes = (path: string): FileTimes => statSync(path, { bigint: true });

/**
 * Returns the birth time of an open database file in nanoseconds, or undefined if the file system has none. It must be
 * open for writing, because overlayfs copies a file up at that moment, which gives it a new birth time.
 */
export function getBirthTime(path: string, getFileTimes = readFileTimes): string | undefined {
  const file = getFileTimes(path);
  if (file.birthtimeNs <= 0n) return undefined;
  if (file.birthtimeNs !== file.ctimeNs) return String(file.birthtimeNs);
  // Either the file is new, or `statx` is unavailable and Node reports ctime, which every checkpoint changes. The
  // directory tells which: creating the WAL has changed its ctime.
  const directory = getFileTimes(dirname(path));
  return directory.birthtimeNs === directory.ctimeNs ? undefined : String(file.birthtimeNs);
}
