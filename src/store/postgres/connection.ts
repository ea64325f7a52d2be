import pg, { type Pool, type PoolClient, type QueryConfig, type QueryResult } from "pg";

const POOL_SIZE = 10;
export const CONNECT_TIMEOUT_MS = 5000;
export const QUERY_TIMEOUT_MS = 30_000;

const { BYTEA, BOOL, INT2, INT4, INT8, NUMERIC } = pg.types.builtins;
const PARSERS: Record<number, (text: string) => unknown> = {
  [BYTEA]: parseBytea,
  [BOOL]: (text) => text === "t",
  // Times and counts only: amounts and ids are text.
  ...Object.fromEntries([INT2, INT4, INT8, NUMERIC].map((type) => [type, Number])),
};
// Passed with each query, since the application's own pool may have other parsers.
const types = { getTypeParser: (type: number) => PARSERS[type] ?? String };

/** Reads both formats that `bytea_output` can select: `hex` and `escape`. */
function parseBytea(text: string): Buffer {
  if (text.startsWith("\\x")) return Buffer.from(text.slice(2), "hex");
  const decodeEscape = (_: string, octal?: string): string =>
    octal ? String.fromCharCode(Number.parseInt(octal, 8)) : "\\";
  return Buffer.from(text.replace(/\\(?:([0-7]{3})|\\)/g, decodeEscape), "latin1");
}

export function createPool(url: string): Pool {
  const pool = new pg.Pool({
    connectionString: url,
    max: POOL_SIZE,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    allowExitOnIdle: true,
    fallback_application_name: "paidonce",
  });
  // The pool discards an idle connection that fails, and the next query opens another.
  return pool.on("error", () => {});
}

/**
 * Uses pg's callback form and its own timer. With pg's promise and `query_timeout`, each statement's values and rows
 * survive until a major garbage collection: 40 MB more peak memory in a scan of 100,000 payments on Node 26.
 */
export function runQuery(connection: Pool | PoolClient, text: string, values?: unknown[]): Promise<QueryResult> {
  if (!("release" in connection)) return withClient(connection, (client) => runQuery(client, text, values));
  return new Promise((resolve, reject) => {
    const onTimeout = (): void => reject(new Error(`The database did not answer within ${QUERY_TIMEOUT_MS} ms.`));
    const timer = setTimeout(onTimeout, QUERY_TIMEOUT_MS);
    connection.query({ text, values, types } as QueryConfig, (error, result) => {
      clearTimeout(timer);
      if (error) reject(error);
      else resolve(result);
    });
  });
}

/**
 * Runs `work` in a transaction that the server ends after `idleTimeoutMs` without a query, so that a frozen process
 * cannot hold locks. `setupSql` shares the round trip of BEGIN.
 */
export function runInTransaction<T>(
  pool: Pool,
  idleTimeoutMs: number,
  work: (client: PoolClient) => Promise<T>,
  setupSql = "",
): Promise<T> {
  return withClient(pool, async (client) => {
    const timeoutSql = `SET LOCAL idle_in_transaction_session_timeout = ${idleTimeoutMs}`;
    await runQuery(client, `BEGIN ISOLATION LEVEL READ COMMITTED; ${timeoutSql}; ${setupSql}`);
    const result = await work(client);
    await runQuery(client, "COMMIT");
    return result;
  });
}

async function withClient<T>(pool: Pool, work: (client: PoolClient) => Promise<T>): Promise<T> {
  const ignoreError = (): void => {};
  // Not `await pool.connect()`: an error can arrive in the packet that opens the connection, before a listener is
  // added.
  const client = await new Promise<PoolClient>((resolve, reject) =>
    pool.connect((error, connected) => (connected ? resolve(connected.on("error", ignoreError)) : reject(error))),
  );
  let succeeded = false;
  try {
    const result = await work(client);
    succeeded = true;
    return result;
  } finally {
    if (succeeded) client.off("error", ignoreError);
    // Closing the connection rolls back, even if a query hangs.
    client.release(!succeeded);
  }
}
