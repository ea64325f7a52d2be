import type { Attempt, Audit, Entry, Event, Order, Payment, Review, Task, Via } from "../../../domain/model/rows.js";
import { formatMoney } from "../../../domain/money/amount.js";
import { describePayment, describeTerms } from "../../../domain/orders/terms.js";
import type { Rejection } from "../../../store/queries/rejections.js";
import { describeRejection, formatTimes, joinSentences, quoteText } from "../format.js";
import type { Purchase } from "./purchase.js";

export const TIMELINE_KINDS = ["order", "payment", "event", "rejection", "task", "entry", "review", "audit"] as const;

export interface TimelineItem {
  at: number;
  kind: (typeof TIMELINE_KINDS)[number];
  text: string;
}

const MAX_REJECTIONS = 10;

const VIA_DESCRIPTIONS: Record<Via, string> = {
  webhook: "by webhook",
  sweep: "by recovery",
  sync: "by sync",
  import: "by import",
  operator: "by an operator",
};

const OUTCOME_DESCRIPTIONS: Record<Attempt["outcome"], string> = {
  done: "was done",
  not_done: "was not done",
  refused: "was refused",
  in_doubt: "ended in doubt",
};

/** Oldest first. Rows of one transaction share a timestamp, so the stable sort keeps the causal order listed here. */
export function buildTimeline(purchase: Purchase, rejections: readonly Rejection[] = []): TimelineItem[] {
  const { order, payments, events, tasks, entries, reviews, audits } = purchase;
  const toItems = (kind: TimelineItem["kind"], lines: Line[]): TimelineItem[] =>
    lines.map(([at, text]) => ({ at, kind, text: joinSentences(text) }));
  const [taskReviews, paymentReviews] = [reviews.filter(({ task }) => task), reviews.filter(({ task }) => !task)];
  return [
    ...toItems("order", order?.offer === null ? [describeRegistration(order)] : []),
    ...toItems("payment", payments.flatMap(describeProviderPayment)),
    ...toItems("rejection", rejections.slice(0, MAX_REJECTIONS).map(toRejectionLine)),
    ...toItems("event", events.map(describeEvent)),
    ...toItems("payment", payments.map(describeRecording)),
    ...toItems("review", paymentReviews.flatMap(describeReview)),
    ...toItems("audit", audits.map(describeAudit)),
    ...toItems("order", order ? describeAllocation(order) : []),
    ...toItems("entry", entries.map(describeEntry)),
    ...toItems("task", tasks.flatMap(describeTask)),
    ...toItems("review", taskReviews.flatMap(describeReview)),
    ...toItems("order", order?.fulfilledAt ? [[order.fulfilledAt, "The order is fulfilled"]] : []),
    ...toItems("payment", payments.flatMap(describeReversals)),
  ].sort((a, b) => a.at - b.at);
}

type Line = [at: number, text: string];

const toRejectionLine = (rejection: Rejection): Line => [rejection.lastAt, describeRejection(rejection)];

function describeRegistration({ createdAt, reference, terms }: Order): Line {
  return [createdAt, `Order ${quoteText(reference)} was registered for ${describeTerms(terms)}`];
}

function describeAllocation({ paidAt, reference, paymentId, offer }: Order): Line[] {
  const offerText = offer === null ? "" : `, made from offer ${quoteText(offer)}`;
  return paidAt === null ? [] : [[paidAt, `Payment ${paymentId} paid order ${quoteText(reference)}${offerText}`]];
}

function describeProviderPayment(payment: Payment): Line[] {
  if (payment.status !== "succeeded" || payment.dated !== "provider") return [];
  return [[payment.occurredAt, `The buyer paid ${describePayment(payment)}, by ${payment.source}'s clock`]];
}

function describeRecording(payment: Payment): Line {
  const { createdAt, id, status, via } = payment;
  const state = `It is ${status}, for ${describePayment(payment)}, as reported ${VIA_DESCRIPTIONS[via]}`;
  return [createdAt, `Payment ${id} was recorded. ${state}`];
}

/** A reversal without a timestamp appears only through its event, entry or task. */
function describeReversals({ id, reversals, amount: paymentAmount, currency }: Payment): Line[] {
  return reversals.flatMap(({ at, kind, state, amount, id: reversalId }): Line[] => {
    const subject = `${reversalId === undefined ? `The ${kind}s so far` : `A ${kind}`} of payment ${id}`;
    return at === undefined ? [] : [[at, `${subject}: ${formatMoney(amount ?? paymentAmount, currency)}, ${state}`]];
  });
}

function describeEvent({ createdAt, source, type, repeats, status, note }: Event): Line {
  const fetchText = (status === "received" || status === "processing") && "The provider is being asked about it";
  const repeatText = repeats > 0 && `It was repeated ${formatTimes(repeats)}`;
  return [createdAt, joinSentences(`${source} sent ${type || "an event"}`, repeatText, fetchText, note)];
}

function describeEntry({ createdAt, wallet, amount, balance, unit, cause }: Entry): Line {
  const [change, newBalance] = [amount, balance].map((value) => formatMoney(value, unit));
  return [createdAt, `Wallet ${quoteText(wallet)} changed by ${change} (${cause}), to ${newBalance}`];
}

function describeTask({ createdAt, type, destination, log, result }: Task): Line[] {
  const name = `${type} to ${destination}`;
  const attempts = log.map(({ at, ms, outcome, detail }): Line => {
    const resultText = outcome === "done" && result !== null && `Result: ${quoteText(result)}`;
    return [at, joinSentences(`${name} ${OUTCOME_DESCRIPTIONS[outcome]} after ${ms} ms`, detail, resultText)];
  });
  return [[createdAt, `${name} was queued`], ...attempts];
}

/** An operator's resolution appears as an audit record. */
function describeReview({ createdAt, id, reason, detail, resolution }: Review): Line[] {
  const opened: Line = [createdAt, `Review ${id} opened as ${reason}: ${detail}`];
  if (!resolution || resolution.action) return [opened];
  return [opened, [resolution.at, `Review ${id} was closed automatically`]];
}

function describeAudit({ createdAt, actor, action, note, review }: Audit): Line {
  const target = review ? ` for review ${review}` : "";
  return [createdAt, `${actor} chose ${action}${target}${note && `: ${quoteText(note)}`}`];
}
