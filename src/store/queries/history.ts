import type { Audit, Payment, Review } from "../../domain/model/rows.js";
import { deserializeRows } from "../schema/serialization.js";
import type { Store } from "../store.js";
import { getUnindexedMerchantCondition } from "./pages.js";

/** The maximum number of reviews or audit entries that are read for one payment or order. */
const MAX_HISTORY_ROWS = 200;

/** Returns open and resolved reviews, including those of the tasks of the payment's order. */
export async function findPaymentReviews({ db }: Store, { source, id }: Payment): Promise<Review[]> {
  const rows = await db
    .selectFrom("reviews")
    .selectAll()
    .where("source", "=", source)
    .where("paymentId", "=", id)
    .orderBy("seq", "desc")
    .limit(MAX_HISTORY_ROWS)
    .execute();
  return deserializeRows("reviews", rows.reverse());
}

export async function findAudits(
  { db }: Store,
  subject: Pick<Payment, "source" | "id"> | { merchant: string; reference: string },
): Promise<Audit[]> {
  const query = db.selectFrom("audits").selectAll().orderBy("seq", "desc").limit(MAX_HISTORY_ROWS);
  const rows = await ("id" in subject
    ? query.where("source", "=", subject.source).where("paymentId", "=", subject.id)
    : query.where("order", "=", subject.reference).where(getUnindexedMerchantCondition(subject.merchant))
  ).execute();
  return deserializeRows("audits", rows.reverse());
}
