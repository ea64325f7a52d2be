import type { Clock } from "../../util/clock.js";

/** Providers allow five to fifteen seconds, and a webhook may also have to wait for the batches ahead of it. */
export const MAX_WEBHOOK_BLOCK_MS = 1000;

/** Fails a transactional handler that holds SQLite's only write lock while a webhook waits for that lock. */
export class HandlerPreemption {
  /** Starts the timer of the running handler. Undefined if none runs, or its timer has started. */
  private startTimer: (() => void) | undefined;

  constructor(private readonly clock: Clock) {}

  /** Settles as `callHandler` does, or rejects once a webhook has waited for it for `MAX_WEBHOOK_BLOCK_MS`. */
  async runHandler<T>(callHandler: () => Promise<T>, isWebhookWaiting: boolean, signal: AbortSignal): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    let cancelTimer: (() => void) | undefined;
    const startTimer = (): void => {
      this.startTimer = undefined;
      // After its timeout the handler no longer holds the lock, though it may never return.
      if (signal.aborted) return;
      cancelTimer = this.clock.after(MAX_WEBHOOK_BLOCK_MS, () =>
        reject(
          new Error(`The handler was rolled back, because it kept webhooks waiting for ${MAX_WEBHOOK_BLOCK_MS} ms.`),
        ),
      );
    };
    this.startTimer = startTimer;
    if (isWebhookWaiting) startTimer();
    callHandler().then(resolve, reject);
    try {
      return await promise;
    } finally {
      cancelTimer?.();
      if (this.startTimer === startTimer) this.startTimer = undefined;
    }
  }

  notifyWebhookWaiting(): void {
    this.startTimer?.();
  }
}
