// A row of a provider's API that cannot be parsed is stored as an event in error, so that it opens one review.

import { getSource } from "../model/config.js";
import { findPaymentById } from "../payments/identity.js";
import { eraseBodyIfBuyerErased } from "../privacy/erase.js";
import { closeReviews, getEventSubject, openReview } from "../reviews/review.js";
import { type Command, mapWithBatchedLoads } from "../unit-of-work/command.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { createEvent } from "./create-event.js";
import { getEventKeyPrefix } from "./event-key.js";

export interface ListedRow {
  kind: string;
  id: string;
  /** Absent if the row was parsed and its facts are recorded. */
  failure?: { detail: string; body: Uint8Array };
}

const getEventKey = ({ kind, id }: ListedRow): string => `${getEventKeyPrefix(id)}listed:${kind}`;

/** Opens a review for each row that is newly unreadable, and closes that of each row that has become readable. */
export function updateRowReviews(sourceName: string, rows: readonly ListedRow[]): Command<void> {
  return {
    prefetch(uow) {
      for (const row of rows) uow.prefetchRows("event", sourceName, getEventKey(row));
    },
    apply: (uow) => void mapWithBatchedLoads(rows, (row) => updateRowReview(uow, sourceName, row)),
  };
}

function updateRowReview(uow: UnitOfWork, source: string, row: ListedRow): void {
  const sourceConfig = getSource(uow.config, source);
  const { merchant } = sourceConfig;
  const key = getEventKey(row);
  const subject = getEventSubject({ source, key });
  const existing = uow.findRow("event", source, key);
  const { failure } = row;
  // A dismissal leaves the event in error, so the same row does not open a second review.
  if (existing?.status === "error") {
    if (failure) return;
    closeReviews(uow, merchant, subject);
    uow.saveRow("events", { ...existing, status: "completed", note: null });
    return;
  }
  if (!failure) return;
  const paymentId = findPaymentById(uow, source, row.id)?.id ?? null;
  // `reprocess` is not offered, because the row is not a webhook body. The next sweep parses it again.
  const target = { merchant, subject, source, event: key, paymentId };
  openReview(uow, target, { reason: "unreadable_event", detail: failure.detail });
  const created = createEvent(sourceConfig, { key, body: failure.body, signed: null }, uow.now);
  const event = existing ?? { ...created, type: `listed.${row.kind}`, paymentId };
  eraseBodyIfBuyerErased(uow, uow.saveRow("events", { ...event, status: "error", note: failure.detail }));
}
