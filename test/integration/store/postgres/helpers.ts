import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { onTestFinished } from "vitest";
import { findPostgres } from "../../../../scripts/postgres.ts";
import { createOrder } from "../../../../src/domain/payments/match.js";
import { openStore } from "../../../../src/store/open.js";

/** Runs a PostgreSQL client program, such as pg_dump. */
export const runProgram = (name: string, ...args: string[]) => promisify(execFile)(join(findPostgres(), name), args);

/** Runs each statement in its own transaction, and returns the rows of the last. */
export async function runSql(url: string, ...statements: string[]) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    let rows: pg.QueryResultRow[];
    for (const statement of statements) ({ rows } = await client.query(statement));
    return rows;
  } finally {
    await client.end();
  }
}

/** A pool that connects anew for each query, so that `moveTo` acts like a change of DNS or of a proxy's target. */
export function createMovablePool(url: string) {
  const pool = new pg.Pool({ connectionString: url, maxUses: 1 }).on("error", () => {});
  onTestFinished(() => pool.end());
  const moveTo = (connectionString: string) => void Object.assign(pool.options, { connectionString });
  return { pool, moveTo };
}

export function createOrderInsert(reference: string) {
  const terms = { currency: "EUR", destinations: [] };
  const after = createOrder({ merchant: "m", reference, terms, expiresAt: null, offer: null }, 1_800_000_000_000);
  return {
    changes: [{ table: "orders" as const, before: undefined, after }],
    increments: [],
    now: 0,
    exclusive: false,
  };
}

/** Opens a store, which stands for one process. */
export async function openTestStore(connection: string | pg.Pool, schema = "paidonce", migrate = true) {
  const store = await openStore({ dialect: "postgres", connection, schema, migrate });
  onTestFinished(() => store.close());
  const getReason = () => (store.meta.restorePending ? store.meta.restoreReason : null);
  return {
    store,
    /** The reason of the pending restore, or null. */
    getReason,
    /** Commits a batch that loads nothing. Returns the restore reason that was known when the batch was decided. */
    commit: (reference: string = crypto.randomUUID()) =>
      store.runSession(async (session) => {
        const reason = getReason();
        await session.write(createOrderInsert(reference));
        return reason;
      }),
    /** Returns the restore reason that a batch would be decided with. */
    load: () => store.runSession((session) => session.load([]).then(getReason)),
    check: () => store.checkIdentity().then(getReason),
  };
}
