import type { Application } from "../app/application.js";
import { putOffer } from "../domain/orders/offer.js";
import { startBacklogs } from "../features/matching/backlogs.js";
import { findOffer } from "../store/queries/find.js";
import type { Page } from "../store/queries/pages.js";
import { createFieldError, parseInput } from "../validation/parse-input.js";
import { type OfferInput, parseOfferInput } from "../validation/terms.js";
import { idSchema } from "../validation/values.js";
import { createListMethod } from "./list.js";
import type { OfferView } from "./schemas/records.js";
import { createNotFoundError, type ListOptions, resolveMerchant, resolveSource, type Scope } from "./scope.js";
import { serializeOffer } from "./serializers/records.js";

export interface OffersApi {
  /** Registers or replaces an offer. It is a `conflict` if another offer could match the same payment. */
  put(id: string, offer: OfferInput, scope?: Scope): Promise<OfferView & { created: boolean }>;
  get(id: string, scope?: Scope): Promise<OfferView>;
  list(options?: ListOptions): Promise<Page<OfferView>>;
}

export function createOffersApi(application: Application): OffersApi {
  return {
    list: createListMethod(application, "offers", [], (offers) => offers.map(serializeOffer)),

    async put(inputId, terms, scope = {}) {
      const id = parseInput(idSchema, inputId, ["id"]);
      const draft = parseOfferInput(terms);
      const context = await application.open();
      const { merchant } = resolveSource(context.settings, draft.source, scope);
      if (context.settings.offers.some((offer) => offer.merchant === merchant && offer.id === id)) {
        const message =
          "this offer is in the configuration, which would overwrite it at the next start. Change it there.";
        throw createFieldError("conflict", ["id"], message);
      }
      const { offer, created, backlog } = await context.execute(putOffer({ ...draft, merchant, id, origin: "api" }));
      if (backlog) await startBacklogs(context, [backlog]);
      return { ...serializeOffer(offer), created };
    },

    async get(id, scope = {}) {
      const { store, config } = await application.open();
      const offer = await findOffer(store, resolveMerchant(config, scope), String(id));
      if (!offer) throw createNotFoundError("offer", id);
      return serializeOffer(offer);
    },
  };
}
