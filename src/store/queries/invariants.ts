// Each statement reads a row together with the values that it is checked against, so that a concurrent write causes no
// false positive.
import { sql } from "kysely";
import type { Order, Payment } from "../../domain/model/rows.js";
import { getTaskSubject } from "../../domain/reviews/review.js";
import { deserializeRows } from "../schema/serialization.js";
import type { Store } from "../store.js";
import { scanInBatches } from "./keyset.js";
import { WALLET_INDEX_PREDICATE } from "./pages.js";

export interface LedgerRow {
  merchant: string;
  wallet: string;
  unit: string;
  amount: string;
  /** The wallet's current balance in this unit. */
  storedBalance: string | null;
}

/** Yields the entries grouped by wallet. */
export function scanEntries({ db }: Store): AsyncGenerator<LedgerRow[]> {
  const query = db
    .selectFrom("entries as e")
    .select(["e.wallet", "e.merchant", "e.seq", "e.unit", "e.amount"])
    .where(WALLET_INDEX_PREDICATE)
    .select(({ selectFrom }) =>
      selectFrom("balances as b")
        .select("b.amount")
        .whereRef("b.merchant", "=", "e.merchant")
        .whereRef("b.wallet", "=", "e.wallet")
        .whereRef("b.unit", "=", "e.unit")
        .as("storedBalance"),
    );
  return scanInBatches(query, { columns: ["wallet", "merchant", "seq"] });
}

type BalanceRow = Omit<LedgerRow, "storedBalance"> & { firstEntrySeq: number | null };

export function scanBalances({ db }: Store): AsyncGenerator<BalanceRow[]> {
  const query = db
    .selectFrom("balances as b")
    .select(["b.merchant", "b.wallet", "b.unit", "b.amount"])
    .select(({ selectFrom }) =>
      selectFrom("entries as e")
        .select("e.seq")
        .whereRef("e.wallet", "=", "b.wallet")
        .whereRef("e.merchant", "=", "b.merchant")
        .whereRef("e.unit", "=", "b.unit")
        .where(WALLET_INDEX_PREDICATE)
        // Only the index by wallet gives this order. Without it, a plan may read all of the merchant's entries.
        .orderBy("e.seq")
        .limit(1)
        .as("firstEntrySeq"),
    );
  return scanInBatches(query, { columns: ["merchant", "wallet", "unit"] });
}

export type LinkedOrder = Pick<Order, "merchant" | "reference" | "status" | "paymentId" | "details"> & {
  /** The `order` field of its payment. */
  paymentOrder: string | null;
  /** The number of its `order.paid` tasks, and of those that are not done. */
  tasks: number;
  unfinishedTaskCount: number;
  /** The number of its `failed` or `unknown` tasks that have no open review. */
  unreviewedTaskCount: number;
};

export async function* scanOrders({ db }: Store): AsyncGenerator<LinkedOrder[]> {
  const query = db
    .selectFrom("orders as o")
    .select(["o.merchant", "o.reference", "o.status", "o.paymentId", "o.details"])
    .select(({ selectFrom }) => {
      const tasks = selectFrom("tasks as t")
        .select(({ fn }) => fn.countAll<number>().as("count"))
        .whereRef("t.merchant", "=", "o.merchant")
        .whereRef("t.subject", "=", "o.reference");
      const paid = tasks.where("t.type", "=", "order.paid");
      const unreviewed = tasks.where("t.status", "in", ["failed", "unknown"]).where((task) =>
        task(
          task
            .selectFrom("reviews as r")
            .select("r.id")
            .whereRef("r.merchant", "=", "t.merchant")
            .where("r.subject", "=", sql<string>`${sql.lit(getTaskSubject({ key: "" }))} || t."key"`)
            .where("r.status", "=", sql.lit("open"))
            .limit(1),
          "is",
          null,
        ),
      );
      const payment = selectFrom("payments as p")
        .select("p.order")
        .whereRef("p.source", "=", "o.source")
        .whereRef("p.id", "=", "o.paymentId");
      return [
        payment.as("paymentOrder"),
        paid.as("tasks"),
        paid.where("t.status", "<>", "done").as("unfinishedTaskCount"),
        unreviewed.as("unreviewedTaskCount"),
      ];
    });
  for await (const rows of scanInBatches(query, { columns: ["reference", "merchant"] }))
    yield deserializeRows("orders", rows) as unknown as LinkedOrder[];
}

export type LinkedPayment = Payment & {
  /** The `paymentId` field of its order. */
  orderPaymentId: string | null;
  openReviewId: string | null;
};

export async function* scanPayments({ db }: Store): AsyncGenerator<LinkedPayment[]> {
  const query = db
    .selectFrom("payments as p")
    .selectAll("p")
    .select(({ selectFrom }) => [
      selectFrom("orders as o")
        .select("o.paymentId")
        .whereRef("o.merchant", "=", "p.merchant")
        .whereRef("o.reference", "=", "p.order")
        .as("orderPaymentId"),
      selectFrom("reviews as r")
        .select("r.id")
        .whereRef("r.source", "=", "p.source")
        .whereRef("r.paymentId", "=", "p.id")
        .where("r.resolution", "is", null)
        .limit(1)
        .as("openReviewId"),
    ]);
  for await (const rows of scanInBatches(query, { columns: ["source", "id"] }))
    yield deserializeRows("payments", rows) as LinkedPayment[];
}
