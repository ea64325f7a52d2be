import type { Fact } from "../../domain/model/fact.js";
import { recordFacts } from "../../domain/payments/record.js";
import type { RowListener } from "../../providers/provider.js";
import { PaidOnceError } from "../../util/errors.js";
import { holdUntraceableFacts } from "./listed-ids.js";
import { hasUnconfirmedIds } from "./state.js";
import type { SweepRun } from "./sweep-run.js";

/** Facts per transaction. A lookup's page, or a row that a provider expands, may have many more. */
const BATCH_SIZE = 200;

/** A fact that the domain rejects is reported to `onRow`, and the others are recorded. */
export async function recordListedFacts(
  run: SweepRun,
  facts: readonly Fact[],
  skipBeforeCutover: boolean,
  onRow: RowListener,
): Promise<void> {
  const { context, source, api, signal, findings } = run;

  async function commitFacts(batch: readonly Fact[]): Promise<void> {
    try {
      const recorded = await run.execute(recordFacts(source.name, batch, "sweep", skipBeforeCutover));
      findings.add(recorded);
      const isHeld = recorded.some(({ payment }) => payment?.details.unclear !== undefined);
      if (isHeld && hasUnconfirmedIds(api, run.getState())) await run.saveState({ heldForIds: true });
    } catch (error) {
      if (!(error instanceof PaidOnceError && error.code === "invalid")) throw error;
      // One rejected fact rolls back its whole batch.
      if (batch.length > 1) for (const fact of batch) await commitFacts([fact]);
      else onRow({ kind: "payment", id: batch[0]?.id, row: batch[0], error: error.message });
    }
  }

  for (let start = 0; start < facts.length; start += BATCH_SIZE) {
    signal.throwIfAborted();
    const batch = facts.slice(start, start + BATCH_SIZE);
    const needsHold = hasUnconfirmedIds(api, run.getState());
    await commitFacts(needsHold ? await holdUntraceableFacts(context, source, batch) : batch);
  }
}
