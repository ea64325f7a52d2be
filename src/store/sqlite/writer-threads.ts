import { CHECKPOINT_PAGES } from "./connect.js";
import { type CheckpointResult, createStep, type Runner, type Step } from "./runner.js";
import { startThread, type Thread } from "./thread.js";

/** A smaller batch takes less time on the main thread than the round trip to a worker thread. */
const MIN_COMMAND_COUNT = 8;
/** A switch between connections invalidates the page cache, so the writer keeps all batches for this long. */
const WRITER_AFFINITY_MS = 200;
/** A few batches before the writer's automatic checkpoint. */
const EARLY_CHECKPOINT_PAGES = CHECKPOINT_PAGES - 500;

const READ_WAL_SIZE = createStep("read", "PRAGMA wal_checkpoint(NOOP)");
const CHECKPOINT = createStep("read", "PRAGMA wal_checkpoint(PASSIVE)");

/**
 * Under sustained load, one thread writes the batches. Another checkpoints the WAL shortly before the writer's
 * automatic checkpoint, which then blocks for only the last few pages.
 */
export class WriterThreads {
  private writer: Thread | undefined;
  private checkpointer: Thread | undefined;
  private checkpoint: Promise<unknown> | undefined;
  private lastLargeBatchAt = -Infinity;

  constructor(private readonly path: string) {}

  get isReady(): boolean {
    return this.writer?.run !== undefined;
  }

  /** Returns the writer thread's runner, or undefined if the batch should run on the main thread. */
  getWriter(commandCount: number): Runner | undefined {
    if (commandCount >= MIN_COMMAND_COUNT) {
      // Started by the second large batch in a row, so that one burst costs no thread.
      if (performance.now() - this.lastLargeBatchAt < WRITER_AFFINITY_MS) this.writer ??= startThread(this.path);
      this.lastLargeBatchAt = performance.now();
    }
    const run = performance.now() - this.lastLargeBatchAt < WRITER_AFFINITY_MS ? this.writer?.run : undefined;
    return run && ((steps) => this.runAndMonitorWal(run, steps));
  }

  async close(): Promise<void> {
    await this.checkpoint;
    await this.checkpointer?.close();
    await this.writer?.close();
  }

  private async runAndMonitorWal(run: Runner, steps: Step[]): Promise<unknown[][][]> {
    const [walSize, ...results] = await run([READ_WAL_SIZE, ...steps]);
    const [[, pageCount, checkpointedCount]] = walSize as [CheckpointResult];
    // Once for each WAL cycle: the WAL restarts only after the writer has checkpointed the remaining pages.
    if (pageCount >= EARLY_CHECKPOINT_PAGES && checkpointedCount === 0) this.checkpoint ??= this.runCheckpoint();
    return results;
  }

  /** An error is ignored: the writer's own checkpoint copies the remaining pages, and reports the same error. */
  private async runCheckpoint(): Promise<void> {
    this.checkpointer ??= startThread(this.path);
    await Promise.allSettled([this.checkpointer.run?.([CHECKPOINT])]);
    this.checkpoint = undefined;
  }
}
