import type { Command } from "commander";
import { isNonZero } from "../../api/format.js";
import type { PaymentsApi } from "../../api/payments.js";
import type { PaymentView } from "../../api/schemas/records.js";
import { addPreviewOptions, type ConfirmFlags, runWithPreview } from "../confirm.js";
import { addNoteOption, addReportOptions } from "../flags.js";
import { createTablePrinter, formatAmount, formatPaymentAmount, formatTime, printFields } from "../format.js";
import { addSubcommand, type Invocation } from "../invocation.js";
import { addListCommand, addPeriodOptions, createListAction } from "../list.js";

type EnterFlags = ConfirmFlags & Parameters<PaymentsApi["enter"]>[2];

export function defineCommand(group: Command): void {
  addReportOptions(group);
  addPeriodOptions(addListCommand(group))
    .option("--status <status>", "pending, failed or succeeded")
    .action(createListAction("payments", (paidonce, options) => paidonce.payments.list(options), printPayments));
  addSubcommand(group, "show <source> <id>", "show a payment, by any of its ids", showPayment);
  const syncCommand = addSubcommand(group, "sync <source> <id>", "fetch a payment and record it", syncPayment);
  syncCommand.option("--reference <reference>", "for a provider that has no lookup by id");
  const description = "record a payment seen in the provider's dashboard, under the id that its webhook would carry";
  const enterCommand = addSubcommand(group, "enter <source> <id>", description, enterPayment)
    .requiredOption("--amount <amount>", "such as 19.90")
    .requiredOption("--currency <code>", "such as EUR")
    .requiredOption("--paid-at <time>", "such as 2027-01-02T10:00:00Z")
    .option("--reference <reference>", "the order's reference")
    .option("--provider-key <key>", "the payment link, price or address of an offer")
    .option("--network <name>", "for a stablecoin");
  addPreviewOptions(addNoteOption(enterCommand));
}

async function showPayment({ paidonce, scope, printResult }: Invocation, source: string, id: string): Promise<void> {
  printResult(await paidonce.payments.get(source, id, scope), printPayment);
}

async function syncPayment(
  { paidonce, scope, flags, printResult }: Invocation<{ reference?: string }>,
  source: string,
  id: string,
): Promise<void> {
  printResult(await paidonce.payments.sync(source, id, { ...scope, reference: flags.reference }), printPayment);
}

function enterPayment({ paidonce, scope, flags }: Invocation<EnterFlags>, source: string, id: string): Promise<void> {
  const { amount, currency, paidAt, reference, providerKey, network, note } = flags;
  const payment = { amount, currency, paidAt, reference, providerKey, network, note };
  return runWithPreview(flags, ({ preview, token }) =>
    paidonce.payments.enter(source, id, { ...payment, token }, { ...scope, preview }),
  );
}

const formatReversed = (amount: string, { currency }: PaymentView): string | false | null =>
  isNonZero(amount) && formatAmount(amount, currency);

export const printPayments = createTablePrinter<PaymentView>({
  SOURCE: "source",
  PAYMENT: "id",
  STATUS: "status",
  AMOUNT: formatPaymentAmount,
  "PAYS ORDER": "order",
  PAID: (payment) => formatTime(payment.paidAt),
  NOTE: (payment) => {
    const refunded = formatReversed(payment.refunded, payment);
    const dispute = payment.dispute && `dispute ${payment.dispute}`;
    return [...payment.reviews, payment.setAside, refunded && `${refunded} refunded`, dispute]
      .filter(Boolean)
      .join(", ");
  },
});

function printPayment(payment: PaymentView): void {
  const { customer, period, currency } = payment;
  printFields({
    Payment: payment.id,
    "Other ids": payment.aliases.join(", "),
    Source: payment.source,
    Status: payment.status,
    Amount: formatPaymentAmount(payment),
    Subtotal: formatAmount(payment.subtotal, currency),
    Quantity: payment.quantity,
    Refunded: formatReversed(payment.refunded, payment),
    Disputed: formatReversed(payment.disputed, payment),
    Dispute: payment.dispute,
    Reference: payment.reference,
    "Provider keys": payment.providerKeys.join(", "),
    "Pays order": payment.order,
    "In review": payment.reviews.join(", "),
    "Set aside": payment.setAside,
    Buyer: [customer?.name, customer?.email].filter(Boolean).join(", "),
    Subscription: payment.subscription,
    Period: period && `${formatTime(period.start)} to ${formatTime(period.end)}`,
    Transaction: payment.txHash,
    Paid: formatTime(payment.paidAt),
    "First seen": formatTime(payment.createdAt),
    "Recorded by": payment.via,
  });
}
