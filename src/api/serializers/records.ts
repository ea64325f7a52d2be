import type {
  Audit,
  Balance,
  Entry,
  Event,
  Offer,
  Order,
  Payment,
  Review,
  Task,
  Terms,
} from "../../domain/model/rows.js";
import { type Amount, formatAmount } from "../../domain/money/amount.js";
import { getReceivedAmount } from "../../domain/orders/register.js";
import { getDisputeState, getReversedAtProvider } from "../../domain/payments/reversal.js";
import { getTaskOrderReference } from "../../domain/tasks/task.js";
import { parseUserJson } from "../../util/json.js";
import { toIsoTime } from "../../util/time.js";
import type {
  AuditView,
  EntryView,
  EventView,
  OfferView,
  OrderView,
  PaymentFieldName,
  PaymentView,
  ReviewView,
  TaskView,
  TermsView,
  WalletView,
} from "../schemas/records.js";

const formatOptionalAmount = (amount: Amount | null | undefined, currency: string | null): string | null =>
  amount ? formatAmount(amount, currency) : null;

const getPaymentRef = ({ source, paymentId }: Review | Audit): ReviewView["payment"] =>
  source !== null && paymentId !== null ? { source, id: paymentId } : null;

export function serializePayment(payment: Payment): PaymentView & Record<PaymentFieldName, unknown> {
  const { source, id, aliases, status, currency, network, reference, providerKeys, order, reviews, txHash, via } =
    payment;
  const { customer = null, quantity, subscription, period } = payment.details;
  return {
    source,
    id,
    aliases,
    status,
    amount: formatOptionalAmount(payment.amount, currency),
    subtotal: formatOptionalAmount(payment.subtotal, currency),
    currency,
    network,
    reference,
    providerKeys,
    refunded: formatAmount(getReversedAtProvider(payment, "refund"), currency),
    disputed: formatAmount(getReversedAtProvider(payment, "dispute"), currency),
    dispute: getDisputeState(payment),
    order,
    setAside: payment.setAside === "elsewhere" ? null : payment.setAside,
    reviews,
    customer,
    quantity,
    subscription,
    period,
    txHash,
    via,
    paidAt: status === "succeeded" ? toIsoTime(payment.occurredAt) : null,
    createdAt: toIsoTime(payment.createdAt),
  };
}

export function serializeTask(task: Task): TaskView {
  const { key, type, destination, status, attempts, result } = task;
  return {
    key,
    type,
    destination,
    status,
    order: getTaskOrderReference(task),
    attempts,
    result,
    everInDoubt: task.details.everInDoubt ?? false,
    nextAttemptAt: status === "pending" ? toIsoTime(task.dueAt) : null,
    log: task.log.map(({ at, ms, outcome, detail = null }) => ({ at: toIsoTime(at), ms, outcome, detail })),
    createdAt: toIsoTime(task.createdAt),
  };
}

function serializeTerms({ currency, credit, ...terms }: Terms): TermsView {
  return {
    currency,
    amount: formatOptionalAmount(terms.amount, currency),
    minAmount: formatOptionalAmount(terms.minAmount, currency),
    maxAmount: formatOptionalAmount(terms.maxAmount, currency),
    network: terms.network ?? null,
    compare: terms.compare ?? "total",
    allowFree: terms.allowFree ?? false,
    data: terms.data === undefined ? null : parseUserJson(terms.data),
    credit: credit
      ? { ...credit, amount: formatOptionalAmount(credit.amount, credit.unit ?? currency) ?? undefined }
      : null,
    destinations: terms.destinations,
  };
}

export function serializeOrder(order: Order, payments: readonly Payment[], tasks: readonly Task[]): OrderView {
  const { merchant, reference, status, offer, terms } = order;
  return {
    merchant,
    reference,
    status,
    ...serializeTerms(terms),
    offer,
    received: formatAmount(getReceivedAmount(order, payments), terms.currency),
    payments: payments.map(serializePayment),
    tasks: tasks.map(serializeTask),
    expiresAt: toIsoTime(order.expiresAt),
    createdAt: toIsoTime(order.createdAt),
    paidAt: toIsoTime(order.paidAt),
    fulfilledAt: toIsoTime(order.fulfilledAt),
  };
}

export function serializeOffer({ merchant, id, source, providerKey, terms, origin, ...offer }: Offer): OfferView {
  const validity = { validFrom: toIsoTime(offer.validFrom), validUntil: toIsoTime(offer.validUntil) };
  const createdAt = toIsoTime(offer.createdAt);
  return { merchant, id, source, providerKey, ...serializeTerms(terms), ...validity, origin, createdAt };
}

export function serializeEvent({ source, key, type, status, paymentId, note, repeats, createdAt }: Event): EventView {
  return { source, key, type, status, payment: paymentId, note, repeats, receivedAt: toIsoTime(createdAt) };
}

export function serializeReview(review: Review): ReviewView {
  const { id, reason, status, detail, source, order, offer, task, event, resolution } = review;
  return {
    id,
    reason,
    status,
    detail,
    actions: status === "open" ? review.actions : [],
    source,
    payment: getPaymentRef(review),
    order,
    offer,
    task,
    event,
    resolution: resolution && { ...resolution, action: resolution.action ?? null, at: toIsoTime(resolution.at) },
    createdAt: toIsoTime(review.createdAt),
  };
}

export function serializeWallet(id: string, balances: readonly Balance[]): WalletView {
  return { id, balances: Object.fromEntries(balances.map(({ unit, amount }) => [unit, formatAmount(amount, unit)])) };
}

export function serializeEntry({ wallet, unit, amount, balance, cause, causeId, createdAt }: Entry): EntryView {
  return {
    wallet,
    unit,
    amount: formatAmount(amount, unit),
    balance: formatAmount(balance, unit),
    cause,
    order: cause === "debit" || cause === "opening" ? null : causeId,
    key: cause === "debit" ? causeId : null,
    createdAt: toIsoTime(createdAt),
  };
}

export function serializeAudit(audit: Audit): AuditView {
  const { id, actor, action, note, review, order, changes, createdAt } = audit;
  const payment = getPaymentRef(audit);
  return { id, actor, action, note, review, payment, order, changes, createdAt: toIsoTime(createdAt) };
}
