import { z } from "zod";
import type { Application } from "../app/application.js";
import { ACTIONS } from "../domain/model/review.js";
import { type ActionResult, applyDecisions, type Decision } from "../domain/reviews/decision.js";
import { reparseEvents } from "../features/webhooks/reparse.js";
import { findReview } from "../store/queries/find.js";
import type { Page } from "../store/queries/pages.js";
import { parseInput } from "../validation/parse-input.js";
import { idSchema } from "../validation/values.js";
import { createListMethod } from "./list.js";
import { applyPreview, noteSchema, type PreviewOptions, parseOperator } from "./operator.js";
import { REVIEW_STATUSES, type ReviewView } from "./schemas/records.js";
import { createNotFoundError, type ListOptions, resolveMerchant, type Scope } from "./scope.js";
import { serializeReview } from "./serializers/records.js";

export const resolutionSchema = z.strictObject({
  action: z.enum(ACTIONS),
  note: noteSchema,
  order: idSchema.optional(),
  result: z.string().max(2000).optional(),
  token: z.string().optional(),
});
export const bulkResolutionSchema = resolutionSchema.extend({ ids: z.array(z.string().max(100)).min(1).max(1000) });

export type Resolution = z.input<typeof resolutionSchema>;

export interface ReviewsApi {
  get(id: string, scope?: Scope): Promise<ReviewView>;
  list(options?: ListOptions<ReviewView["status"]>): Promise<Page<ReviewView>>;
  /** With a preview's `token`, throws `stale_preview` if the changes now differ from the preview's. */
  resolve(id: string, resolution: Resolution, options?: PreviewOptions): Promise<ActionResult>;
  /** Applies one action to up to 1000 reviews atomically: if any is rejected, none is resolved. */
  resolveMany(ids: readonly string[], resolution: Resolution, options?: PreviewOptions): Promise<ActionResult>;
}

export function createReviewsApi(application: Application): ReviewsApi {
  const resolveMany: ReviewsApi["resolveMany"] = async (inputIds, resolution, options = {}) => {
    const context = await application.open();
    const merchant = resolveMerchant(context.config, options);
    const input = { ...parseInput(z.looseObject({}), resolution), ids: inputIds };
    const { ids, token, ...fields } = parseInput(bulkResolutionSchema, input);
    const operator = parseOperator(options, fields.note);
    const decisions: Decision[] = [];
    for (const id of new Set(ids)) {
      const review = fields.action === "reprocess" ? await findReview(context.store, merchant, id) : undefined;
      decisions.push({ ...fields, ...operator, id, reparsedEvents: review && (await reparseEvents(context, review)) });
    }
    return context.execute(applyPreview(applyDecisions(merchant, decisions, token), options));
  };

  return {
    list: createListMethod(application, "reviews", REVIEW_STATUSES, (reviews) => reviews.map(serializeReview)),
    resolve: (id, resolution, options) => resolveMany([id], resolution, options),
    resolveMany,
    async get(id, scope = {}) {
      const { store, config } = await application.open();
      const review = await findReview(store, resolveMerchant(config, scope), String(id));
      if (!review) throw createNotFoundError("review", id);
      return serializeReview(review);
    },
  };
}
