import { realpathSync, statSync } from "node:fs";
import type { Database } from "better-sqlite3";
import type { RestoreReason } from "../../domain/model/config.js";
import { PaidOnceError } from "../../util/errors.js";
import { getPendingMigrationsSql, SCHEMA_VERSION } from "../migrations/index.js";
import { getEnterRestoreSql, INITIAL_META, META_FIELDS, toMeta } from "../schema/meta.js";
import { getColumnName } from "../schema/tables.js";
import { WriteConflictError } from "../store.js";
import { getBirthTime } from "./birth-time.js";
import { CommitCounterFile } from "./commit-counter-file.js";
import { sqliteDialect } from "./dialect.js";
import { createStep, type Step } from "./runner.js";

const { table } = sqliteDialect;
const META_SQL = `SELECT schema_version, epoch, commit_count, file_birth_time, ${META_FIELDS.map(getColumnName)} FROM ${table("meta")}`;
type MetaRow = [schemaVersion: number, epoch: number, commitCount: number, birthTime: string | null, ...unknown[]];

// Counting starts with the first payment, so that deleting a database that never had one is not a restore.
const INCREMENT_SQL = `UPDATE ${table("meta")}
  SET commit_count = commit_count + (commit_count > 0 OR EXISTS (SELECT 1 FROM ${table("payments")}))
  WHERE schema_version = ${SCHEMA_VERSION} AND epoch = ? AND commit_count >= ?`;
const UPDATE_IDENTITY_SQL = `UPDATE ${table("meta")} SET commit_count = ?, file_birth_time = ?`;

export const READ_META = createStep("read", META_SQL);
export const READ_COMMIT_COUNT = createStep("read", `SELECT commit_count FROM ${table("meta")}`);

/** Detects that the database was restored, copied or lost, from the file's birth time and from a commit counter. */
export class DatabaseIdentity {
  meta = INITIAL_META;
  /** The highest `commit_count` known to have been committed, by any process. */
  expectedCommitCount = 0;
  private epoch = 0;
  private birthTime: string | undefined;
  private readonly realPath: string;
  private readonly inode: bigint;
  private readonly counterFile: CommitCounterFile;

  /** The database at `path` must be open. */
  constructor(path: string) {
    this.realPath = realpathSync(path);
    this.inode = statSync(this.realPath, { bigint: true }).ino;
    this.counterFile = new CommitCounterFile(this.realPath);
  }

  get probes(): string[] {
    return [
      ...(this.birthTime === undefined ? [] : ["file_birth_time"]),
      "commit_counter",
      ...(this.counterFile.isWorking ? ["commit_counter_file"] : []),
    ];
  }

  /** Call before each transaction begins: a count read after its snapshot could be ahead of that snapshot. */
  prepareTransaction(): void {
    // In WAL mode SQLite keeps committing to a file that was unlinked, and those commits are lost at exit.
    if (statSync(this.realPath, { bigint: true, throwIfNoEntry: false })?.ino !== this.inode) {
      const message = `The database ${this.realPath} was deleted, moved or replaced while it was open. Stop every paidonce process, restore the file, and start again.`;
      throw new PaidOnceError("unavailable", message, { field: "database" });
    }
    this.expectedCommitCount = Math.max(this.expectedCommitCount, this.counterFile.readCount());
  }

  /** Takes the result of `READ_META`. Throws `WriteConflictError` if commits are missing, so that no command runs. */
  acceptLoad(rows: unknown[][], expectedCommitCount: number): void {
    const row = rows[0] as MetaRow;
    assertSchemaVersion(row[0]);
    if (row[2] < expectedCommitCount)
      throw new WriteConflictError("The database lacks commits that were made earlier.");
    this.setMeta(row);
  }

  /** Returns the step that counts a write. It fails if the schema version, epoch or count is not the expected one. */
  getIncrementStep(): Step {
    return ["guarded", INCREMENT_SQL, [[this.epoch, this.expectedCommitCount]]];
  }

  /** Call only once the transaction that set `commitCount` is on disk. */
  recordCommit(commitCount: number): void {
    this.expectedCommitCount = Math.max(this.expectedCommitCount, commitCount);
    this.counterFile.writeCount(commitCount);
  }

  /** Reads every signal, and writes nothing to `db`. Returns false if `update` must be called. */
  isCurrent(db: Database): boolean {
    const { row, reason, birthTime } = this.compareSignals(db);
    if (reason || birthTime !== row[3]) return false;
    this.expectedCommitCount = row[2];
    this.setMeta(row);
    return true;
  }

  /** Stores the current identity, and enters restore mode on a mismatch or if `declaredReason` is given. */
  update(db: Database, declaredReason?: RestoreReason): void {
    const writeIdentity = db.transaction((): MetaRow => {
      // Compared again under the write lock, since another process may have stored the identity meanwhile.
      const { row, reason: detectedReason, birthTime } = this.compareSignals(db);
      const reason = declaredReason ?? detectedReason;
      if (reason) db.exec(getEnterRestoreSql(table, reason));
      // Continues above every count that a process may remember, so that one restore is detected once.
      const commitCount = Math.max(row[2], this.expectedCommitCount);
      db.prepare(UPDATE_IDENTITY_SQL).run(commitCount > 0 ? commitCount + 1 : 0, birthTime);
      return readMetaRow(db);
    });
    const row = writeIdentity.immediate();
    this.setMeta(row);
    this.recordCommit(row[2]);
  }

  private compareSignals(db: Database): { row: MetaRow; reason?: RestoreReason; birthTime: string | null } {
    this.counterFile.scanDirectory();
    this.prepareTransaction();
    this.birthTime = getBirthTime(this.realPath);
    const row = readMetaRow(db);
    const [schemaVersion, , commitCount, storedBirthTime] = row;
    assertSchemaVersion(schemaVersion);
    const birthTime = this.birthTime ?? storedBirthTime;
    if (storedBirthTime !== null && storedBirthTime !== birthTime) return { row, birthTime, reason: "file_replaced" };
    return { row, birthTime, reason: commitCount < this.expectedCommitCount ? "commits_lost" : undefined };
  }

  private setMeta([, epoch, , , ...values]: MetaRow): void {
    this.epoch = epoch;
    this.meta = toMeta(values);
  }
}

function readMetaRow(db: Database): MetaRow {
  return db.prepare(META_SQL).raw().get() as MetaRow;
}

/** Throws unless `schemaVersion` is the one that this version of paidonce writes. */
export function assertSchemaVersion(schemaVersion: number): void {
  // `getPendingMigrationsSql` throws for a later version.
  if (!getPendingMigrationsSql(sqliteDialect, schemaVersion)) return;
  const message = `The database went back to schema version ${schemaVersion} while it was open, and this paidonce needs ${SCHEMA_VERSION}. Restart paidonce.`;
  throw new PaidOnceError("unavailable", message, { field: "database" });
}
