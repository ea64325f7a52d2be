import { ALL_MERCHANTS } from "../destinations/state.js";
import type { DestinationState } from "../model/destination.js";
import type { Event, Order, Payment, Review, Task } from "../model/rows.js";
import { formatMoney } from "../money/amount.js";
import { describePayment, describeTerms } from "../orders/terms.js";
import type { Change } from "../unit-of-work/unit-of-work.js";

/** The suffix of the description of a change that risks a second delivery. */
export const REPEAT_WARNING = "an earlier attempt may have succeeded, so this may repeat the effect";

const TABLE_ORDER = ["events", "payments", "orders", "tasks", "entries", "reviews", "destinations"] as const;

/** Returns one sentence for each change that is relevant to an operator. */
export function describeChanges(changes: readonly Change[]): string[] {
  return TABLE_ORDER.flatMap((table) =>
    changes.flatMap((change) => (change.table === table && describeChange(change)) || []),
  );
}

function describeChange({ table, before, after }: Change): string | string[] | false | undefined {
  if (!after) return undefined;
  switch (table) {
    case "events":
      return describeEventChange(before, after);
    case "payments":
      return describePaymentChange(before, after);
    case "orders":
      return describeOrderChange(before, after);
    case "tasks":
      return describeTaskChange(before, after);
    case "entries":
      return `wallet ${after.wallet} ${after.amount.startsWith("-") ? "" : "+"}${formatMoney(after.amount, after.unit)}`;
    case "reviews":
      return describeReviewChange(before, after);
    case "destinations":
      return describeDestinationChange(before, after);
    default:
      return undefined;
  }
}

function describeDestinationChange(before: DestinationState | undefined, after: DestinationState): string[] {
  const { name, merchant, pausedAt, circuit } = after;
  const scope = merchant === ALL_MERCHANTS ? "all merchants" : `merchant ${merchant}`;
  return [
    pausedAt !== (before?.pausedAt ?? null) &&
      `destination ${name} is ${pausedAt === null ? "resumed" : "paused"} for ${scope}`,
    before?.circuit?.open !== undefined && !circuit?.open && `the circuit of destination ${name} closes`,
  ].filter((sentence) => sentence !== false);
}

function describeEventChange(before: Event | undefined, { status }: Event): string | false {
  if (status === before?.status) return false;
  return status === "received" ? "the event is fetched from the provider again" : `the event becomes ${status}`;
}

function describePaymentChange(before: Payment | undefined, after: Payment): string[] {
  const name = `payment ${after.id} of ${describePayment(after)}`;
  return [
    after.status === "succeeded" && before?.status !== "succeeded" && `${name} is recorded as succeeded`,
    after.order !== null && after.order !== before?.order && `${name} pays order ${after.order}`,
    after.setAside === "dismissed" &&
      !before?.setAside &&
      `${name} is dismissed: nothing is delivered for it, ${after.status === "succeeded" ? "whatever the provider says later" : "unless the provider confirms it later"}`,
    after.details.erased === true &&
      before !== undefined &&
      !before.details.erased &&
      after.setAside !== "elsewhere" &&
      `the buyer's data is removed from ${name}`,
    after.dueAt !== null && (before?.dueAt ?? null) === null && `findOrder is called for ${name}`,
  ].filter((sentence) => sentence !== false);
}

function describeOrderChange(before: Order | undefined, after: Order): string | false {
  if (after.details.erased && !before?.details.erased) return `the data of order ${after.reference} is removed`;
  if (after.status === before?.status) return false;
  const expected = after.paymentId !== null && !before?.paymentId ? ` (it expected ${describeTerms(after.terms)})` : "";
  return `order ${after.reference} becomes ${after.status}${expected}`;
}

function describeTaskChange(before: Task | undefined, after: Task): string | false {
  const noun = after.type === "order.paid" ? "delivery" : `${after.type} message`;
  const name = `${noun} to ${after.destination}`;
  if (!before) return after.status === "pending" ? `one ${name}` : `the ${name} cannot be made`;
  if (after.status === before.status) return false;
  if (after.status === "done") return `the ${name} is marked done, and is not sent again`;
  if (after.status !== "pending") return `the ${name} becomes ${after.status}`;
  return `the ${name} is tried again${after.details.everInDoubt ? `; ${REPEAT_WARNING}` : ""}`;
}

function describeReviewChange(before: Review | undefined, after: Review): string | false {
  const { status, reason, detail, resolution } = after;
  if (status === "open") return !before && `a review opens, ${reason}: ${detail}`;
  return before !== undefined && `the ${reason} review ${resolution?.action ? "is resolved" : "closes"}`;
}
