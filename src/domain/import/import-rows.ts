import { PaidOnceError } from "../../util/errors.js";
import { type Operator, recordAudit } from "../audit/audit.js";
import { getOrder, isAwaitingMatch, type Registration, registerOrder } from "../orders/register.js";
import { markServed } from "../payments/record.js";
import { type Command, combineCommands, mapResult } from "../unit-of-work/command.js";
import { postOpeningBalance } from "../wallets/ledger.js";

/** One record of the previous system. */
export type ImportRow =
  | { served: { source: string; id: string } }
  | { order: Registration }
  | { balance: Parameters<typeof postOpeningBalance>[0] };

export interface ImportOutcome {
  status: "added" | "unchanged" | "refused";
  /** The reason for a refusal, or a warning. */
  message?: string;
}

/** Imports `rows` independently: a refused row is rolled back without affecting the others. Never pays an order. */
export function importRows(rows: readonly ImportRow[]): Command<ImportOutcome[]> {
  return combineCommands(rows.map((row) => catchRefusal(createImportCommand(row))));
}

function catchRefusal(command: Command<ImportOutcome>): Command<ImportOutcome> {
  return {
    prefetch: command.prefetch,
    apply(uow) {
      const savepoint = uow.createSavepoint();
      try {
        return command.apply(uow);
      } catch (error) {
        if (!(error instanceof PaidOnceError)) throw error;
        uow.rollbackToSavepoint(savepoint);
        return { status: "refused", message: error.message };
      }
    },
  };
}

function createImportCommand(row: ImportRow): Command<ImportOutcome> {
  if ("order" in row) return importOrder(row.order);
  if ("balance" in row) return mapResult(postOpeningBalance(row.balance), ({ created }) => toOutcome(created));
  const { source, id } = row.served;
  return mapResult(markServed(source, id), (result) => {
    if (result !== "delivered") return toOutcome(result === "marked");
    const message = `Payment ${JSON.stringify(id)} already pays an order here, so it may have been served twice.`;
    return { status: "unchanged", message };
  });
}

const toOutcome = (isAdded: boolean): ImportOutcome => ({ status: isAdded ? "added" : "unchanged" });

/**
 * A list of open orders is stale when it is imported. A payment that is waiting for one of them may also have reached
 * the previous system, so it is held for review, whereas a plain registration would deliver it.
 */
function importOrder(registration: Registration): Command<ImportOutcome> {
  const { merchant, reference } = registration;
  const registerCommand = registerOrder(registration);
  return {
    prefetch: registerCommand.prefetch,
    apply(uow) {
      const isNew = !uow.findRow("order", merchant, reference);
      const waiting = uow
        .findRows("unmatchedPayments", merchant, reference)
        .filter((payment) => isNew && isAwaitingMatch(payment));
      for (const payment of waiting)
        uow.saveRow("payments", { ...payment, details: { ...payment.details, predatesImport: true } });
      const outcome = toOutcome(registerCommand.apply(uow).created);
      const hasBacklog = isNew && uow.isTruncated("unmatchedPayments", merchant, reference);
      if (hasBacklog) {
        const order = getOrder(uow, merchant, reference);
        uow.saveRow("orders", { ...order, details: { ...order.details, importedWithBacklog: true } });
      }
      if (waiting.length === 0 && !hasBacklog) return outcome;
      const message = `A payment was recorded earlier for order ${JSON.stringify(reference)}. It is held as before_cutover: accept it if it was not served.`;
      return { ...outcome, message };
    },
  };
}

export function auditImport(merchant: string, operator: Operator): Command {
  return { apply: (uow) => recordAudit(uow, uow.createSavepoint(), operator, { merchant, action: "import" }) };
}
