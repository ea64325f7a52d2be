// The worker of the handwritten outbox. The receiver notifies it after each commit, so it has no polling interval.
import type { Message, PaymentStore } from "./payment-store.ts";

export type DeliverMessage = (key: string, message: Message) => Promise<void>;

const SCHEMA = `
  create table if not exists outbox (
    id bigint generated always as identity primary key, message json not null, done_at timestamptz);
  create index if not exists outbox_pending on outbox (id) where done_at is null`;
const CLAIM = "select id, message from outbox where done_at is null order by id limit 500 for update skip locked";
const MARK_DONE = "update outbox set done_at = now() where id = any($1)";

export async function startOutboxWorker(
  { pool, runTransaction }: PaymentStore,
  deliverMessage: DeliverMessage,
): Promise<{ notify(): void; waitUntilIdle(): Promise<void> }> {
  await pool.query(SCHEMA);
  let mayHaveRows = false;
  let activeDrain: Promise<void> | undefined;

  const deliverBatch = (): Promise<number> =>
    runTransaction(async (client) => {
      const { rows } = await client.query({ name: "claim", text: CLAIM });
      if (rows.length === 0) return 0;
      await Promise.all(rows.map(({ id, message }) => deliverMessage(id, message)));
      await client.query({ name: "mark-done", text: MARK_DONE, values: [rows.map(({ id }) => id)] });
      return rows.length;
    });

  async function drainOutbox(): Promise<void> {
    while (mayHaveRows) {
      mayHaveRows = false;
      if ((await deliverBatch()) > 0) mayHaveRows = true;
    }
    activeDrain = undefined;
  }

  return {
    notify() {
      mayHaveRows = true;
      activeDrain ??= drainOutbox();
    },
    waitUntilIdle: async () => activeDrain,
  };
}
