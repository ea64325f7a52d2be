import type { AppContext } from "../../../engine/context.js";
import { countSourceBacklog } from "../../../store/queries/source-backlog.js";
import { type Check, createFinding, createNote } from "./check.js";

/** A source that the configuration no longer lists is a finding while any of its money is unresolved. */
export async function checkRemovedSources({ store, config }: AppContext): Promise<Check[]> {
  const checks: Check[] = [];
  for (const source of config.sources.values().filter(({ removed }) => removed)) {
    const { openReviews, waitingPayments, unfinishedEvents } = await countSourceBacklog(store, source);
    const name = `sources.${source.name}`;
    const detail = `It is no longer configured. Open reviews: ${openReviews}. Payments waiting for findOrder: ${waitingPayments}. Unfinished events: ${unfinishedEvents}.`;
    if (openReviews + waitingPayments + unfinishedEvents > 0)
      checks.push(createFinding(name, `${detail} See: paidonce reviews list --merchant ${source.merchant}`));
    else checks.push(createNote(name, "It is no longer configured. Its records are kept, and none is unresolved."));
  }
  return checks;
}
