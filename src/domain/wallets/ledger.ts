import { PaidOnceError } from "../../util/errors.js";
import { createCompoundKey } from "../../util/keys.js";
import type { Entry } from "../model/rows.js";
import { addAmounts, formatMoney, isLess, subtractAmounts, ZERO } from "../money/amount.js";
import type { Command } from "../unit-of-work/command.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";

export type Posting = Pick<Entry, "merchant" | "wallet" | "unit" | "amount" | "cause" | "causeId">;

/** `sequence` distinguishes the entries for the reversals of one order. */
export const getEntryKey = (
  { wallet, cause, causeId }: Pick<Entry, "wallet" | "cause" | "causeId">,
  sequence = 0,
): string => createCompoundKey(wallet, cause, causeId, `${sequence}`);

/** Appends an entry and updates the balance. */
export function postEntry(uow: UnitOfWork, posting: Posting, sequence?: number): Entry {
  const { merchant, wallet, unit, amount } = posting;
  const previous = uow.findRows("balances", merchant, wallet).find((balance) => balance.unit === unit);
  const balance = addAmounts(previous?.amount ?? ZERO, amount);
  uow.saveRow("balances", { merchant, wallet, unit, amount: balance, lockVersion: previous?.lockVersion ?? 0 });
  const key = getEntryKey(posting, sequence);
  return uow.saveRow("entries", { ...posting, key, balance, createdAt: uow.now, lockVersion: 0 });
}

export interface PostingResult {
  entry: Entry;
  created: boolean;
}

/** Idempotent for each cause. Throws if the cause is already recorded with another amount or unit. */
function postOnce(posting: Posting, name: string, validateEntry?: (entry: Entry) => void): Command<PostingResult> {
  const { merchant, wallet } = posting;
  const key = getEntryKey(posting);
  return {
    prefetch(uow) {
      uow.prefetchRows("entry", merchant, key);
      uow.prefetchRows("balances", merchant, wallet);
    },
    apply(uow) {
      const existing = uow.findRow("entry", merchant, key);
      if (existing && (existing.amount !== posting.amount || existing.unit !== posting.unit)) {
        const recorded = formatMoney(existing.amount, existing.unit);
        throw new PaidOnceError("conflict", `${name} is already recorded as ${recorded}.`);
      }
      if (existing) return { entry: existing, created: false };
      const entry = postEntry(uow, posting);
      validateEntry?.(entry);
      return { entry, created: true };
    },
  };
}

type WalletAmount = Pick<Entry, "merchant" | "wallet" | "unit" | "amount">;

export function debitWallet({ merchant, wallet, unit, amount }: WalletAmount, key: string): Command<PostingResult> {
  const change = subtractAmounts(ZERO, amount);
  const posting: Posting = { merchant, wallet, unit, amount: change, cause: "debit", causeId: key };
  return postOnce(posting, `Debit ${JSON.stringify(key)}`, ({ balance }) => {
    if (!isLess(balance, ZERO)) return;
    const available = formatMoney(addAmounts(balance, amount), unit);
    const message = `The balance is ${available}, less than the debit of ${formatMoney(amount, unit)}.`;
    throw new PaidOnceError("conflict", message, { field: "amount" });
  });
}

/** Posts the balance that a wallet had in `unit` before the cut-over. */
export function postOpeningBalance({ merchant, wallet, unit, amount }: WalletAmount): Command<PostingResult> {
  const name = `The opening balance of ${JSON.stringify(wallet)}`;
  return postOnce({ merchant, wallet, unit, amount, cause: "opening", causeId: unit }, name);
}
