import type { Command } from "commander";
import type { OrderView } from "../../api/schemas/records.js";
import { addYesOption, type ConfirmFlags, confirmChanges } from "../confirm.js";
import { addNoteOption, addReportOptions } from "../flags.js";
import {
  createTablePrinter,
  formatAmount,
  formatExpectedAmount,
  formatTime,
  printFields,
  printSection,
} from "../format.js";
import { addSubcommand, type Invocation } from "../invocation.js";
import { addListCommand, addPeriodOptions, createListAction } from "../list.js";
import { printLines } from "../output.js";
import { addTermsOptions, getTermsFields, parseTermsFlags, type TermsFlags } from "../terms.js";
import { printPayments } from "./payments.js";
import { printTasks } from "./tasks.js";

export function defineCommand(group: Command): void {
  addReportOptions(group);
  addPeriodOptions(addListCommand(group))
    .option("--status <status>", "open, paid, fulfilled, cancelled or refunded")
    .action(createListAction("orders", (paidonce, options) => paidonce.orders.list(options), printOrders));
  addSubcommand(group, "show <reference>", "show an order with its payments and tasks", showOrder);
  const putCommand = addSubcommand(group, "put <reference>", "register an order (idempotent)", putOrder);
  addTermsOptions(putCommand).option("--expires-at <time>", "a payment made after this is held");
  addYesOption(addNoteOption(addSubcommand(group, "cancel <reference>", "cancel an open order", cancelOrder)));
}

async function showOrder({ paidonce, scope, printResult }: Invocation, reference: string): Promise<void> {
  printResult(await paidonce.orders.get(reference, scope), printOrder);
}

async function putOrder(
  { paidonce, scope, flags, printResult }: Invocation<TermsFlags & { expiresAt?: string }>,
  reference: string,
): Promise<void> {
  const input = { ...parseTermsFlags(flags), expiresAt: flags.expiresAt };
  printResult(await paidonce.orders.put(reference, input, scope), (order) => {
    printLines(order.created ? "Registered." : "It was already registered with these terms.");
    printOrder(order);
  });
}

async function cancelOrder(
  { paidonce, scope, flags, printResult }: Invocation<ConfirmFlags & { note?: string }>,
  reference: string,
): Promise<void> {
  const order = await paidonce.orders.get(reference, scope);
  if (!flags.yes && order.status === "open")
    await confirmChanges([
      `order ${reference} (${formatExpectedAmount(order)}) becomes cancelled, which cannot be undone`,
      "a payment that comes for it is held for review",
    ]);
  printResult(await paidonce.orders.cancel(reference, { ...scope, note: flags.note }), printOrder);
}

const formatReceived = (order: OrderView): string | null =>
  order.payments.length > 0 ? formatAmount(order.received, order.currency) : null;

const printOrders = createTablePrinter<OrderView>({
  ORDER: "reference",
  STATUS: "status",
  EXPECTS: formatExpectedAmount,
  RECEIVED: formatReceived,
  REGISTERED: (order) => formatTime(order.createdAt),
});

function printOrder(order: OrderView): void {
  printFields({
    Order: order.reference,
    Status: order.status,
    Offer: order.offer,
    ...getTermsFields(order),
    Received: formatReceived(order),
    Registered: formatTime(order.createdAt),
    Expires: formatTime(order.expiresAt),
    Paid: formatTime(order.paidAt),
    Fulfilled: formatTime(order.fulfilledAt),
  });
  printSection(order.payments, printPayments);
  printSection(order.tasks, printTasks);
}
