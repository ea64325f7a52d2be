import type { Store } from "../store.js";
import { type AnyQuery, selectListedRows } from "./pages.js";

export async function hasMerchantRecords(store: Store, merchant: string): Promise<boolean> {
  const queries: AnyQuery[] = [
    selectListedRows(store, "orders", merchant),
    selectListedRows(store, "reviews", merchant),
    store.db.selectFrom("balances").where("merchant", "=", merchant),
  ];
  for (const query of queries) if (await query.select("merchant").limit(1).executeTakeFirst()) return true;
  return false;
}
