import type { Balance, Entry } from "../../domain/model/rows.js";
import type { Store } from "../store.js";
import { type Page, parseCursor, toPage, WALLET_INDEX_PREDICATE } from "./pages.js";

/** Returns a page of a wallet's ledger, newest first. */
export async function fetchEntryPage(
  { db }: Store,
  { merchant, wallet, limit, after }: { merchant: string; wallet: string; limit: number; after?: string },
): Promise<Page<Entry>> {
  let query = db.selectFrom("entries").selectAll().where("wallet", "=", wallet).where("merchant", "=", merchant);
  if (after !== undefined) query = query.where("seq", "<", parseCursor(after)[1]);
  const rows = await query
    .where(WALLET_INDEX_PREDICATE)
    .orderBy("seq", "desc")
    .limit(limit + 1)
    .execute();
  return toPage("entries", "createdAt", rows, limit);
}

/** Returns a page of a merchant's wallets in id order, each as the array of its balances. */
export async function fetchWalletPage(
  { db }: Store,
  { merchant, limit, after }: { merchant: string; limit: number; after?: string },
): Promise<Page<Balance[]>> {
  const merchantBalances = db.selectFrom("balances").where("merchant", "=", merchant).orderBy("wallet");
  const afterWallet = after === undefined ? "" : Buffer.from(after, "base64url").toString("utf16le");
  const wallets = await merchantBalances
    .select("wallet")
    .distinct()
    .where("wallet", ">", afterWallet)
    .limit(limit + 1)
    .execute();
  const lastWallet = wallets.slice(0, limit).at(-1)?.wallet;
  if (lastWallet === undefined) return { data: [], next: null };
  const balances = await merchantBalances
    .selectAll()
    .where("wallet", ">", afterWallet)
    .where("wallet", "<=", lastWallet)
    .orderBy("unit")
    .execute();
  return {
    data: [...Map.groupBy(balances, ({ wallet }) => wallet).values()],
    next: wallets.length > limit ? Buffer.from(lastWallet, "utf16le").toString("base64url") : null,
  };
}
