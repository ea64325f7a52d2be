import type { Clock } from "./clock.js";

export class TimeoutError extends Error {}

/** Creates its signal lazily: an `AbortController` costs more than the rest of a quick handler's call. */
export class Deadline {
  private controller: AbortController | undefined;
  private reason: Error | undefined;

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.reason) this.controller.abort(this.reason);
    return this.controller.signal;
  }

  abort(reason: Error): void {
    this.reason = reason;
    this.controller?.abort(reason);
  }
}

/** Stops waiting for `work` after `timeoutMs`, with a `TimeoutError`. */
export function withDeadline<T>(
  clock: Clock,
  timeoutMs: number,
  work: (deadline: Deadline) => T | Promise<T>,
): Promise<T> {
  const deadline = new Deadline();
  const { promise, resolve, reject } = Promise.withResolvers<T>();
  const cancelTimer = clock.after(timeoutMs, () => {
    const reason = new TimeoutError(`no answer within ${timeoutMs} ms`);
    reject(reason);
    deadline.abort(reason);
  });
  Promise.try(work, deadline).then(resolve, reject).then(cancelTimer);
  return promise;
}
