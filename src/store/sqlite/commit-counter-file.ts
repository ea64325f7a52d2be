import { existsSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";

const INFIX = "-commits-";

/**
 * Keeps `meta.commit_count` beside the database, in the name of an empty file such as `paidonce.db-commits-42`. A count
 * in the file's content would be restored too when a backup of the whole directory is copied over it, whereas an older
 * name is added beside the current one.
 *
 * The file is renamed after the commit is on disk and is never synced, so it can lag behind the database but cannot be
 * ahead of it. Every process shares it. No method throws, because a commit that is on disk must not be reported as failed.
 */
export class CommitCounterFile {
  /** False after an I/O error, until a write succeeds. */
  isWorking = true;
  /** The count in the name as last seen, or 0 if there was no file. */
  private count = 0;

  constructor(private readonly databasePath: string) {}

  /** Returns the count, and lists the directory only if another process has renamed the file. */
  readCount(): number {
    return this.count === 0 || existsSync(this.getPath(this.count)) ? this.count : this.scanDirectory();
  }

  /** Returns the highest count in the directory, and deletes the files that have a lower one. */
  scanDirectory(): number {
    const prefix = basename(this.databasePath) + INFIX;
    try {
      const counts = readdirSync(dirname(this.databasePath))
        .filter((name) => name.startsWith(prefix) && /^[1-9]\d{0,14}$/.test(name.slice(prefix.length)))
        .map((name) => Number(name.slice(prefix.length)));
      this.count = Math.max(0, ...counts);
      for (const count of counts) if (count < this.count) rmSync(this.getPath(count), { force: true });
    } catch {
      this.isWorking = false;
    }
    return this.count;
  }

  writeCount(commitCount: number): void {
    if (commitCount <= this.count || this.tryRename(commitCount)) return;
    // Another process has renamed the file, or it is missing.
    if (commitCount <= this.scanDirectory() || this.tryRename(commitCount)) return;
    try {
      writeFileSync(this.getPath(commitCount), "");
      this.count = commitCount;
      this.isWorking = true;
    } catch {
      this.isWorking = false;
    }
  }

  private tryRename(commitCount: number): boolean {
    try {
      renameSync(this.getPath(this.count), this.getPath(commitCount));
    } catch {
      return false;
    }
    this.count = commitCount;
    this.isWorking = true;
    return true;
  }

  private getPath(count: number): string {
    return `${this.databasePath}${INFIX}${count}`;
  }
}
