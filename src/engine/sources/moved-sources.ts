import type { Source } from "../../config/sources.js";
import { hasMerchantRecords } from "../../store/queries/merchants.js";
import type { StoredSource } from "../../store/queries/sources.js";
import type { Store } from "../../store/store.js";
import { createFieldError } from "../../validation/parse-input.js";

/**
 * A merchant is known by its sources, removed ones included. Throws if `sources` would move a merchant's last one to
 * another merchant, which would make its records unreachable. `default` is always reachable by name.
 */
export async function checkMovedSources(
  store: Store,
  sources: readonly Source[],
  stored: readonly StoredSource[],
): Promise<void> {
  const merchantBySource = new Map([...stored, ...sources].map(({ name, merchant }) => [name, merchant]));
  const remaining = new Set(["default", ...merchantBySource.values()]);
  for (const { name, merchant } of stored) {
    if (remaining.has(merchant) || !(await hasMerchantRecords(store, merchant))) continue;
    const message = `the database has orders, balances or reviews of "${merchant}", which would have no source left. Put that back, or use a new source name and secret.`;
    throw createFieldError("bad_config", ["sources", name, "merchant"], message);
  }
}
