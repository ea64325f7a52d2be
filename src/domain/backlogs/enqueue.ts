// An offer or order can release any number of held payments. A few are matched in the same transaction; more are
// queued as a `Backlog` in that transaction, and matched a page at a time by `drainBacklogs`.

import { createCompoundKey } from "../../util/keys.js";
import type { Backlog } from "../model/backlog.js";
import type { UnitOfWork } from "../unit-of-work/unit-of-work.js";

type BacklogTarget = Pick<Backlog, "merchant" | "kind" | "source" | "value">;

/** Queues a backlog, or restarts it from its first page. */
export function enqueueBacklog(uow: UnitOfWork, target: BacklogTarget): Backlog {
  const key = createCompoundKey(target.kind, target.source ?? "", target.value);
  const lockVersion = uow.findRow("backlog", target.merchant, key)?.lockVersion ?? 0;
  return uow.saveRow("backlogs", { ...target, key, generation: uow.config.newId(), cursor: null, lockVersion });
}
