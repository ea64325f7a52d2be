/** Reads the system's monotonic clock, so values from different processes are comparable. */
export const getMonotonicMs = (): number => Number(process.hrtime.bigint()) / 1e6;

/** Rejects if `promise` is still pending after `timeoutMs`, so that a lost payment fails the run and does not hang it. */
export async function withTimeout<T>(timeoutMs: number, description: string, promise: Promise<T>): Promise<T> {
  const timeout = Promise.withResolvers<never>();
  const message = `${description} timed out after ${Math.round(timeoutMs / 1000)} s.`;
  using _timer = setTimeout(() => timeout.reject(new Error(message)), timeoutMs);
  return await Promise.race([promise, timeout.promise]);
}

/** Runs `operation` `runCount` times in sequence, and returns each duration in milliseconds. */
export async function measureDurationsMs(runCount: number, operation: () => unknown): Promise<number[]> {
  const durationsMs = [];
  while (durationsMs.length < runCount) {
    const startMs = getMonotonicMs();
    await operation();
    durationsMs.push(getMonotonicMs() - startMs);
  }
  return durationsMs;
}
