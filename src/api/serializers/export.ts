import { formatAmount } from "../../domain/money/amount.js";
import type { ExportLayouts } from "../../features/import-export/export.js";
import { serializeEntry, serializeOrder, serializePayment } from "./records.js";

/** The column names are those that `import` reads. */
export const EXPORT_LAYOUTS: ExportLayouts = {
  payments: {
    columns:
      "source id status amount currency network refunded disputed reference order served reviews email txHash aliases paidAt",
    serialize: (payment) =>
      Object.assign(serializePayment(payment), {
        // Whether a database that imports this file must not deliver the payment.
        served: payment.order !== null || payment.setAside !== null,
        email: payment.details.customer?.email ?? null,
      }),
  },
  orders: {
    columns: `reference status amount minAmount maxAmount currency network compare allowFree creditWallet creditAmount
      creditUnit destinations data offer source paymentId expiresAt createdAt paidAt fulfilledAt`,
    serialize(order) {
      const view = serializeOrder(order, [], []);
      const { wallet: creditWallet, amount: creditAmount, unit: creditUnit } = view.credit ?? {};
      const { source, paymentId } = order;
      return Object.assign(view, { creditWallet, creditAmount, creditUnit, source, paymentId });
    },
  },
  balances: {
    columns: "wallet unit balance",
    serialize: ({ wallet, unit, amount }) => ({ wallet, unit, balance: formatAmount(amount, unit) }),
  },
  // No column is named `amount` or `balance`, so a ledger cannot be imported as opening balances by mistake.
  entries: {
    columns: "wallet unit change balanceAfter cause order key createdAt",
    serialize(entry) {
      const view = serializeEntry(entry);
      return Object.assign(view, { change: view.amount, balanceAfter: view.balance });
    },
  },
};
