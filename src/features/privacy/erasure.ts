import type { Operator } from "../../domain/audit/audit.js";
import type { Payment } from "../../domain/model/rows.js";
import { getOrderReference } from "../../domain/payments/match.js";
import { containsEmailAddress, eraseBuyer, eraseOrderData } from "../../domain/privacy/erase.js";
import { type Command, toDryRun } from "../../domain/unit-of-work/command.js";
import type { AppContext } from "../../engine/context.js";
import { clearBodies, clearBodiesByPaymentId, scanUnlinkedBodies } from "../../store/queries/event-bodies.js";
import { findEventsByPaymentIds, findOrder } from "../../store/queries/find.js";
import { scanTable } from "../../store/queries/scan-table.js";
import { findPaymentsByEmail } from "../../store/queries/search.js";
import type { Store } from "../../store/store.js";
import { createFieldError } from "../../validation/parse-input.js";

export interface Erased {
  /** The buyer's payments. Their ids remain, and no longer lead to personal data. */
  payments: { source: string; id: string; order: string | null }[];
  /** The references of the orders whose `data` was removed. */
  orders: string[];
  /** Orders whose `data` remains, because a destination may still need it. Erase again once they are delivered or cancelled. */
  ordersKept: string[];
  /** The number of unsent messages that contained the buyer's name or address. */
  messages: number;
  /** The number of raw webhook bodies. */
  bodies: number;
}

/** Selects every payment with `email`, or only `payment` if `email` is null. */
export type ErasureTarget = { merchant: string; email: string | null; payment?: Payment };

/** Payments are erased last, because after a crash a repeated call finds the other rows through their address. */
export async function runErasure(
  context: AppContext,
  target: ErasureTarget,
  operator: Operator,
  isPreview: boolean,
): Promise<Erased> {
  const { store } = context;
  const { merchant, email } = target;
  const payments =
    email === null
      ? [target.payment as Payment]
      : (await findPaymentsByEmail(store, merchant, email, Number.MAX_SAFE_INTEGER)).reverse();
  assertNoteIsAnonymous(operator.note, [email, ...payments.map(({ details }) => details.customer?.name)]);
  const execute = <T>(command: Command<T>): Promise<T> =>
    context.execute(isPreview ? toDryRun(command) : command, { background: true });
  const bodies = email === null ? 0 : await clearUnlinkedBodies(store, merchant, email, isPreview);
  const erased: Erased = { payments: [], orders: [], ordersKept: [], messages: 0, bodies };
  for (const reference of await findOrderReferences(store, target, payments)) {
    const outcome = await execute(eraseOrderData(merchant, reference, operator));
    if (outcome) erased[outcome === "erased" ? "orders" : "ordersKept"].push(reference);
  }
  for (const payment of payments) {
    const { source, id, order } = payment;
    erased.payments.push({ source, id, order });
    erased.bodies += await clearPaymentBodies(store, payment, isPreview);
    erased.messages += await execute(eraseBuyer(payment, operator));
    // An event may have arrived between the two steps.
    if (!isPreview) erased.bodies += await clearPaymentBodies(store, payment, false);
  }
  // Runs even if nothing was found, because an earlier call may have been interrupted before this step.
  if (!isPreview) await store.purgeDeletedData?.();
  return erased;
}

function assertNoteIsAnonymous(note: string, identifiers: (string | null | undefined)[]): void {
  // A very short name is a substring of almost any note.
  if (identifiers.some((text) => text && text.length > 3 && note.toLowerCase().includes(text.toLowerCase())))
    throw createFieldError("invalid", ["note"], "must not name the buyer, because the audit trail is never erased");
}

/** Returns the orders that `payments` pay, the unpaid orders that they name, and those whose `data` contains `email`. */
async function findOrderReferences(store: Store, target: ErasureTarget, payments: Payment[]): Promise<Set<string>> {
  const { merchant, email } = target;
  const references = new Set<string>();
  for (const payment of payments) {
    const reference = getOrderReference(payment);
    if (payment.order !== null) references.add(payment.order);
    else if (reference && (await findOrder(store, merchant, reference))?.paymentId === null) references.add(reference);
  }
  if (email === null) return references;
  for await (const orders of scanTable(store, "orders", { merchant }))
    for (const { reference, terms } of orders)
      if (containsEmailAddress(terms.data ?? "", email)) references.add(reference);
  return references;
}

async function clearUnlinkedBodies(store: Store, merchant: string, email: string, isPreview: boolean): Promise<number> {
  let clearedCount = 0;
  for await (const events of scanUnlinkedBodies(store, merchant)) {
    const matches = events.filter(({ body }) => containsEmailAddress(new TextDecoder().decode(body), email));
    if (!isPreview) await clearBodies(store, matches);
    clearedCount += matches.length;
  }
  return clearedCount;
}

/** An event is indexed by the id that it names, which for some providers is a refund's or a dispute's. */
async function clearPaymentBodies(store: Store, payment: Payment, isPreview: boolean): Promise<number> {
  const { source, aliases, reversals } = payment;
  const ids = [...new Set([payment.id, ...aliases, ...reversals.flatMap(({ id }) => id ?? [])])];
  if (isPreview) return (await findEventsByPaymentIds(store, source, ids)).filter(({ body }) => body !== null).length;
  let clearedCount = 0;
  for (const id of ids) clearedCount += await clearBodiesByPaymentId(store, source, id);
  return clearedCount;
}
