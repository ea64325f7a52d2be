import type { Source } from "../../../config/sources.js";
import { getSource } from "../../../domain/model/config.js";
import type { Fact } from "../../../domain/model/fact.js";
import type { Payment } from "../../../domain/model/rows.js";
import { formatMoney } from "../../../domain/money/amount.js";
import { createPayment, mergeFact } from "../../../domain/payments/merge.js";
import { getSourceMismatch } from "../../../domain/payments/record.js";
import { getReversedAtProvider } from "../../../domain/payments/reversal.js";
import { isOurReference } from "../../../domain/payments/set-aside.js";
import type { AppContext } from "../../../engine/context.js";
import { queryReadableRows } from "../../../providers/shared/rows.js";
import { withDeadline } from "../../../util/deadline.js";
import { getErrorMessage } from "../../../util/log.js";

const MAX_REPORTED_PAYMENTS = 20;

export interface ProviderQuery {
  id?: string;
  reference?: string;
}

export interface ProviderView {
  source: string;
  status: "found" | "not_found" | "failed" | "cannot_ask";
  /** The cause of `failed` or `cannot_ask`, or why `not_found` is inconclusive. */
  detail: string | null;
  /** The provider's facts, merged as recording would merge them. They are not recorded. */
  payments: Payment[];
  /** The differences from the recorded payments. */
  differences: string[];
}

export async function fetchProviderView(
  context: AppContext,
  source: Source,
  query: ProviderQuery,
  recordedPayments: readonly Payment[],
  timeoutMs: number,
): Promise<ProviderView> {
  const emptyView = { source: source.name, payments: [], differences: [] };
  const { api } = source.adapter;
  const { id, reference } = query;
  const byId = id !== undefined && api?.byId?.bind(api, id, { reference: id === reference ? undefined : reference });
  const byReference = reference !== undefined && api?.byReference?.bind(api, reference);
  if (!byId && !byReference) {
    const detail = api
      ? `${source.provider.title} cannot be asked by ${id === undefined ? "reference. Ask with the payment's id" : "id"}.`
      : "The source is not set up to ask its provider.";
    return { ...emptyView, status: "cannot_ask", detail };
  }
  // Ambiguous text is tried as a reference first, since a lookup by id may have to scan the provider's whole list.
  const calls = id === reference ? [byReference, byId] : [byId || byReference];
  try {
    const payments = await withDeadline(context.settings.clock, timeoutMs, async ({ signal }) => {
      for (const call of calls) {
        const found = call ? mergeFacts(context, source, await queryReadableRows((onRow) => call(signal, onRow))) : [];
        if (found.length > 0) return found;
      }
      return [];
    });
    if (payments.length === 0 && calls.some((call) => !call)) {
      const detail = `${source.provider.title} could be asked only by ${byId ? "id" : "reference"}.`;
      return { ...emptyView, status: "not_found", detail };
    }
    const differences = payments.flatMap((remote) => listDifferences(remote, recordedPayments));
    return { ...emptyView, status: payments.length > 0 ? "found" : "not_found", detail: null, payments, differences };
  } catch (error) {
    return { ...emptyView, status: "failed", detail: getErrorMessage(error) };
  }
}

function mergeFacts(context: AppContext, { name }: Source, facts: Fact[]): Payment[] {
  const source = getSource(context.config, name);
  const now = context.now();
  const applyFact = (payment: Payment, fact: Fact): Payment => mergeFact(payment, fact, "sync", now);
  const sourceFacts = facts.filter((fact) => !getSourceMismatch(source, fact));
  return [...Map.groupBy(sourceFacts, ({ id }) => id)]
    .map(([id, paymentFacts]) => ({
      ...paymentFacts.reduce(applyFact, createPayment(source, id, "sync", now)),
      aliases: [...new Set(paymentFacts.flatMap(({ aliases = [] }) => aliases))],
    }))
    .filter(({ reference }) => reference === null || isOurReference(source, reference))
    .sort((a, b) => Number(b.status === "succeeded") - Number(a.status === "succeeded"))
    .slice(0, MAX_REPORTED_PAYMENTS);
}

function findRecordedPayment(remote: Payment, recordedPayments: readonly Payment[]): Payment | undefined {
  const sameSource = recordedPayments.filter(({ source }) => source === remote.source);
  return (
    sameSource.find(({ id, aliases }) => id === remote.id || aliases.includes(remote.id)) ??
    sameSource.find(({ id }) => remote.aliases.includes(id))
  );
}

const COMPARED_FIELDS: Record<string, (payment: Payment) => string | null> = {
  status: ({ status }) => status,
  amount: ({ amount, currency }) => amount && formatMoney(amount, currency),
  network: ({ network }) => network,
  reference: ({ reference }) => reference && JSON.stringify(reference),
  refunded: (payment) => formatMoney(getReversedAtProvider(payment, "refund"), payment.currency),
  disputed: (payment) => formatMoney(getReversedAtProvider(payment, "dispute"), payment.currency),
};

function listDifferences(remote: Payment, payments: readonly Payment[]): string[] {
  const recorded = findRecordedPayment(remote, payments);
  if (!recorded) return [`Payment ${remote.id} is ${remote.status} there, and not recorded here.`];
  return Object.entries(COMPARED_FIELDS).flatMap(([name, readField]) => {
    // A response that omits reversals does not imply that there are none.
    if (["refunded", "disputed"].includes(name) && remote.reversals.length === 0) return [];
    const [remoteValue, recordedValue] = [readField(remote), readField(recorded)];
    if (remoteValue === null || remoteValue === recordedValue) return [];
    return [`Payment ${remote.id}, ${name}: ${remoteValue} there, ${recordedValue ?? "none"} here.`];
  });
}
