import { setImmediate } from "node:timers/promises";

/** About 10 ms of work. */
const GROUP_SIZE = 96;
/** With more groups waiting, requests are admitted at once, so that a client that pipelines them cannot fill the memory. */
const MAX_GROUPS = 32;

/**
 * Admits webhooks in groups, one group for each turn of the event loop. A group shares one promise, so all its requests
 * are verified and then all are parsed, which keeps each step in the CPU's caches. Small groups keep turns short in a
 * flood, where a commit, which takes several turns, would otherwise starve.
 */
export class AdmissionLimiter {
  private lastGroup: Promise<void> = Promise.resolve();
  private groupCount = 0;
  /** The remaining capacity of `lastGroup`. */
  private freeCount = 0;

  waitForAdmission(): Promise<void> | undefined {
    if (this.freeCount === 0) {
      if (this.groupCount === MAX_GROUPS) return undefined;
      this.groupCount++;
      this.freeCount = GROUP_SIZE;
      this.lastGroup = this.lastGroup.then(async () => {
        await setImmediate();
        if (--this.groupCount === 0) this.freeCount = 0;
      });
    }
    this.freeCount--;
    return this.lastGroup;
  }
}
