import type { Fact, ReversalFact } from "../../domain/model/fact.js";
import { type Amount, isLess, sumAmounts, ZERO } from "../../domain/money/amount.js";

const MAX_QUOTED_LENGTH = 60;

export const quoteStatus = (status: string): string => JSON.stringify(status.slice(0, MAX_QUOTED_LENGTH));

/** Maps a provider's payment status through `statusMap`. Providers add statuses, so any other is `unclear`. */
export function createStatusReader(
  title: string,
  statusMap: Record<string, Fact["status"]>,
): (status: string) => Pick<Fact, "status" | "note"> {
  return (status) =>
    Object.hasOwn(statusMap, status)
      ? { status: statusMap[status] }
      : { status: "unclear", note: `${title} gives the unknown status ${quoteStatus(status)}.` };
}

/** Returns the running `total` of `kind` as a reversal, only if it exceeds the sum of the `itemized` reversals. */
export function getUnlistedTotal(
  kind: ReversalFact["kind"],
  total: Amount,
  itemized: readonly ReversalFact[],
  at: number | undefined,
): ReversalFact[] {
  const itemizedTotal = sumAmounts(itemized.map(({ amount = ZERO }) => amount));
  return isLess(itemizedTotal, total) ? [{ kind, amount: total, state: "taken", at }] : [];
}
