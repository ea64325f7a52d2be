// The steps that move a unit of work's rows between a store session and memory.
import { type Command, type CommandResult, executeCommands } from "../../domain/unit-of-work/command.js";
import type { Change, UnitOfWork } from "../../domain/unit-of-work/unit-of-work.js";
import type { Session } from "../../store/store.js";

/** Loads in one round trip the rows that `commands` expect to read and have not cached. */
export function prefetchRows(session: Session, uow: UnitOfWork, commands: readonly Command[]): Promise<void> {
  for (const command of commands) if (!command.preloadCachedRows || session.retry) command.prefetch?.(uow);
  return loadRequestedRows(session, uow);
}

/** Executes `commands`, and again after each load of rows that they turned out to need. */
export async function executeWithLoads(
  session: Session,
  uow: UnitOfWork,
  commands: readonly Command[],
  now: () => number,
): Promise<CommandResult[]> {
  if (!session.retry) for (const command of commands) command.preloadCachedRows?.(uow);
  for (;;) {
    uow.now = now();
    const results = executeCommands(uow, commands);
    if (results) return results;
    for (const command of commands) command.prefetch?.(uow);
    await loadRequestedRows(session, uow);
  }
}

export async function writeChanges(session: Session, uow: UnitOfWork): Promise<Change[]> {
  const changes = uow.getChanges();
  if (changes.length > 0)
    await session.write({ changes, increments: uow.getCounterIncrements(), now: uow.now, exclusive: uow.exclusive });
  return changes;
}

async function loadRequestedRows(session: Session, uow: UnitOfWork): Promise<void> {
  const requests = uow.takeLoadRequests();
  const rows = requests.length > 0 ? await session.load(requests) : [];
  for (const [index, request] of requests.entries()) uow.addLoadedRows(request, rows[index] ?? []);
}
