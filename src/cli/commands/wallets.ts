import type { Command } from "commander";
import { formatSignedAmount } from "../../api/format.js";
import type { EntryView, WalletView } from "../../api/schemas/records.js";
import { addYesOption, type ConfirmFlags, confirmChanges } from "../confirm.js";
import { addReportOptions } from "../flags.js";
import { createTablePrinter, formatAmount, formatBalances, formatTime, printFields, printSection } from "../format.js";
import { addSubcommand, type Invocation } from "../invocation.js";
import { addListCommand, addPagingOptions, createListAction, type ListFlags, printNextCursor } from "../list.js";
import { printLines } from "../output.js";

export function defineCommand(group: Command): void {
  addReportOptions(group);
  const listAction = createListAction("wallets", (paidonce, options) => paidonce.wallets.list(options), printWallets);
  addPagingOptions(addListCommand(group, "list them, by id")).action(listAction);
  addPagingOptions(addSubcommand(group, "show <id>", "show a wallet's balances and entries", showWallet));
  addYesOption(addSubcommand(group, "debit <id> <key>", "debit a wallet, once for each key", debitWallet))
    .requiredOption("--amount <amount>", "such as 2.5")
    .requiredOption("--unit <unit>", "such as USDT");
}

async function showWallet({ paidonce, scope, flags, printResult }: Invocation<ListFlags>, id: string): Promise<void> {
  const wallet = await paidonce.wallets.get(id, scope);
  printResult({ ...wallet, entries: await paidonce.wallets.entries(id, flags) }, ({ entries }) => {
    printFields({ Wallet: wallet.id, Balance: formatBalances(wallet) });
    printSection(entries.data, printEntries);
    printNextCursor(entries.next);
  });
}

async function debitWallet(
  { paidonce, scope, flags, printResult }: Invocation<ConfirmFlags & { amount: string; unit: string }>,
  id: string,
  key: string,
): Promise<void> {
  const { amount, unit } = flags;
  if (!flags.yes) {
    const balances = formatBalances(await paidonce.wallets.get(id, scope));
    await confirmChanges([
      `wallet ${id} (${balances}) is debited ${amount} ${unit}, unless the key ${key} has already been used`,
    ]);
  }
  printResult(await paidonce.wallets.debit(id, key, { amount, unit }, scope), (entry) => {
    printLines(entry.created ? "Debited." : "This key was already debited. Nothing more was taken.");
    printEntries([entry]);
  });
}

const printWallets = createTablePrinter<WalletView>({ WALLET: "id", BALANCE: formatBalances });

const printEntries = createTablePrinter<EntryView>({
  TIME: (entry) => formatTime(entry.createdAt),
  AMOUNT: (entry) => formatAmount(formatSignedAmount(entry), entry.unit),
  BALANCE: (entry) => formatAmount(entry.balance, entry.unit),
  CAUSE: "cause",
  "ORDER OR KEY": (entry) => entry.order ?? entry.key,
});
