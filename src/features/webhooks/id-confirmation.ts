// Caches which sources' listed ids equal those in their webhooks. Sweeps store that, and webhooks do not load it.
import type { Source } from "../../config/sources.js";

const confirmedSources = new WeakSet<Source>();

export function cacheIdConfirmation(source: Source, { idsConfirmedAt }: { idsConfirmedAt?: number }): void {
  if (idsConfirmedAt !== undefined) confirmedSources.add(source);
}

/** Confirmation is permanent, so a stale result can only be `true`, which costs a duplicate check. */
export const mayHaveUnconfirmedIds = (source: Source): boolean =>
  source.adapter.api?.listedIdsUnconfirmed === true && !confirmedSources.has(source);
