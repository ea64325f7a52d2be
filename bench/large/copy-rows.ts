// Copies the seed rows in SQL. Each copy of a purchase gets new random keys and its own timestamp in the past year.
import type { Store } from "../harness/database.ts";
import { openBulkConnection } from "./bulk-connection.ts";
import { FIRST_SEED_ID, SEED_PAYMENT_COUNT, type SeedPurchase, YEAR_MS } from "./seed.ts";

const HOUR_MS = 3_600_000;
const TIMESTAMP_COLUMNS = ["created_at", "occurred_at", "paid_at", "fulfilled_at", "due_at"];

interface TableMapping {
  /** The condition that joins a row, `t`, to its purchase, `p`. */
  join: string;
  /** The columns that contain the payment id. */
  id?: string[];
  /** The columns that contain the purchase's token. */
  token?: string[];
  /** The columns that contain a hash, which must be unique in each copy. */
  digest?: string[];
}

const JOIN_ON_PAYMENT_ID = "t.payment_id = p.id";
const joinOnToken = (column: string, prefix: string): string =>
  `substr(t.${column}, ${prefix.length + 1}, 16) = p.token`;

const TABLES: Record<string, TableMapping> = {
  events: { join: JOIN_ON_PAYMENT_ID, id: ["key", "payment_id"] },
  payments: { join: "t.id = p.id", id: ["id"], token: ["aliases", "reference", "email", "details", "order"] },
  aliases: { join: JOIN_ON_PAYMENT_ID, id: ["id", "payment_id"], token: ["id"] },
  waits: { join: JOIN_ON_PAYMENT_ID, id: ["payment_id"] },
  orders: { join: joinOnToken("reference", "ord-"), id: ["payment_id"], token: ["reference", "terms", "details"] },
  tasks: { join: joinOnToken("subject", "ord-"), token: ["subject", "message"], digest: ["key"] },
  entries: { join: joinOnToken("wallet", "user-"), token: ["key", "wallet", "cause_id"] },
  balances: { join: joinOnToken("wallet", "user-"), token: ["wallet"] },
  reviews: {
    join: JOIN_ON_PAYMENT_ID,
    id: ["subject", "payment_id"],
    token: ["order", "task_subject"],
    digest: ["id", "task"],
  },
  audits: { join: JOIN_ON_PAYMENT_ID, id: ["payment_id"], token: ["order"], digest: ["id", "review"] },
};

const buildDigestSql = (value: string): string =>
  `substr(${value}, 1, 4) || c.token || substr(${value}, length(${value}) - 15)`;

const buildSequenceCte = (count: number): string =>
  `WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < ${count})`;

/** Returns the SQL expression for `column` in the copy `c` of the seed row `s`. */
function buildColumnSql(table: string, column: string): string {
  const { id = [], token = [], digest = [] } = TABLES[table] as TableMapping;
  const value = `s."${column}"`;
  const valueWithNewId = `replace(${value}, s.old_id, c.id)`;
  if (table === "reviews" && column === "subject") {
    return `coalesce('task:' || ${buildDigestSql("s.task")}, ${valueWithNewId})`;
  }
  // A null `due_at` means that the review's alert has been sent.
  if (table === "reviews" && column === "due_at") return "NULL";
  if (token.includes(column)) return `replace(${id.includes(column) ? valueWithNewId : value}, s.old_token, c.token)`;
  if (id.includes(column)) return valueWithNewId;
  if (digest.includes(column)) return buildDigestSql(value);
  return TIMESTAMP_COLUMNS.includes(column) ? `${value} - c.age` : value;
}

/** Copies the rows of `purchases` until the database at `location` has `paymentCount` payments. */
export async function copySeedRows(
  store: Store,
  location: string,
  purchases: SeedPurchase[],
  paymentCount: number,
): Promise<void> {
  await using connection = await openBulkConnection(store, location);
  const { execute, getTableName } = connection;
  const copyCount = paymentCount - SEED_PAYMENT_COUNT;
  await execute(`CREATE TEMP TABLE purchases (seed_index integer, token text, id text);
    INSERT INTO purchases VALUES ${purchases.map(({ index, token, id }) => `(${index}, '${token}', '${id}')`)};
    CREATE TEMP TABLE copies AS ${buildSequenceCte(copyCount)}
      SELECT n % ${SEED_PAYMENT_COUNT} AS seed_index, ${connection.randomTokenSql} AS token,
        cast(${FIRST_SEED_ID + SEED_PAYMENT_COUNT} + n AS text) AS id,
        cast(${copyCount} - n AS bigint) * ${YEAR_MS} / ${copyCount} AS age FROM numbers`);

  const recreateIndexes = await connection.dropIndexes();
  for (const [table, { join }] of Object.entries(TABLES)) {
    const columns = (await connection.listColumns(table)).filter((column) => column !== "seq");
    await execute(`CREATE TEMP TABLE seed AS SELECT p.seed_index, p.token AS old_token, p.id AS old_id, t.*
        FROM ${getTableName(table)} t JOIN purchases p ON ${join};
      CREATE INDEX seed_by_index ON seed (seed_index); ANALYZE seed;
      INSERT INTO ${getTableName(table)} (${columns.map((column) => `"${column}"`)})
        SELECT ${columns.map((column) => buildColumnSql(table, column))}
        FROM copies c CROSS JOIN seed s WHERE s.seed_index = c.seed_index;
      DROP TABLE seed`);
  }
  const hourCount = YEAR_MS / HOUR_MS;
  const ageSql = `cast(n + 2 AS bigint) * ${HOUR_MS}`;
  await execute(`${buildSequenceCte(hourCount)} INSERT INTO ${getTableName("tallies")}
    SELECT merchant, source, name, hour - ${ageSql}, shard,
      1 + count * ${Math.round(copyCount / hourCount)} / ${SEED_PAYMENT_COUNT}, last_at - ${ageSql}
    FROM numbers CROSS JOIN ${getTableName("tallies")} WHERE true ON CONFLICT DO NOTHING`);
  await recreateIndexes();
}
