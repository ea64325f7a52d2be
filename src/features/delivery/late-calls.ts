import { setImmediate } from "node:timers/promises";
import type { AttemptOutcome } from "../../domain/tasks/attempt.js";

/** Tracks the handler calls of one destination that are still pending after their timeout, by task key. */
export class LateCalls {
  private readonly calls = new Map<string, Promise<AttemptOutcome>>();

  /** Resolves to the outcome of `call` if it settles at once, as a handler that obeys its signal does. */
  addCall(key: string, call: Promise<AttemptOutcome>): Promise<AttemptOutcome | undefined> {
    this.calls.set(key, call);
    void call.then(() => this.calls.get(key) === call && this.calls.delete(key));
    return Promise.race([call, setImmediate(undefined)]);
  }

  hasCall(key: string): boolean {
    return this.calls.has(key);
  }
}
