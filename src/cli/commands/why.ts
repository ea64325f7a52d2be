import type { Command } from "commander";
import type { WhyView } from "../../api/schemas/diagnosis.js";
import type { PaymentView } from "../../api/schemas/records.js";
import { addReportOptions } from "../flags.js";
import { createTablePrinter, formatAmount, formatPaymentAmount } from "../format.js";
import { createAction, type Invocation } from "../invocation.js";
import { printLines } from "../output.js";

const MAX_OTHERS = 10;

interface WhyFlags {
  source?: string;
  offline?: boolean;
  timeout?: string;
}

type ProviderView = WhyView["providers"][number];
type ChainView = WhyView["chains"][number];

export function defineCommand(command: Command): void {
  addReportOptions(command)
    .argument("<id>")
    .option("--source <name>", "treat the id as a payment id of this source")
    .option("--offline", "query neither the provider nor the chain")
    .option("--timeout <duration>", "the timeout of those queries (default: 5s)")
    .action(createAction(runWhy));
}

async function runWhy({ paidonce, flags, printResult }: Invocation<WhyFlags>, id: string): Promise<void> {
  const { merchant, source, timeout, offline } = flags;
  const explanation = await paidonce.why(id, { merchant, source, timeout, ask: !offline });
  if (!explanation.order && explanation.payments.length + explanation.events.length + explanation.reviews.length === 0)
    process.exitCode = 1;
  printResult(explanation, printWhy);
}

const formatEnum = (name: string): string => name.replaceAll("_", " ");

function printWhy({ verdict, timeline, payments, others, providers, chains }: WhyView): void {
  printLines(`${formatEnum(verdict.stage).toUpperCase()}: ${verdict.summary}`, `Next: ${verdict.nextStep}`);
  if (timeline.length > 0) printLines("", ...timeline.map(({ at, text }) => `${at}  ${text}`));
  for (const view of providers) printProvider(view, payments);
  for (const view of chains) printChain(view);
  if (others.length === 0) return;
  printLines("", "It also matches these payments. Ask about one with: paidonce why ID --source SOURCE");
  printOthers(others.slice(0, MAX_OTHERS));
}

const printOthers = createTablePrinter<PaymentView>({
  SOURCE: "source",
  ID: "id",
  STATUS: "status",
  AMOUNT: formatPaymentAmount,
  PAID: "paidAt",
});

const printPaymentViews = createTablePrinter<ProviderView["payments"][number] & { view: string }>({
  VIEW: "view",
  ID: "id",
  STATUS: "status",
  AMOUNT: ({ amount, currency }) => formatAmount(amount, currency),
  NETWORK: "network",
  REFERENCE: "reference",
  REFUNDED: "refunded",
  PAID: "paidAt",
});

function printProvider(providerView: ProviderView, recordedPayments: PaymentView[]): void {
  const { source, status, detail, payments, differences } = providerView;
  printLines("", `The provider of ${source}: ${formatEnum(status)}${detail ? `. ${detail}` : ""}`);
  if (payments.length === 0) return;
  printPaymentViews([
    ...recordedPayments.filter((payment) => payment.source === source).map((payment) => ({ ...payment, view: "ours" })),
    ...payments.map((payment) => ({ ...payment, view: "theirs" })),
  ]);
  for (const difference of differences) printLines(`! ${difference}`);
}

function printChain({ network, txHash, status, detail, confirmations, transfers, differences }: ChainView): void {
  const confirmed = confirmations === null ? "" : `, confirmations: ${confirmations}`;
  const result = `${formatEnum(status)}${confirmed}${detail ? `. ${detail}` : ""}`;
  printLines("", `The chain ${network} (evidence only), on ${txHash}: ${result}`);
  if (transfers.length > 0) printTransfers(transfers);
  for (const difference of differences) printLines(`! ${difference}`);
}

const printTransfers = createTablePrinter<ChainView["transfers"][number]>({
  TOKEN: ({ token }) => token ?? "unknown",
  CONTRACT: "contract",
  RECIPIENT: "recipient",
  AMOUNT: ({ amount, units }) => amount ?? `${units} units`,
});
