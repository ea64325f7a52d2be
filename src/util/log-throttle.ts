const INTERVAL_MS = 10_000;

/** Limits a recurring log line to one in ten seconds for each key, so that a flood or an outage cannot fill the log. */
export class LogThrottle {
  private readonly loggedAt = new WeakMap<object, number>();

  shouldLog(key: object, now: number): boolean {
    // The clock may have been set back.
    if (Math.abs(now - (this.loggedAt.get(key) ?? -Infinity)) < INTERVAL_MS) return false;
    this.loggedAt.set(key, now);
    return true;
  }
}
