import { OfferConflictError, replaceOffers } from "../../domain/orders/offer.js";
import type { AppContext } from "../../engine/context.js";
import { listConfiguredOffers } from "../../store/queries/sources.js";
import { createFieldError } from "../../validation/parse-input.js";
import { startBacklogs } from "./backlogs.js";

/** Applies the configured offers in one command, so that only the final set is checked for overlaps. */
export async function syncOffers(context: AppContext): Promise<void> {
  const { offers, sources } = context.settings;
  const configured = new Set(offers.map(({ merchant, id }) => `${merchant} ${id}`));
  const removed = (await listConfiguredOffers(context.store)).filter(
    ({ merchant, id, source }) => sources.has(source) && !configured.has(`${merchant} ${id}`),
  );
  if (offers.length === 0 && removed.length === 0) return;
  const command = replaceOffers(offers, removed);
  const results = await context.execute(command, { background: true }).catch((error: unknown) => {
    if (!(error instanceof OfferConflictError)) throw error;
    throw createFieldError("bad_config", ["offers", error.offerId], error.message);
  });
  const backlogs = results.flatMap(({ backlog }) => backlog ?? []);
  await startBacklogs(context, backlogs);
}
