import Database from "better-sqlite3";
import pg from "pg";

/** Runs one statement on a new connection, bypassing paidonce. `{tasks}` expands to the qualified table name. */
export async function runSql({ database, schema = "paidonce" }, sql: string) {
  if (!/^postgres(ql)?:/.test(database)) {
    const connection = new Database(database);
    try {
      const statement = connection.prepare(sql.replace(/\{(\w+)\}/g, "paidonce_$1"));
      return statement.reader ? statement.all() : void statement.run();
    } finally {
      connection.close();
    }
  }
  const client = new pg.Client(database).on("error", () => {});
  await client.connect();
  try {
    return (await client.query(sql.replace(/\{(\w+)\}/g, `${schema}.$1`))).rows;
  } finally {
    await client.end();
  }
}

/** The table has no unique key, so a duplicate effect is visible as a second row. */
export const CREATE_LICENCES = "CREATE TABLE {licences} (payment text NOT NULL)";

/** The effect of a transactional handler. */
export function insertLicence(tx, { schema = "paidonce" }, paymentId: string) {
  if (tx.prepare) return tx.prepare("INSERT INTO paidonce_licences VALUES (?)").run(paymentId);
  return tx.query(`INSERT INTO ${schema}.licences VALUES ($1)`, [paymentId]);
}
