import { NOT_LOADED, type UnitOfWork } from "./unit-of-work.js";

/** An event or a request. Every change to money is made by a command. */
export interface Command<Result = unknown> {
  /** Requests the rows that `apply` will probably read. Only an optimization; called again after each load. */
  prefetch?(uow: UnitOfWork): void;
  /** Pure, and may run more than once. If it throws, its changes are rolled back. */
  apply(uow: UnitOfWork): Result;
  /**
   * Adds rows as this process last wrote them, to avoid a load. `apply` must then save each of them, so that optimistic
   * locking fails the write, and the batch is reloaded, if any is stale.
   */
  preloadCachedRows?(uow: UnitOfWork): void;
  /**
   * Marks a delivery worker's command. No request waits for it, so it may join a batch after the first load. Claims run
   * last in their batch, so the rows that they cache are the rows that are written.
   */
  deliveryPhase?: "outcome" | "claim";
  trace?: string;
}

/** The `value` that a command returned, or the `error` that it threw. */
export class CommandResult {
  constructor(
    readonly ok: boolean,
    readonly value: unknown,
    readonly error?: unknown,
  ) {}
}

/**
 * Applies `commands` in order. A command that throws is rolled back without affecting the others. Returns undefined,
 * with all changes rolled back, if more rows must be loaded first.
 */
export function executeCommands(uow: UnitOfWork, commands: readonly Command[]): CommandResult[] | undefined {
  let isLoaded = true;
  const results = commands.map((command): CommandResult => {
    const savepoint = uow.createSavepoint();
    uow.trace = command.trace;
    try {
      return new CommandResult(true, command.apply(uow));
    } catch (error) {
      uow.rollbackToSavepoint(savepoint);
      if (error === NOT_LOADED) isLoaded = false;
      return new CommandResult(false, undefined, error);
    }
  });
  if (isLoaded) return results;
  uow.rollbackToSavepoint(0);
  return undefined;
}

/** Like `items.map`, but continues after `NOT_LOADED`, so that one round trip loads the rows of every item. */
export function mapWithBatchedLoads<Item, Result>(items: readonly Item[], apply: (item: Item) => Result): Result[] {
  let isLoaded = true;
  const results: Result[] = [];
  for (const item of items) {
    try {
      results.push(apply(item));
    } catch (error) {
      if (isLoaded && error !== NOT_LOADED) throw error;
      isLoaded = false;
    }
  }
  if (!isLoaded) throw NOT_LOADED;
  return results;
}

/** Combines `commands` into one atomic command. */
export function combineCommands<Result>(commands: readonly Command<Result>[]): Command<Result[]> {
  return {
    prefetch(uow) {
      for (const command of commands) command.prefetch?.(uow);
    },
    apply: (uow) => mapWithBatchedLoads(commands, (command) => command.apply(uow)),
  };
}

/** Returns a command with the same changes, whose result is passed through `convert`. */
export function mapResult<From, To>(command: Command<From>, convert: (result: From) => To): Command<To> {
  return { prefetch: command.prefetch, apply: (uow) => convert(command.apply(uow)) };
}

/** Returns a command with the same result, whose changes are rolled back. */
export function toDryRun<Result>(command: Command<Result>): Command<Result> {
  return {
    prefetch: (uow) => command.prefetch?.(uow),
    apply(uow) {
      const { exclusive } = uow;
      const savepoint = uow.createSavepoint();
      const result = command.apply(uow);
      uow.rollbackToSavepoint(savepoint);
      uow.exclusive = exclusive;
      return result;
    },
  };
}
