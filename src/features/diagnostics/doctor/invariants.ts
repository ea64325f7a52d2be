import { type Amount, addAmounts, formatMoney, ZERO } from "../../../domain/money/amount.js";
import { isReversedInFull } from "../../../domain/payments/reversal.js";
import { getEntryKey } from "../../../domain/wallets/ledger.js";
import { findEntries } from "../../../store/queries/find.js";
import {
  type LedgerRow,
  type LinkedOrder,
  type LinkedPayment,
  scanBalances,
  scanEntries,
  scanOrders,
  scanPayments,
} from "../../../store/queries/invariants.js";
import type { Store } from "../../../store/store.js";
import { quoteText } from "../format.js";
import { type Check, createFinding, createOkCheck } from "./check.js";

const MAX_REPORTED_VIOLATIONS = 10;

/** Counts every violation but stores only the first few, so that memory is bounded. */
class ViolationCollector {
  rowCount = 0;
  private violationCount = 0;
  private readonly reported: string[] = [];

  add(violation: string): void {
    if (this.violationCount++ < MAX_REPORTED_VIOLATIONS) this.reported.push(violation);
  }

  toChecks(name: string, okDetail: string): Check[] {
    if (this.violationCount === 0) return [createOkCheck(name, `${okDetail} (${this.rowCount} read).`)];
    const omittedCount = this.violationCount - this.reported.length;
    const overflow = omittedCount > 0 ? [`And ${omittedCount} more.`] : [];
    return [...this.reported, ...overflow].map((violation) => createFinding(name, violation));
  }
}

const formatName = (name: string, merchant: string): string =>
  quoteText(name) + (merchant === "default" ? "" : ` of ${merchant}`);

export async function checkInvariants(store: Store): Promise<Check[]> {
  return [...(await checkWallets(store)), ...(await checkOrders(store)), ...(await checkPayments(store))];
}

async function checkWallets(store: Store): Promise<Check[]> {
  const violations = new ViolationCollector();
  const checkBalance = ({ merchant, wallet, unit, amount, storedBalance }: LedgerRow): void => {
    if (amount === storedBalance) return;
    const [balance, total] = [storedBalance ?? ZERO, amount].map((value) => formatMoney(value as Amount, unit));
    const balanceText = storedBalance === null ? "has no balance" : `holds ${balance}`;
    violations.add(`Wallet ${formatName(wallet, merchant)} ${balanceText}, but its entries add up to ${total}.`);
  };
  const totals = new Map<string, LedgerRow>();
  let previous: LedgerRow | undefined;
  for await (const entries of scanEntries(store)) {
    violations.rowCount += entries.length;
    for (const entry of entries) {
      if (entry.wallet !== previous?.wallet || entry.merchant !== previous.merchant) {
        totals.forEach(checkBalance);
        totals.clear();
      }
      const amount = addAmounts((totals.get(entry.unit)?.amount ?? ZERO) as Amount, entry.amount as Amount);
      totals.set(entry.unit, { ...entry, amount });
      previous = entry;
    }
  }
  totals.forEach(checkBalance);
  for await (const balances of scanBalances(store))
    for (const balance of balances)
      if (balance.firstEntrySeq === null) checkBalance({ ...balance, amount: ZERO, storedBalance: balance.amount });
  return violations.toChecks("wallets", "Every balance equals its entries");
}

async function checkOrders(store: Store): Promise<Check[]> {
  const violations = new ViolationCollector();
  for await (const page of scanOrders(store)) {
    violations.rowCount += page.length;
    for (const [merchant, orders] of Map.groupBy(page, (order) => order.merchant)) {
      const keys = orders.flatMap(({ reference: causeId, details: { credit } }) =>
        credit ? getEntryKey({ wallet: credit.wallet, cause: "payment", causeId }) : [],
      );
      const entries = await findEntries(store, merchant, keys);
      const credited = new Map(entries.map((entry) => [entry.causeId, entry.amount]));
      for (const order of orders) {
        const violation = findOrderViolation(order, credited.get(order.reference) ?? ZERO);
        if (violation) violations.add(`Order ${formatName(order.reference, merchant)} ${violation}.`);
      }
    }
  }
  return violations.toChecks("orders", "Every paid order has its payment, and its task or credit");
}

function findOrderViolation(order: LinkedOrder, credited: Amount): string | undefined {
  const { status, paymentId, tasks, unfinishedTaskCount } = order;
  const { credit } = order.details;
  if (paymentId === null) return tasks > 0 ? "has a task, but no payment" : undefined;
  if (order.paymentOrder !== order.reference)
    return `is paid by payment ${paymentId}, which is missing or does not pay it`;
  if (credit && credited !== credit.amount)
    return `should have credited ${formatMoney(credit.amount, credit.unit)}, but the ledger has ${formatMoney(credited, credit.unit)}`;
  if (tasks === 0 && (!credit || status === "paid")) return "is paid, but has no task to deliver it";
  if (status === "fulfilled" && unfinishedTaskCount > 0) return "is fulfilled, but a task of it is not done";
  return order.unreviewedTaskCount > 0 ? "has a task that failed or is in doubt, and no open review for it" : undefined;
}

async function checkPayments(store: Store): Promise<Check[]> {
  const violations = new ViolationCollector();
  for await (const payments of scanPayments(store)) {
    violations.rowCount += payments.length;
    for (const payment of payments) {
      const violation = findPaymentViolation(payment);
      if (violation) violations.add(`Payment ${quoteText(payment.id)} at ${payment.source} ${violation}.`);
    }
  }
  return violations.toChecks("payments", "Every succeeded payment pays an order, is in review or is accounted for");
}

function findPaymentViolation(payment: LinkedPayment): string | undefined {
  const { id, order, status, setAside, dueAt, openReviewId } = payment;
  if (order !== null && payment.orderPaymentId !== id)
    return `pays order ${quoteText(order)}, which is missing or not paid by it`;
  const isAccountedFor =
    order !== null || status !== "succeeded" || setAside || dueAt !== null || openReviewId || isReversedInFull(payment);
  return isAccountedFor ? undefined : "succeeded, but pays no order and is in no review";
}
