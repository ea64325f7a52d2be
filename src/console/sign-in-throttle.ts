import type { Settings } from "../api/index.js";
import { sleep } from "../util/clock.js";
import { Mutex } from "../util/mutex.js";
import { SlidingWindow } from "../util/rate-limiter.js";
import { MINUTE_MS } from "../util/time.js";

const MAX_FAILURES_PER_MINUTE = 10;
const THROTTLED_DELAY_MS = 2000;
const MAX_QUEUE_LENGTH = 5;

/** Serializes and delays attempts after too many failures. It is global: behind a proxy, clients share one address. */
export class SignInThrottle {
  private readonly failures = new SlidingWindow(MAX_FAILURES_PER_MINUTE, MINUTE_MS);
  private readonly mutex = new Mutex();
  private queueLength = 0;

  constructor(private readonly settings: Pick<Settings, "clock" | "log">) {}

  /**
   * A valid key is delayed and shed like an invalid one, or the response time would reveal which it is. An unthrottled
   * failure is recorded before any `await`, so a concurrent burst cannot exceed the limit.
   */
  async checkAttempt(isValidKey: boolean): Promise<"valid" | "invalid" | "invalid_throttled" | "queue_full"> {
    const { clock, log } = this.settings;
    const wasThrottled = this.isThrottled();
    if (wasThrottled) {
      if (this.queueLength === MAX_QUEUE_LENGTH) return "queue_full";
      this.queueLength++;
      await this.mutex.runExclusive(() => sleep(clock, THROTTLED_DELAY_MS, undefined, true));
      this.queueLength--;
    }
    if (isValidKey) return "valid";
    this.failures.recordEvent(clock.now());
    if (!wasThrottled && this.isThrottled()) log.warn({}, "too many wrong keys; throttling the console's sign-in");
    return wasThrottled ? "invalid_throttled" : "invalid";
  }

  private isThrottled(): boolean {
    const now = this.settings.clock.now();
    return this.failures.getAvailableAt(now) > now;
  }
}
