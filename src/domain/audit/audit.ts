import type { Audit } from "../model/rows.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";
import { describeChanges } from "./describe-changes.js";

export interface Operator {
  actor: string;
  note: string;
}

type AuditScope = Pick<Audit, "merchant" | "action"> &
  Partial<Pick<Audit, "review" | "source" | "paymentId" | "order">>;

/** Writes the changes since `savepoint` to the audit trail, and returns their descriptions. */
export function recordAudit(uow: UnitOfWork, savepoint: number, operator: Operator, about: AuditScope): string[] {
  const changes = describeChanges(uow.getChanges(savepoint));
  uow.saveRow("audits", {
    id: `aud_${uow.config.newId()}`,
    actor: operator.actor,
    note: operator.note,
    review: null,
    source: null,
    paymentId: null,
    order: null,
    changes,
    createdAt: uow.now,
    lockVersion: 0,
    ...about,
  });
  return changes;
}
