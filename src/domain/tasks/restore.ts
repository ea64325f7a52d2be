// Decides which deliveries may already have been made by a database that was restored, copied or lost.

import { DAY_MS } from "../../util/time.js";
import { type Operator, recordAudit } from "../audit/audit.js";
import { type DomainConfig, findDestination, getSource, type Restore } from "../model/config.js";
import type { Order, Payment, Task } from "../model/rows.js";
import type { Command } from "../unit-of-work/command.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";

export function isInRestoreMode({ restore }: Pick<DomainConfig, "restore">, now: number): boolean {
  return restore !== undefined && now < restore.finishedAt;
}

/** Whether sweeps have recorded every payment that a source of `merchant` received before the restore. */
function isLostPeriodSwept({ sources }: DomainConfig, { restoredAt }: Restore, merchant: string): boolean {
  return sources
    .values()
    .every((source) => source.merchant !== merchant || source.removed || (source.sweptUntil ?? 0) >= restoredAt);
}

/**
 * Returns the earliest time at which `order` can have been delivered for `payment`, by this database or by the one that
 * it was restored from. A task whose origin time is not after the restore starts in doubt.
 */
export function getOriginTime({ config, now }: UnitOfWork, order: Order, payment: Payment): number {
  const { restore } = config;
  // Without a provider's time, a payment that was found by a lookup may be as old as its order.
  const paidAt = payment.dated === "unknown" ? Math.min(payment.occurredAt, order.createdAt) : payment.occurredAt;
  if (!restore || !isInRestoreMode(config, now)) return paidAt;
  const mayBeResent = payment.dated !== "provider";
  // The order's first payment may be among the lost ones.
  const mayBeSecondPayment = order.offer === null && !isLostPeriodSwept(config, restore, order.merchant);
  // A copy that runs beside the original receives no webhooks.
  const mayBeCopy =
    payment.via === "sweep" && (getSource(config, payment.source).lastWebhookAt ?? 0) <= restore.restoredAt;
  return mayBeResent || mayBeSecondPayment || mayBeCopy
    ? Math.min(paidAt, restore.lostSince, restore.restoredAt)
    : paidAt;
}

const isTransactional = (config: DomainConfig, { merchant, destination }: Task): boolean =>
  findDestination(config, merchant, destination)?.guarantee === "transactional";

/** Whether a restore may have lost the record that `task` was delivered, while its effect remains. */
export function predatesRestore({ config }: UnitOfWork, task: Task): boolean {
  const { restore } = config;
  // A repeated alert is harmless, and the one about the restore must be delivered.
  if (!restore || task.type === "alert") return false;
  // A forwarded event has no time of its own, so any that arrives in restore mode may be a resent one.
  const doubtUntil = task.type === "event.other" ? restore.finishedAt - 1 : restore.restoredAt;
  if (task.details.originAt > doubtUntil) return false;
  // The effect of a transactional handler is lost with the same restore, unless only our schema was restored.
  return !isTransactional(config, task) || restore.reason === "schema_dump";
}

/** Called for each claim. Each restore puts a task in doubt once, so that an operator's retry is delivered. */
export function markInDoubtAfterRestore(uow: UnitOfWork, task: Task): Task {
  const { originAt, restoreSeen, doubtSince = Infinity } = task.details;
  const restoredAt = uow.config.restore?.restoredAt;
  if (restoreSeen === restoredAt || !predatesRestore(uow, task)) return task;
  const details = {
    ...task.details,
    restoreSeen: Number.isFinite(restoredAt) ? restoredAt : undefined,
    everInDoubt: true as const,
    doubtSince: Math.min(doubtSince, originAt),
  };
  return { ...task, details };
}

/**
 * Called for each new task of an order. A payment that only a sweep found and that is older than the database may have
 * been delivered by a lost database, unless this is a switch-over, for which the served payments were imported.
 */
export function markInDoubtIfOlderThanDatabase({ config }: UnitOfWork, task: Task, payment: Payment): Task {
  const { databaseCreatedAt: createdAt } = config;
  if (payment.via !== "sweep" || createdAt === undefined) return task;
  const { since, servedImported } = getSource(config, payment.source);
  const paidAt = payment.dated === "provider" ? payment.occurredAt : since;
  // Providers' timestamps have a resolution of one second. A payment before `since` is delivered only after an operator
  // accepts `before_cutover`.
  if (paidAt >= createdAt - (createdAt % 1000) || paidAt < since) return task;
  if (servedImported && createdAt - since <= DAY_MS) return task;
  if (isTransactional(config, task) && config.sharesStorageWithApp) return task;
  return { ...task, details: { ...task.details, everInDoubt: true, doubtSince: paidAt } };
}

/** Explains why a task that has had no attempt is in doubt. */
export function describeInitialDoubt(uow: UnitOfWork, task: Task): string {
  return predatesRestore(uow, task)
    ? "It may have been delivered before the database was restored or copied"
    : "Its payment is older than the database, so an earlier database or system may have delivered it";
}

export function auditRestoreFinish(merchants: readonly string[], operator: Operator): Command<void> {
  return {
    apply(uow) {
      for (const merchant of merchants)
        recordAudit(uow, uow.createSavepoint(), operator, { merchant, action: "restore_finish" });
    },
  };
}
