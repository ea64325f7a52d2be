import type { PoolClient, QueryResult } from "pg";
import { TransactionEndedError } from "../store.js";
import { runQuery } from "./connection.js";
import { findTransactionCommand } from "./transaction-commands.js";

// No transaction block, or an unknown setting: after a COMMIT, a pooler may pick a connection that never had the marker.
const TRANSACTION_ENDED_CODES = new Set(["25P01", "42704"]);

/** A setting that ends with its transaction. It takes no snapshot, so a handler can still set its isolation level. */
export const MARK_TRANSACTION_SQL = "SET LOCAL paidonce.task_transaction = 'open'";

/** Runs `sql`, which must need a transaction block, and throws unless the one that was marked is still open. */
export async function assertSameTransaction(client: PoolClient, sql: string): Promise<void> {
  const results = await runQuery(client, `SHOW paidonce.task_transaction; ${sql}`).catch((error: { code?: string }) => {
    throw TRANSACTION_ENDED_CODES.has(error.code ?? "") ? new TransactionEndedError() : error;
  });
  const [marker] = results as unknown as QueryResult[];
  if (marker?.rows[0]["paidonce.task_transaction"] !== "open") throw new TransactionEndedError();
}

/** Wraps `client` for a transactional handler, which can neither end the transaction nor query after `revoke`. */
export function createTransactionHandle(client: PoolClient): { tx: PoolClient; revoke(): void } {
  let isValid = true;
  const query = (...args: [string | { text?: string }, ...unknown[]]): unknown => {
    const text = typeof args[0] === "string" ? args[0] : (args[0].text ?? "");
    if (!isValid) throw new Error("The task's transaction has ended. Await every query before the handler returns.");
    const command = findTransactionCommand(text);
    if (command)
      throw new Error(`${command} is refused: \`tx\` is already in the task's transaction. Do not begin or end one.`);
    return Reflect.apply(client.query, client, args);
  };
  const release = (): never => {
    throw new Error("`tx` is released by paidonce.");
  };
  const revoke = (): void => {
    isValid = false;
  };
  return { tx: Object.create(client, { query: { value: query }, release: { value: release } }), revoke };
}
