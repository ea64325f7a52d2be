import { type Amount, addAmounts, formatAmount, ZERO } from "../../domain/money/amount.js";
import { type PaymentBreakdown, TOTAL_NAMES } from "../../domain/payments/breakdown.js";
import type { ReceivedRow } from "../../store/queries/received-payments.js";
import type { Reconciliation } from "./schemas.js";

type Sums = Record<(typeof TOTAL_NAMES)[number], { amount: Amount; payments: number }>;

/** Running sums by source and currency. */
export class Totals {
  private readonly groups = new Map<string, { source: string; currency: string; sums: Sums }>();

  add({ source, currency, amount }: ReceivedRow, { amounts }: PaymentBreakdown): void {
    const group = this.groups.getOrInsertComputed(`${source} ${currency}`, () => {
      const sums = Object.fromEntries(TOTAL_NAMES.map((name) => [name, { amount: ZERO, payments: 0 }])) as Sums;
      return { source, currency, sums };
    });
    for (const name of TOTAL_NAMES) {
      if (name !== "received" && amounts[name] === ZERO) continue;
      const sum = group.sums[name];
      sum.amount = addAmounts(sum.amount, name === "received" ? amount : amounts[name]);
      sum.payments++;
    }
  }

  getResult(): Reconciliation["totals"] {
    return [...this.groups]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, { source, currency, sums }]) => {
        const formatted = TOTAL_NAMES.map((name) => [
          name,
          { ...sums[name], amount: formatAmount(sums[name].amount, currency) },
        ]);
        return { source, currency, ...(Object.fromEntries(formatted) as Sums) };
      });
  }
}
