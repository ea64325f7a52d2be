import type { Payment } from "../../domain/model/rows.js";
import type { ReceivedPayment } from "../../domain/payments/breakdown.js";
import { deserializeRows } from "../schema/serialization.js";
import type { Store } from "../store.js";
import { findTasksWithoutMessages, resolveAliases, runLookup } from "./find.js";
import { getPeriodBounds, scanInBatches } from "./keyset.js";
import { mergeSortedBatches } from "./merge-batches.js";
import { type AnyQuery, selectListedRows } from "./pages.js";

const MAX_BATCH_ROWS = 1000;

export interface ReceivedRow
  extends ReceivedPayment,
    Pick<Payment, "merchant" | "source" | "id" | "reference" | "order" | "occurredAt"> {
  currency: string;
  seq: number;
}

interface ReceivedQuery {
  merchants: readonly string[];
  /** The half-open interval from `from` to `to`. */
  from?: number;
  to?: number;
  /** The cursor: `occurredAt` and `seq` of the last payment that was read. */
  after?: [number, number];
}

/** Yields the succeeded payments of `query.merchants` in batches, newest first. */
export function scanReceived(store: Store, query: ReceivedQuery): AsyncGenerator<ReceivedRow[]> {
  const { merchants } = query;
  if (merchants.length === 1) return scanMerchant(store, merchants[0] as string, query, () => MAX_BATCH_ROWS);
  // Every index starts with the merchant, so each has its own scan. Batches start small, since all are in memory at once.
  const getBatchSize = (scannedRowCount: number): number => Math.min(8 + (scannedRowCount >> 4), MAX_BATCH_ROWS / 2);
  return mergeSortedBatches(
    merchants.map((merchant) => scanMerchant(store, merchant, query, getBatchSize)),
    (a, b) => b.occurredAt - a.occurredAt || b.seq - a.seq,
  );
}

async function* scanMerchant(
  store: Store,
  merchant: string,
  { from, to, after }: ReceivedQuery,
  getBatchSize: (scannedRowCount: number) => number,
): AsyncGenerator<ReceivedRow[]> {
  const query = selectListedRows(store, "payments", merchant, "succeeded")
    .select(["seq", "merchant", "source", "id", "amount", "currency", "reference", "order", "occurredAt", "createdAt"])
    .select(["reversals", "reviews", "setAside", "dueAt"])
    // A subquery, since PostgreSQL may plan a join as a scan of all orders for every batch.
    .select((payments) =>
      payments
        .selectFrom("orders")
        .select("orders.status")
        .where("orders.merchant", "=", merchant)
        .whereRef("orders.reference", "=", "payments.order")
        .as("orderStatus"),
    );
  // Imported ids are dated 0, and there may be millions.
  const bounds = getPeriodBounds("occurredAt", { from: Math.max(from ?? 1, 1), to });
  const columns = ["occurredAt", "seq"];
  for await (const batch of scanInBatches(query, { columns, direction: "desc", after, bounds, getBatchSize })) {
    const rows = deserializeRows("payments", batch) as unknown as ReceivedRow[];
    const references = rows.flatMap(({ order, orderStatus }) => (order && orderStatus !== "fulfilled" ? order : []));
    const tasks = Map.groupBy(await findTasksWithoutMessages(store, merchant, references), ({ subject }) => subject);
    for (const row of rows) row.tasks = tasks.get(row.order ?? "") ?? [];
    yield rows;
  }
}

const SUMMARY_FIELDS = ["id", "status", "amount", "currency", "reversals", "setAside"] as const;
export type PaymentSummary = Pick<Payment, (typeof SUMMARY_FIELDS)[number]>;

/** Returns the payments whose id or alias is in `ids`, keyed by the requested id. */
export async function findPaymentsByAnyId(
  store: Store,
  source: string,
  ids: readonly string[],
): Promise<Map<string, PaymentSummary>> {
  const selectSummary = (query: AnyQuery): AnyQuery => query.clearSelect().select(SUMMARY_FIELDS);
  const findByPrimaryId = async (primaryIds: readonly string[]): Promise<Map<string, PaymentSummary>> =>
    new Map((await runLookup(store, "payment", source, primaryIds, selectSummary)).map((row) => [row.id, row]));
  const payments = await findByPrimaryId(ids);
  const missingIds = ids.filter((id) => !payments.has(id));
  const aliases = await resolveAliases(store, source, missingIds);
  const aliasedPayments = await findByPrimaryId([...aliases.values()]);
  for (const [id, paymentId] of aliases) {
    const payment = aliasedPayments.get(paymentId);
    if (payment) payments.set(id, payment);
  }
  return payments;
}
