import pg from "pg";
import { expect, it, onTestFinished } from "vitest";
import { createEmptyDatabase, postgresUrl } from "../../../support/databases.js";
import { openTestApp, TERMS } from "../../../support/test-app.js";

// The title omits "(postgres)", which selects the tests that also run through PgBouncer: this one needs a single backend,
// because `pg_stat_force_next_flush` does not flush the statistics of the others.
it.skipIf(!postgresUrl)(
  "plans that were cached for nearly empty tables read fewer than 100 rows for a payment on PostgreSQL",
  async () => {
    const { schema } = createEmptyDatabase("postgres");
    const pool = new pg.Pool({ connectionString: postgresUrl, max: 1 });
    onTestFinished(() => pool.end());
    const app = await openTestApp({ database: pool, schema });
    const payNewOrder = async (reference: string) => {
      await app.paidonce.orders.put(reference, { ...TERMS, credit: { wallet: reference }, destinations: ["default"] });
      await app.sendPayment({ reference });
    };
    await payNewOrder("first");
    const tables = ["events", "payments", "aliases", "orders", "tasks", "entries", "balances"];
    for (const table of tables)
      await pool.query(`ALTER TABLE ${schema}.${table} SET (autovacuum_enabled = off); ANALYZE ${schema}.${table}`);
    await Promise.all(Array.from({ length: 500 }, (_, n) => payNewOrder(`o${n}`)));

    async function getReadRowCount() {
      await pool.query("SELECT pg_stat_force_next_flush()");
      const { rows } = await pool.query(
        `SELECT (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE schemaname = $1)
            + (SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE schemaname = $1) AS n`,
        [schema],
      );
      return Number(rows[0].n);
    }
    const initialCount = await getReadRowCount();
    await payNewOrder("last");
    const readRowCount = (await getReadRowCount()) - initialCount;
    expect(readRowCount).toBeGreaterThan(0);
    expect(readRowCount).toBeLessThan(100);
  },
);
