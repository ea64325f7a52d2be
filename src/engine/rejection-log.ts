import { type Rejection, saveRejection } from "../store/queries/rejections.js";
import type { Store } from "../store/store.js";
import type { Clock } from "../util/clock.js";
import type { Logger } from "../util/log.js";

const FLUSH_INTERVAL_MS = 10_000;

interface Aggregate {
  /** The rejections since the last write. */
  unsaved?: Rejection;
  cancel(): void;
}

/** Records rejected webhooks. A flood is aggregated into one write and one log line for each reason every ten seconds. */
export class RejectionLog {
  private readonly aggregates = new Map<string, Aggregate>();

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {}

  /** The first of a burst is on disk when this resolves. */
  async add(source: string, reason: string, skewSeconds: number | null = null): Promise<void> {
    const name = `${source} ${reason}`;
    const aggregate = this.aggregates.get(name);
    const lastAt = this.clock.now();
    const count = (aggregate?.unsaved?.count ?? 0) + 1;
    const rejection = { source, reason, minute: lastAt - (lastAt % 60_000), count, lastAt, skewSeconds };
    if (aggregate) aggregate.unsaved = rejection;
    else await this.saveAndAggregate(name, rejection);
  }

  async close(): Promise<void> {
    const aggregates = [...this.aggregates.values()];
    this.aggregates.clear();
    for (const { cancel } of aggregates) cancel();
    for (const { unsaved } of aggregates) if (unsaved) await this.save(unsaved);
  }

  private saveAndAggregate(name: string, rejection: Rejection): Promise<void> {
    const aggregate: Aggregate = {
      cancel: this.clock.after(FLUSH_INTERVAL_MS, () => {
        this.aggregates.delete(name);
        if (aggregate.unsaved) void this.saveAndAggregate(name, aggregate.unsaved);
      }),
    };
    this.aggregates.set(name, aggregate);
    return this.save(rejection);
  }

  private async save(rejection: Rejection): Promise<void> {
    const { source, reason, count, skewSeconds } = rejection;
    const next = "`paidonce doctor` names the likely cause";
    this.log.warn({ source, reason, count, skewSeconds: skewSeconds ?? undefined, next }, "webhook rejected");
    // If the database is down, only the log line remains.
    await saveRejection(this.store, rejection).catch(() => {});
  }
}
