import { DatabaseSync } from "node:sqlite";

const CACHE_SIZE_KIB = 16 * 1024;
/** Above this many rows, values are read in key order: unordered keys make each commit rewrite an index page per row. */
const MAX_UNSORTED_ROWS = 1000;

export type KeyEntry = { line: number; value: string };

/**
 * The rows of one file by key, in a temporary SQLite database, so that memory does not grow with the file. SQLite
 * creates the file only when the cache is full and unlinks it at once, so a crash leaves nothing behind.
 */
export class KeyIndex implements Disposable {
  private readonly database = new DatabaseSync("");
  private readonly sql = this.database.createTagStore();
  private rowCount = 0;

  constructor() {
    this.database.exec(`PRAGMA cache_size = -${CACHE_SIZE_KIB}; BEGIN;
      CREATE TABLE entries (key TEXT UNIQUE, line INTEGER, value TEXT, excluded INTEGER)`);
  }

  /** Stores the entry if `key` is new. Otherwise returns the key's first entry. */
  add(key: string, line: number, value = ""): KeyEntry | undefined {
    const { changes } = this.sql.run`INSERT OR IGNORE INTO entries VALUES (${key}, ${line}, ${value}, 0)`;
    this.rowCount += Number(changes);
    return changes ? undefined : (this.sql.get`SELECT line, value FROM entries WHERE key = ${key}` as KeyEntry);
  }

  has(key: string): boolean {
    return this.sql.get`SELECT 1 FROM entries WHERE key = ${key}` !== undefined;
  }

  /** Omits the key from `readEntries`. It still counts as a duplicate in `add`. */
  exclude(key: string): void {
    this.sql.run`UPDATE entries SET excluded = 1 WHERE key = ${key}`;
  }

  readEntries(): Iterable<KeyEntry> {
    const query = this.database.prepare(
      `SELECT line, value FROM entries WHERE NOT excluded ORDER BY ${this.rowCount > MAX_UNSORTED_ROWS ? "key" : "rowid"}`,
    );
    return query.iterate() as Iterable<KeyEntry>;
  }

  [Symbol.dispose](): void {
    this.database.close();
  }
}
