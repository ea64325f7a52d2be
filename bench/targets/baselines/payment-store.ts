// The orders and payments tables that the baselines share, with the minimum of indexes and statements.
import pg from "pg";
import type { Order, WebhookPayment } from "../../workload/purchases.ts";

const POOL_SIZE = 16; // The fastest of 8, 16 and 32 on two cores.
// Forces cached index plans, even on nearly empty tables: replanning `add_job` took a third of PostgreSQL's CPU time.
const PLANNER_OPTIONS = "-c enable_seqscan=off -c plan_cache_mode=force_generic_plan -c jit=off";

const SCHEMA = `
  create table if not exists orders (
    reference text primary key, amount numeric not null, currency text not null, payment_id bigint);
  create table if not exists payments (
    id bigint primary key, reference text not null, amount numeric not null, currency text not null,
    body bytea not null, received_at timestamptz not null default now())`;

const INSERT_ORDERS = "insert into orders select * from json_populate_recordset(null::orders, $1)";
export const INSERT_PAYMENT = `
  insert into payments (id, reference, amount, currency, body) values ($1, $2, $3, $4, $5) on conflict do nothing`;
export const PAY_ORDER = `
  update orders set payment_id = $1 where reference = $2 and amount = $3 and currency = $4 and payment_id is null`;

export interface PaymentStore {
  pool: pg.Pool;
  runTransaction<Result>(callback: (client: pg.PoolClient) => Promise<Result>): Promise<Result>;
  /** In one transaction: inserts the payment, marks its order paid, and calls `enqueue` if both changed a row. */
  recordPayment(body: Buffer, payment: WebhookPayment, enqueue: (client: pg.PoolClient) => unknown): Promise<void>;
  /** `fromClause` is a table name, with an optional `where` clause. */
  hasNoRows(fromClause: string): Promise<boolean>;
  registerOrders(orders: Order[]): Promise<unknown>;
  areAllOrdersPaid(): Promise<boolean>;
}

/** Parameters $1 to $4 of `INSERT_PAYMENT` and `PAY_ORDER`. */
export const getPaymentParameters = ({ id, description, amount, currency }: WebhookPayment): unknown[] => [
  id,
  description,
  amount,
  currency,
];

export type Message = ReturnType<typeof buildMessage>;

/** The payload of a fulfilment, with the same data as paidonce's `order.paid`. */
export function buildMessage(payment: WebhookPayment) {
  const { id, description: reference, amount, currency, paid_at: paidAt, customer } = payment;
  return { order: { reference }, payment: { id, amount, currency, reference, paidAt, customer } };
}

export async function openPaymentStore(database: string): Promise<PaymentStore> {
  const pool = new pg.Pool({ connectionString: database, max: POOL_SIZE, options: PLANNER_OPTIONS });
  await pool.query(SCHEMA);

  const store: PaymentStore = {
    pool,
    async runTransaction(callback) {
      const client = await pool.connect();
      try {
        await client.query("begin");
        const result = await callback(client);
        await client.query("commit");
        return result;
      } catch (error) {
        await client.query("rollback");
        throw error;
      } finally {
        client.release();
      }
    },
    recordPayment: (body, payment, enqueue) =>
      store.runTransaction(async (client) => {
        const values = getPaymentParameters(payment);
        const insert = await client.query({ name: "insert-payment", text: INSERT_PAYMENT, values: [...values, body] });
        if (insert.rowCount === 0) return;
        const update = await client.query({ name: "pay-order", text: PAY_ORDER, values });
        if (update.rowCount === 1) await enqueue(client);
      }),
    hasNoRows: async (fromClause) => (await pool.query(`select from ${fromClause} limit 1`)).rowCount === 0,
    registerOrders: (orders) => pool.query(INSERT_ORDERS, [JSON.stringify(orders)]),
    areAllOrdersPaid: () => store.hasNoRows("orders where payment_id is null"),
  };
  return store;
}
