import { sql } from "kysely";
import type { Store } from "../store.js";

interface SqliteState {
  version: string;
  journalMode: string;
  /** 2 is FULL. */
  synchronous: number;
  /** "ok", or the first corruption found. The check reads the whole file. */
  integrity: string;
}

interface PostgresState {
  version: string;
  fsync: string;
  fullPageWrites: string;
  readOnly: string;
  /** The names of the unlogged tables, which a crash would truncate. */
  unlogged: string | null;
}

export async function getSqliteState({ db }: Store): Promise<SqliteState> {
  const { rows } = await sql<SqliteState>`SELECT sqlite_version() AS version,
    (SELECT * FROM pragma_journal_mode) AS journal_mode, (SELECT * FROM pragma_synchronous) AS synchronous,
    (SELECT * FROM pragma_quick_check LIMIT 1) AS integrity`.execute(db);
  return rows[0] as SqliteState;
}

export async function getPostgresState({ db }: Store, schema: string): Promise<PostgresState> {
  const { rows } = await sql<PostgresState>`SELECT current_setting('server_version') AS version,
    current_setting('fsync') AS fsync, current_setting('full_page_writes') AS full_page_writes,
    current_setting('transaction_read_only') AS read_only,
    (SELECT string_agg(relname, ', ' ORDER BY relname) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE nspname = ${schema} AND relkind = 'r' AND relpersistence = 'u') AS unlogged`.execute(db);
  return rows[0] as PostgresState;
}
