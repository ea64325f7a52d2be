import { z } from "zod";
import type { Application } from "../app/application.js";
import { debitWallet } from "../domain/wallets/ledger.js";
import { findBalances } from "../store/queries/find.js";
import type { Page } from "../store/queries/pages.js";
import { fetchEntryPage, fetchWalletPage } from "../store/queries/wallets.js";
import { parseInput } from "../validation/parse-input.js";
import { idSchema, positiveAmountSchema } from "../validation/values.js";
import type { EntryView, WalletView } from "./schemas/records.js";
import { type ListOptions, pageQuerySchema, resolveMerchant, type Scope } from "./scope.js";
import { serializeEntry, serializeWallet } from "./serializers/records.js";

export const debitInputSchema = z.strictObject({ amount: positiveAmountSchema, unit: idSchema });

type DebitInput = z.input<typeof debitInputSchema>;
type PageOptions = Pick<ListOptions, "merchant" | "limit" | "after">;

export interface WalletsApi {
  /** A wallet that was never used has no balances. */
  get(id: string, scope?: Scope): Promise<WalletView>;
  /** In the order of their ids. */
  list(options?: PageOptions): Promise<Page<WalletView>>;
  entries(id: string, options?: PageOptions): Promise<Page<EntryView>>;
  /** Idempotent by `key`. Throws `conflict` if the amount exceeds the balance, or `key` was used with other values. */
  debit(id: string, key: string, debit: DebitInput, scope?: Scope): Promise<EntryView & { created: boolean }>;
}

export function createWalletsApi(application: Application): WalletsApi {
  const parseWalletId = (id: string): string => parseInput(idSchema, id, ["wallet"]);
  return {
    async get(id, scope = {}) {
      const { store, config } = await application.open();
      const wallet = parseWalletId(id);
      return serializeWallet(wallet, await findBalances(store, resolveMerchant(config, scope), wallet));
    },

    async list(options = {}) {
      const { store, config } = await application.open();
      const query = { ...parseInput(pageQuerySchema, options), merchant: resolveMerchant(config, options) };
      const { data, next } = await fetchWalletPage(store, query);
      return { data: data.map((balances) => serializeWallet(balances[0]?.wallet ?? "", balances)), next };
    },

    async entries(id, options = {}) {
      const { store, config } = await application.open();
      const query = { ...parseInput(pageQuerySchema, options), merchant: resolveMerchant(config, options) };
      const { data, next } = await fetchEntryPage(store, { ...query, wallet: parseWalletId(id) });
      return { data: data.map(serializeEntry), next };
    },

    async debit(id, key, input, scope = {}) {
      const context = await application.open();
      const debit = { ...parseInput(debitInputSchema, input), merchant: resolveMerchant(context.config, scope) };
      const command = debitWallet({ ...debit, wallet: parseWalletId(id) }, parseInput(idSchema, key, ["key"]));
      const { entry, created } = await context.execute(command, { background: true });
      return { ...serializeEntry(entry), created };
    },
  };
}
