/** The time source, injected so that tests and simulations can control it. */
export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /**
   * Calls back once after `delayMs`. Returns a function that cancels the call. `pacing` marks a delay between calls
   * to a provider, which a test's clock may skip.
   */
  after(delayMs: number, callback: () => void, pacing?: boolean): () => void;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  },
};

/** Resolves after `delayMs`, or rejects as soon as `signal` aborts. */
export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal, pacing = false): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      cancel();
      reject(signal?.reason);
    };
    const cancel = clock.after(
      delayMs,
      () => {
        signal?.removeEventListener("abort", abort);
        resolve();
      },
      pacing,
    );
    signal?.addEventListener("abort", abort, { once: true });
  });
}
