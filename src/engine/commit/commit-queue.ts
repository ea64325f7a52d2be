import type { Command } from "../../domain/unit-of-work/command.js";
import { PaidOnceError } from "../../util/errors.js";

const MAX_BATCH_SIZE = 512;
const MAX_BATCH_BYTES = 4 * 1024 * 1024;
const MAX_QUEUE_SIZE = 4096;
const MAX_QUEUE_BYTES = 32 * 1024 * 1024;
/** An older webhook's sender is about to time out, so storing it would only delay newer ones. */
const MAX_WEBHOOK_WAIT_MS = 4000;

export class QueuedCommand {
  readonly queuedAt = performance.now();

  constructor(
    readonly command: Command,
    /** The size of a webhook's body, and 0 for any other command. */
    readonly bodyBytes: number,
    readonly resolve: (value: never) => void,
    readonly reject: (error: unknown) => void,
  ) {}

  get isWebhook(): boolean {
    return this.bodyBytes > 0;
  }
}

export const createOverloadError = (): PaidOnceError =>
  new PaidOnceError("unavailable", "Too many webhooks are waiting to be stored.");

/** The commands that wait for a commit, with the limits that apply backpressure. */
export class CommitQueue {
  private entries: QueuedCommand[] = [];
  private totalBytes = 0;

  get length(): number {
    return this.entries.length;
  }

  get hasWebhooks(): boolean {
    return this.totalBytes > 0;
  }

  get isFull(): boolean {
    return this.entries.length >= MAX_QUEUE_SIZE || this.totalBytes >= MAX_QUEUE_BYTES;
  }

  enqueue(entry: QueuedCommand): void {
    this.entries.push(entry);
    this.totalBytes += entry.bodyBytes;
  }

  /** Removes the next batch, which has at most `maxFraction` of the queued webhooks' bytes. */
  takeBatch(maxFraction: number): QueuedCommand[] {
    this.shedLoad();
    const fractionBytes = maxFraction < 1 && this.hasWebhooks ? this.totalBytes * maxFraction : Infinity;
    let remainingBytes = Math.min(fractionBytes, MAX_BATCH_BYTES);
    let size = 0;
    for (const { bodyBytes } of this.entries) {
      this.totalBytes -= bodyBytes;
      remainingBytes -= bodyBytes;
      if (++size === MAX_BATCH_SIZE || remainingBytes <= 0) break;
    }
    return this.entries.splice(0, size);
  }

  /** Removes the claims and outcomes that fit into a batch of `batchSize` commands. */
  takeDeliveryCommands(batchSize: number): QueuedCommand[] {
    const taken: QueuedCommand[] = [];
    this.entries = this.entries.filter((entry) => {
      const fits = entry.command.deliveryPhase !== undefined && batchSize + taken.length < MAX_BATCH_SIZE;
      if (fits) taken.push(entry);
      return !fits;
    });
    return taken;
  }

  /** Rejects the webhooks that have waited too long, while more than one batch is queued. */
  private shedLoad(): void {
    const cutoff = performance.now() - MAX_WEBHOOK_WAIT_MS;
    let excessCount = this.entries.length - MAX_BATCH_SIZE;
    if (excessCount <= 0 || (this.entries[0] as QueuedCommand).queuedAt >= cutoff) return;
    const error = createOverloadError();
    this.entries = this.entries.filter(({ bodyBytes, queuedAt, reject }) => {
      if (bodyBytes === 0 || queuedAt >= cutoff || excessCount-- <= 0) return true;
      this.totalBytes -= bodyBytes;
      reject(error);
      return false;
    });
  }
}
